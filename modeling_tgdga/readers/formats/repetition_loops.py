"""Remove the loops that a speech recognizer such as Whisper generates during silence."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ...nlp.terms import extract_terms
from ...schema.conversation import Turn
from .transcript import Omission, OmissionReason

_MAX_PERIOD = 40  # turns or words
_SHINGLE_LENGTH = 3
_MIN_CYCLE_COUNT = 3  # for a unit of several turns
_MIN_SENTENCE_COUNT = 4
_MIN_SHORT_PHRASE_COUNT = 6
_MIN_ANSWER_COUNT = 40  # without speaker labels, a run of "Yes." can be a vote
_MIN_LOOP_WORD_COUNT = 30  # for a loop within one turn
_MAX_TYPED_COUNT = 7  # a named speaker can have sent one message this often
_MAX_SHARED_TERM_FRACTION = 0.25
_WORD_PATTERN = re.compile(r"\w++")
_ANSWER_PATTERN = re.compile(r"(?:yes|no|aye|nay|here|present|(?:i )?agreed?|abstain|in favou?r|against|me too)")
_COMMITMENT_PATTERN = re.compile(r"(?i)\d|\b(?:I|we)(?:['’]ll| will) (?!see |be right back)")


class _Run(NamedTuple):
    """The elements from `start` to `end` repeat with `period`. The last repetition can be incomplete."""

    start: int
    end: int
    period: int

    @property
    def repetition_count(self) -> int:
        return (self.end - self.start) // self.period


def remove_repetition_loops(turns: Sequence[Turn]) -> tuple[list[Turn], list[Omission]]:
    """Remove the words or turns that one speaker repeats more often than people do.

    A recognizer can loop on real speech, so the first occurrence is kept. The exception is a loop at the start or the
    end of a recording that is unrelated to the other turns.

    Args:
        turns: Normalized turns or segments, before those that continue a sentence are merged.

    Returns:
        The remaining turns, and an omission for each removed turn and each loop within a turn.
    """
    omissions: list[Omission] = []
    removed_indices = find_loop_indices(turns)
    remaining_turns = []
    for index, turn in enumerate(turns):
        if index in removed_indices:
            omissions.append(Omission(OmissionReason.REPETITION, turn.text))
        else:
            remaining_turns.append(remove_word_loops(turn, omissions))
    return remaining_turns, omissions


def find_loop_indices(turns: Sequence[Turn]) -> set[int]:
    """Return the indices of the turns that `remove_repetition_loops` removes."""
    phrases = [" ".join(_WORD_PATTERN.findall(turn.text.casefold())) or turn.text for turn in turns]
    indices: set[int] = set()
    for run in _find_runs(phrases):
        speakers = {turn.speaker for turn in turns[run.start : run.end]} - {""}
        unit = phrases[run.start : run.start + run.period]
        if len(speakers) < 2 and run.repetition_count >= _get_min_repetition_count(unit, bool(speakers)):
            indices.update(range(run.start + (0 if _is_unrelated(run, turns) else run.period), run.end))
    return indices


def remove_word_loops(turn: Turn, omissions: list[Omission]) -> Turn:
    """Reduce each loop within the text of `turn` to its first occurrence, and append the remainder to `omissions`."""
    if turn.text.count(" ") < _MIN_LOOP_WORD_COUNT - 1:
        return turn
    words = turn.text.split()
    remaining_words: list[str] = []
    position = 0
    for run in _find_runs([word.casefold().strip(".,!?") for word in words]):
        if run.repetition_count >= _MIN_SHORT_PHRASE_COUNT and run.end - run.start >= _MIN_LOOP_WORD_COUNT:
            remaining_words += words[position : run.start + run.period]
            position = run.start + run.period * run.repetition_count  # a partial repetition can start real speech
            omissions.append(Omission(OmissionReason.REPETITION, " ".join(words[run.start + run.period : position])))
    return turn._replace(text=" ".join(remaining_words + words[position:])) if position else turn


def _find_runs(elements: Sequence[Hashable]) -> Iterator[_Run]:
    """Yield disjoint runs of at least three repetitions. A shingle's previous occurrence gives the period to test."""
    last_indices: dict[tuple[Hashable, ...], int] = {}
    index = min_start = 0
    while index + _SHINGLE_LENGTH <= len(elements):
        shingle = tuple(elements[index : index + _SHINGLE_LENGTH])
        start = last_indices.get(shingle, -1)
        last_indices[shingle] = index
        period = index - start
        if start >= min_start and period <= _MAX_PERIOD:
            end = index
            while end < len(elements) and elements[end] == elements[end - period]:
                end += 1
            while start > min_start and elements[start - 1] == elements[start - 1 + period]:
                start -= 1
            if end - start >= _MIN_CYCLE_COUNT * period:
                yield _Run(start, end, period)
                index = min_start = end
                continue
        index += 1


def _get_min_repetition_count(unit: Sequence[str], has_speaker: bool) -> int:
    if not has_speaker and all(map(_ANSWER_PATTERN.fullmatch, unit)):
        return _MIN_ANSWER_COUNT
    if max(phrase.count(" ") for phrase in unit) < 2 and all(phrase.isascii() for phrase in unit):
        return _MIN_SHORT_PHRASE_COUNT
    return _MIN_SENTENCE_COUNT if len(unit) == 1 else _MIN_CYCLE_COUNT


def _is_unrelated(run: _Run, turns: Sequence[Turn]) -> bool:
    """Test for a leading or trailing loop that answers no question, states no commitment and has its own vocabulary."""
    if (run.start == 0) == (run.end == len(turns)):
        return False
    speaker = turns[run.start].speaker
    is_diarized = not speaker or any(map(str.isdigit, speaker)) or "speaker" in speaker.lower()
    if run.period == 1 and run.repetition_count <= _MAX_TYPED_COUNT and not is_diarized:
        return False
    text = " ".join(turn.text for turn in turns[run.start : run.start + run.period])
    if _COMMITMENT_PATTERN.search(text) or (run.start and turns[run.start - 1].text.endswith("?")):
        return False
    terms = set(extract_terms(text))
    other_terms = {term for turn in (*turns[: run.start], *turns[run.end :]) for term in extract_terms(turn.text)}
    return len(terms & other_terms) <= _MAX_SHARED_TERM_FRACTION * len(terms)
