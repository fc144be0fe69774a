"""Select the sentences that form the overview of a long conversation."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence

from ..nlp.terms import extract_terms
from ..schema.conversation import Turn, get_speakers
from .name_lists import is_name_list

_WORD_FRACTION = 0.1  # of the conversation's word count
_MIN_WORD_COUNT = 100
_MAX_WORD_COUNT = 300
_DECISION_FRACTION = 0.35  # of the overview's word limit
_SPEAKER_TERM_WEIGHT = 1.0  # prefers a sentence that names a speaker
_WEIGHT_DECAY = 0.8  # applied to a term's weight each time that a selected sentence contains it
_LENGTH_OFFSET = 8  # words added to a sentence's length, so that the shortest sentences are not favored
_MAX_TERM_OVERLAP = 0.8  # a sentence with this fraction of its terms in one selected sentence is redundant
# A sentence that starts with a pronoun or a verb needs its own predecessor, or it refers to the wrong subject.
_DEPENDENT_START_PATTERN = re.compile(r"(?:He|She|His|Her|It|They|Their|is|are|was|were|has|will)\b")


def compute_overview_word_limit(turns: Sequence[Turn]) -> int:
    """Return the default word limit for the overview of `turns`."""
    word_count = sum(len(turn.text.split()) for turn in turns)
    return round(min(max(_WORD_FRACTION * word_count, _MIN_WORD_COUNT), _MAX_WORD_COUNT))


def select_overview_sentences(
    sentences: Sequence[str], decision_indices: Sequence[int], turns: Sequence[Turn], max_words: int
) -> set[int]:
    """Select decisions first, and then greedily the sentences with the most uncovered term weight per word.

    Args:
        sentences: The candidates.
        decision_indices: The indices of the candidates that state decisions, in order of priority.
        turns: The conversation, whose term frequencies give the weights.
        max_words: The limit for the selected sentences together.

    Returns:
        The indices of the selected sentences.
    """
    speakers = get_speakers(turns)
    speaker_terms = {term for speaker in speakers for term in extract_terms(speaker)}
    distinct_texts = {turn.text for turn in turns}
    term_counts = Counter(term for text in distinct_texts for term in set(extract_terms(text)) - speaker_terms)
    term_weights = {term: math.log1p(count) for term, count in term_counts.items()}
    term_weights |= dict.fromkeys(speaker_terms, _SPEAKER_TERM_WEIGHT)
    sentence_terms = [set(extract_terms(sentence)) & term_weights.keys() for sentence in sentences]
    word_counts = [len(sentence.split()) for sentence in sentences]
    selected_indices: set[int] = set()

    def select_if_eligible(index: int, word_limit: float) -> None:
        if word_counts[index] + sum(word_counts[other] for other in selected_indices) > word_limit:
            return
        has_context = index in decision_indices or index - 1 in selected_indices
        if not has_context and _DEPENDENT_START_PATTERN.match(sentences[index]):
            return
        content_terms = sentence_terms[index] - speaker_terms
        max_overlap = _MAX_TERM_OVERLAP * len(content_terms)
        if any(len(content_terms & sentence_terms[other]) >= max_overlap for other in selected_indices):
            return
        if is_name_list(sentences[index], speakers):
            return
        selected_indices.add(index)
        for term in sentence_terms[index]:
            term_weights[term] *= _WEIGHT_DECAY

    def build_heap_entry(index: int) -> tuple[float, int]:
        weight = math.fsum(term_weights[term] for term in sentence_terms[index])
        return -weight / (word_counts[index] + _LENGTH_OFFSET), index

    for index in decision_indices:
        select_if_eligible(index, _DECISION_FRACTION * max_words if selected_indices else max_words)
    # Lazy greedy selection: weights only decrease, so a top entry that is still current is the best one.
    heap = sorted(build_heap_entry(index) for index in range(len(sentences)) if index not in selected_indices)
    while heap:
        entry = heapq.heappop(heap)
        current_entry = build_heap_entry(entry[1])
        if current_entry == entry:
            select_if_eligible(entry[1], max_words)
        else:
            heapq.heappush(heap, current_entry)
    return selected_indices
