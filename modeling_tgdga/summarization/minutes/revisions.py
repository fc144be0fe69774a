"""Find the later passages that may change an outcome, and merge a meeting's outcomes into their final state."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...schema.minutes import ActionItem, Outcome, Statement
from .excerpts import Transcript

_MIN_LINK_WEIGHT = 0.6  # the summed idf of the terms that a passage shares with an outcome
_MAX_LINK_COUNT = 3
_MAX_POSTING_COUNT = 200  # for each term. It keeps the search linear in the length of the meeting
_PRECEDING_PASSAGE_COUNT = 1
_FOLLOWING_PASSAGE_COUNT = 4
_MIN_DUPLICATE_OVERLAP = 0.65


def find_linked_passages(outcome: Outcome, start: int, transcript: Transcript) -> list[int]:
    """Select the passages in which a meeting may return to an outcome.

    Args:
        outcome: A decision or an action item.
        start: The index of the first passage after the outcome's section.
        transcript: The meeting.

    Returns:
        The ascending indices of the passages that share most with `outcome`, and of their neighbours.
    """
    weights: Counter[int] = Counter()
    for term in sorted(_extract_outcome_terms(outcome, transcript)):
        postings = transcript.postings.get(term, [])
        first_position = bisect_left(postings, start)
        weights.update(
            dict.fromkeys(postings[first_position : first_position + _MAX_POSTING_COUNT], transcript.idf.get(term, 0))
        )
    links = [index for index, weight in weights.most_common(_MAX_LINK_COUNT) if weight >= _MIN_LINK_WEIGHT]
    windows = (range(index - _PRECEDING_PASSAGE_COUNT, index + _FOLLOWING_PASSAGE_COUNT + 1) for index in links)
    return sorted({index for window in windows for index in window if start <= index < len(transcript.turns)})


def merge_outcomes(outcomes: Sequence[Outcome], transcript: Transcript) -> list[Outcome]:
    """Merge outcomes that repeat each other, as in a recap. The later wording, owner and due date take precedence.

    Args:
        outcomes: Decisions and action items whose turn indices are passage indices.
        transcript: The meeting.

    Returns:
        The distinct outcomes, in order of their first source.
    """
    merged: list[Outcome] = []
    merged_terms: list[set[str]] = []
    positions_by_term: dict[str, list[int]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: max(outcome.turn_indices, default=0)):
        terms = _extract_outcome_terms(outcome, transcript)
        candidates = {position for term in terms for position in positions_by_term.get(term, [])[-_MAX_POSTING_COUNT:]}
        for position in sorted(candidates):
            if _is_duplicate(merged[position], merged_terms[position], outcome, terms):
                merged[position] = _combine_duplicates(merged[position], outcome)
                break
        else:
            for term in terms:
                positions_by_term.setdefault(term, []).append(len(merged))
            merged.append(outcome)
            merged_terms.append(terms)
    return sorted(merged, key=lambda outcome: outcome.turn_indices)


def is_outcome_stated(sentence: Statement, outcome: Outcome, transcript: Transcript) -> bool:
    """Return whether a summary sentence contains most of the terms of `outcome`."""
    terms = _extract_outcome_terms(outcome, transcript)
    return 2 * len(terms & transcript.extract_subject_terms(sentence.text)) >= len(terms)


def _extract_outcome_terms(outcome: Outcome, transcript: Transcript) -> set[str]:
    return transcript.extract_subject_terms(outcome.task if isinstance(outcome, ActionItem) else outcome.text)


def _is_duplicate(earlier: Outcome, earlier_terms: set[str], later: Outcome, later_terms: set[str]) -> bool:
    if isinstance(earlier, ActionItem) and isinstance(later, ActionItem):
        if earlier.owner and later.owner and earlier.owner != later.owner:
            return False
    elif type(earlier) is not type(later):
        return False
    return 2 * len(earlier_terms & later_terms) >= _MIN_DUPLICATE_OVERLAP * (len(earlier_terms) + len(later_terms))


def _combine_duplicates(earlier: Outcome, later: Outcome) -> Outcome:
    turn_indices = tuple(sorted({*earlier.turn_indices, *later.turn_indices}))
    if isinstance(earlier, ActionItem) and isinstance(later, ActionItem):
        return replace(
            later, owner=later.owner or earlier.owner, due=later.due or earlier.due, turn_indices=turn_indices
        )
    return replace(later, turn_indices=turn_indices)
