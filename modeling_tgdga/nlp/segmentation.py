"""Topic segmentation of long conversations, and splitting to a size limit."""

import itertools
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..errors import InputError
from ..schema.conversation import Turn, get_speakers
from .decisions import find_decision_windows
from .sentences import split_passages
from .terms import compute_idf, extract_content_words, extract_terms, normalize_term

EncodedChunk = TypeVar("EncodedChunk")

# Lengths are in characters.
_MAX_UNSPLIT_TURN_LENGTH = 600
_TARGET_SECTION_LENGTH = 1500
_MAX_SECTION_LENGTH = 2800
_MAX_CHUNK_LENGTH = 1500  # of longer input, a model generates only "they discuss ..."
_COHESION_WINDOW_LENGTH = 2400  # on either side of a boundary
_CUE_SEARCH_LENGTH = 120

_LENGTH_PENALTY_WEIGHT = 0.15
_CUE_WEIGHT = 0.1  # favors a boundary before a transition phrase, and penalizes one after a question
_TOPIC_WORD_COUNT = 4
_TRANSITION_CUE_PATTERN = re.compile(
    r"(?i)\b(?:next|mov(?:e|ing) on|anyway|another (?:thing|point|topic)|by the way|agenda|anything else|go on to"
    r"|turn(?:ing)? to|let's (?:talk|go|start))\b|^(?:okay|ok|alright|all right|right|now|so)\b\W+(?:so|now|then)\b"
)
_SPLIT_POINT_PATTERNS = (re.compile(r"(?<=[.!?])\s+|\n"), re.compile(r"\s+"))  # between sentences, then words


class Passage(NamedTuple):
    """A turn, or a part of a long turn. `turn_number` counts from 1."""

    turn_number: int
    turn: Turn


class Outline(NamedTuple):
    """The structure of a long conversation. All ranges index the turns that were segmented.

    Args:
        sections: Consecutive ranges that cover the conversation.
        topic_words: The most characteristic words of each section.
        decision_windows: Ranges that each end with a decision turn, highest score first.
    """

    sections: list[range]
    topic_words: list[list[str]]
    decision_windows: list[range]


def split_long_turns(turns: Sequence[Turn]) -> list[Passage]:
    """Split turns of more than 600 characters into passages, which are the units of citation and segmentation.

    Args:
        turns: The conversation.

    Returns:
        The passages in order, each with the number of its turn.
    """
    return [
        Passage(turn_number, turn._replace(text=text))
        for turn_number, turn in enumerate(turns, 1)
        for text in (split_passages(turn.text) if len(turn.text) > _MAX_UNSPLIT_TURN_LENGTH else [turn.text])
    ]


def segment_conversation(turns: Sequence[Turn]) -> Outline:
    """Divide a conversation where its lexical cohesion is lowest, and locate its decisions.

    Args:
        turns: The turns of the passages that `split_long_turns` returns.

    Returns:
        The sections, their topic words and the decision windows.
    """
    name_terms = {term for speaker in get_speakers(turns) for term in extract_terms(speaker)}
    turn_words = [
        [word for word in extract_content_words(turn.text) if normalize_term(word) not in name_terms] for turn in turns
    ]
    turn_terms = [set(map(normalize_term, words)) for words in turn_words]
    idf = compute_idf(turn_terms)
    offsets = [0, *itertools.accumulate(len(str(turn)) + 1 for turn in turns)]
    boundary_costs = [
        _compute_lexical_cohesion(index, offsets, turn_terms, idf) + _CUE_WEIGHT * _score_cues(turns[index - 1], turn)
        for index, turn in enumerate(turns)
    ]
    sections = _find_optimal_sections(offsets, boundary_costs)
    return Outline(sections, _select_topic_words(turn_words, sections), find_decision_windows(turns, idf))


def split_into_chunks(turns: Sequence[Turn], span: range) -> list[Sequence[Turn]]:
    """Split a section or decision window into chunks that are summarized separately.

    Args:
        turns: The turns that were segmented.
        span: The indices of the turns to split. Turns without text are skipped.

    Returns:
        Chunks that each have at most 1,500 characters or a single turn.
    """

    def validate_chunk(chunk: Sequence[Turn]) -> Sequence[Turn] | None:
        return chunk if len(chunk) == 1 or sum(len(str(turn)) + 1 for turn in chunk) <= _MAX_CHUNK_LENGTH else None

    nonempty_turns = [turn for turn in turns[span.start : span.stop] if turn.text]
    return split_to_fit(nonempty_turns, validate_chunk) if nonempty_turns else []


def split_to_fit(turns: Sequence[Turn], encode: Callable[[Sequence[Turn]], EncodedChunk | None]) -> list[EncodedChunk]:
    """Bisect `turns` recursively until `encode` accepts every chunk. No text is dropped.

    A split point lies between turns if possible, else between sentences, words or characters.

    Args:
        turns: The turns to split. At least one has text.
        encode: Returns the encoding of a chunk, or `None` if the chunk is too long.

    Returns:
        The encoding of each chunk, in order.

    Raises:
        InputError: If a chunk with one character of text is still too long.
    """
    if (encoded_chunk := encode(turns)) is not None:
        return [encoded_chunk]
    return [encoded_chunk for half in _bisect_turns(turns) for encoded_chunk in split_to_fit(half, encode)]


def _compute_lexical_cohesion(
    boundary: int, offsets: Sequence[int], turn_terms: Sequence[set[str]], idf: Mapping[str, float]
) -> float:
    """Return the TF-IDF cosine similarity of the windows before and after the start of turn `boundary`."""
    start = bisect_left(offsets, offsets[boundary] - _COHESION_WINDOW_LENGTH)
    end = bisect_left(offsets, offsets[boundary] + _COHESION_WINDOW_LENGTH)
    before = Counter(itertools.chain(*turn_terms[start:boundary]))
    after = Counter(itertools.chain(*turn_terms[boundary:end]))

    def multiply_vectors(first: Counter[str], second: Counter[str]) -> float:
        return math.fsum(first[term] * second[term] * idf[term] ** 2 for term in first.keys() & second.keys())

    norm = math.sqrt(multiply_vectors(before, before) * multiply_vectors(after, after))
    return multiply_vectors(before, after) / (norm or 1)


def _score_cues(previous_turn: Turn, turn: Turn) -> int:
    """Return 1 for a boundary after a question, -1 for one before a transition phrase, and 0 for both or neither."""
    return previous_turn.text.endswith("?") - bool(_TRANSITION_CUE_PATTERN.search(turn.text[:_CUE_SEARCH_LENGTH]))


def _find_optimal_sections(offsets: Sequence[int], boundary_costs: Sequence[float]) -> list[range]:
    """Minimize the sum of boundary costs and length penalties by dynamic programming."""
    optima = [(0.0, 0)]  # for each end index: the minimum total cost, and the start of the last section
    for end in range(1, len(offsets)):
        min_start = min(bisect_left(offsets, offsets[end] - _MAX_SECTION_LENGTH), end - 1)
        candidates = []
        for start in range(min_start, end):
            length_penalty = math.log((offsets[end] - offsets[start]) / _TARGET_SECTION_LENGTH) ** 2
            cost = optima[start][0] + boundary_costs[start] + _LENGTH_PENALTY_WEIGHT * length_penalty
            candidates.append((cost, start))
        optima.append(min(candidates))
    boundaries = [len(boundary_costs)]
    while boundaries[-1]:
        boundaries.append(optima[boundaries[-1]][1])
    return list(itertools.starmap(range, itertools.pairwise(reversed(boundaries))))


def _select_topic_words(turn_words: Sequence[Sequence[str]], sections: Sequence[range]) -> list[list[str]]:
    """Return the terms with the highest TF-IDF in each section, each in its most frequent spelling."""
    section_words = [[word for index in span for word in turn_words[index] if word.isalpha()] for span in sections]
    idf = compute_idf(map(normalize_term, words) for words in section_words)
    topic_words = []
    for words in section_words:
        term_counts = Counter(map(normalize_term, words))
        spellings = {normalize_term(word): word for word, _ in reversed(Counter(words).most_common())}
        ranked_terms = sorted(term_counts, key=lambda term: -term_counts[term] * idf[term])
        topic_words.append([spellings[term] for term in ranked_terms[:_TOPIC_WORD_COUNT]])
    return topic_words


def _bisect_turns(turns: Sequence[Turn]) -> tuple[Sequence[Turn], Sequence[Turn]]:
    """Split `turns` near the middle, so that both halves contain text."""
    nonempty_indices = [index for index, turn in enumerate(turns) if turn.text]
    if len(nonempty_indices) > 1:
        offsets = [0, *itertools.accumulate(len(str(turn)) for turn in turns)]
        split_index = min(nonempty_indices[1:], key=lambda index: abs(2 * offsets[index] - offsets[-1]))
        return turns[:split_index], turns[split_index:]
    (index,) = nonempty_indices
    speaker = turns[index].speaker
    text = turns[index].text.strip()
    if len(text) < 2:
        raise InputError(
            f"Cannot split the turn of {speaker!r:.60}: the speaker labels alone exceed the model's maximum input "
            "length. Shorten the labels."
        )
    offset = _find_split_offset(text)
    first_half = [*turns[:index], Turn(speaker, text[:offset].strip())]
    second_half = [Turn(speaker, text[offset:].strip()), *turns[index + 1 :]]
    return first_half, second_half


def _find_split_offset(text: str) -> int:
    """Return the sentence or word boundary that is nearest to the middle of `text`, within its central half."""
    middle = len(text) // 2
    for pattern in _SPLIT_POINT_PATTERNS:
        offsets = [match.start() for match in pattern.finditer(text, middle // 2 + 1, middle + middle // 2)]
        if offsets:
            return min(offsets, key=lambda offset: abs(offset - middle))
    return middle
