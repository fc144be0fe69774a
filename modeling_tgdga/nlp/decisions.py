"""Rule-based detection of the turns that state a decision."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..schema.conversation import Turn
from .sentences import split_sentences
from .terms import extract_terms

_MAX_DECISION_COUNT = 6
_MAX_CANDIDATE_COUNT = 50 * _MAX_DECISION_COUNT  # before duplicates are removed
_MIN_STANDALONE_LENGTH = 60  # characters; the window of a shorter turn includes the preceding turns
_CONTEXT_TURN_COUNT = 2
_MIN_TERM_COUNT = 3
_MAX_TERM_COUNT = 6
_MAX_ENTITY_COUNT = 3
_HEDGED_WEIGHT = 0.3
_PLAN_WEIGHT = 2

_DECISION_CUE_PATTERN = re.compile(
    r"(?i)\b(?:decided|decision\b(?! on)|agreed|settled|approved|confirmed|resolved|official(?:ly)?|it's final|voted"
    r"|signed off|(?:go|going|went) with|from now on|deadline|cancell?(?:ed|ing)|postpon(?:ed|ing)|action item)\b"
)
_PLAN_CUE_PATTERN = re.compile(
    r"(?i)\b(?:(?:we|i)(?:'ll| will|'re going to| are going to|'re \w+ing| are \w+ing)|let's|will be)\b"
)
_HEDGE_PATTERN = re.compile(r"(?i)\?|n't\b|\b(?:not|if|whether|maybe|(?:make|take|reach) (?:a|the) decision)\b")
_ENTITY_PATTERN = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]+")


class _DecisionScore(NamedTuple):
    has_cue: bool
    specificity: float


def find_decision_windows(turns: Sequence[Turn], idf: Mapping[str, float]) -> list[range]:
    """Find up to six turns that state a decision, or else the most specific statement.

    Args:
        turns: The conversation.
        idf: The inverse document frequency of each term over `turns`.

    Returns:
        Ranges of indices into `turns`, highest score first. Each ends with the decision turn, and includes the
        preceding turns if that turn is short.
    """
    scores = [_score_decision(turn.text, idf) for turn in turns]
    candidates = [index for index, score in enumerate(scores) if score.specificity]
    candidates.sort(key=scores.__getitem__, reverse=True)
    index_by_text = {turns[index].text: index for index in candidates[:_MAX_CANDIDATE_COUNT]}
    top_indices = list(index_by_text.values())[:_MAX_DECISION_COUNT]
    windows = []
    for index in [index for index in top_indices if scores[index].has_cue] or top_indices[:1]:
        context_count = _CONTEXT_TURN_COUNT if len(turns[index].text) < _MIN_STANDALONE_LENGTH else 0
        windows.append(range(max(index - context_count, 0), index + 1))
    return windows


def _score_decision(text: str, idf: Mapping[str, float]) -> _DecisionScore:
    """Return the score of the best sentence of `text`."""
    best_score = _DecisionScore(False, 0.0)
    follows_cue = False
    for sentence in split_sentences(text.replace("’", "'")):
        cue = _DECISION_CUE_PATTERN.search(sentence)
        has_cue = bool(cue and not _HEDGE_PATTERN.search(sentence[: cue.start()]) and not sentence.endswith("?"))
        term_weights = sorted((idf.get(term, 0) ** 2 for term in set(extract_terms(sentence))), reverse=True)
        has_content = len(term_weights) >= _MIN_TERM_COUNT
        if has_content:
            entity_count = min(len(_ENTITY_PATTERN.findall(sentence)), _MAX_ENTITY_COUNT)
            certainty = _score_certainty(sentence, has_cue)
            specificity = certainty * sum(term_weights[:_MAX_TERM_COUNT]) * (1 + entity_count / _MAX_ENTITY_COUNT)
            best_score = max(best_score, _DecisionScore(has_cue or follows_cue, specificity))
        follows_cue = has_cue and not has_content  # as in "That's settled. The launch is in May."
    return best_score


def _score_certainty(sentence: str, has_cue: bool) -> float:
    if _HEDGE_PATTERN.search(sentence) and not has_cue:
        return _HEDGED_WEIGHT
    return _PLAN_WEIGHT if _PLAN_CUE_PATTERN.search(sentence) else 1
