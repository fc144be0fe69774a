"""Select the passages of a conversation that the model reads with a question or a claim."""

from collections import Counter
from collections.abc import Sequence

from .excerpts import Transcript

_PRECEDING_PASSAGE_COUNT = 1
_FOLLOWING_PASSAGE_COUNT = 3
_SPEAKER_MATCH_WEIGHT = 0.1  # a term of a single passage has weight 1
_MAX_POSTING_COUNT = 200  # the latest of each term. It keeps the checks of a meeting linear in its length


def retrieve_passages(text: str, transcript: Transcript, max_character_count: int) -> Sequence[int]:
    """Select the passages that share most with a text, with their neighbours.

    Args:
        text: A question or a claim.
        transcript: The conversation.
        max_character_count: The limit of the selection. A conversation within it is selected whole.

    Returns:
        Ascending passage indices. Empty if `text` shares neither a term nor a speaker with a longer conversation.
    """
    if transcript.character_count <= max_character_count:
        return range(len(transcript.turns))
    weights: Counter[int] = Counter()
    for term in sorted(transcript.extract_subject_terms(text)):
        weights.update(
            dict.fromkeys(transcript.postings.get(term, [])[-_MAX_POSTING_COUNT:], transcript.idf.get(term, 0))
        )
    for term in sorted(transcript.extract_speaker_terms(text)):
        weights.update(
            dict.fromkeys(transcript.speaker_postings.get(term, [])[-_MAX_POSTING_COUNT:], _SPEAKER_MATCH_WEIGHT)
        )

    selected_indices: set[int] = set()
    remaining_count = max_character_count
    # Of equal matches the later one comes first, since it may supersede the earlier.
    for match in sorted(weights, key=lambda index: (-weights[index], -index)):
        start = max(match - _PRECEDING_PASSAGE_COUNT, 0)
        window = set(range(start, min(match + _FOLLOWING_PASSAGE_COUNT + 1, len(transcript.turns)))) - selected_indices
        remaining_count -= sum(len(str(transcript.turns[index])) for index in window)
        if remaining_count < 0 and selected_indices:
            break
        selected_indices |= window
    return sorted(selected_indices)
