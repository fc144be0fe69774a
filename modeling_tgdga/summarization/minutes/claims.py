"""Ask the model whether a conversation supports a line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

from ...faithfulness.support import compute_support_score
from ...nlp.minutes_format import format_claim_query, parse_verdict
from ...schema.minutes import Outcome, Statement
from ..strategies.base import Generation, GenerationRequest
from .excerpts import Line, Transcript
from .retrieval import retrieve_passages

# Both are tuned on validation. Quoting such an outcome instead lowered the F1, since it mostly does not exist.
_MIN_LISTED_SCORE = 0.45
_MIN_TYPE_LOG_PROBABILITY = -0.6
_MAX_EVIDENCE_CHARACTER_COUNT = 1400


class ClaimChecks:
    """One request for each distinct text of `lines`, with the passages that share most with it.

    Args:
        lines: The lines to check.
        transcript: The conversation.
    """

    def __init__(self, lines: Iterable[Outcome], transcript: Transcript) -> None:
        self._texts: list[str] = []
        self.requests: list[GenerationRequest] = []
        for text in dict.fromkeys(line.text for line in lines):
            indices = retrieve_passages(text, transcript, _MAX_EVIDENCE_CHARACTER_COUNT) or [0]
            for excerpt in transcript.build_excerpts(indices, format_claim_query(text)):
                self._texts.append(text)
                self.requests.append(excerpt.request)

    def parse_verdicts(self, generations: Sequence[Generation]) -> dict[str, float]:
        """Map each text to the log-odds that it is supported, given one generation for each of `requests`."""
        verdicts: dict[str, float] = {}
        for text, generation in zip(self._texts, generations, strict=True):
            verdict = parse_verdict(generation.text, generation.scored_tokens)
            if verdict is not None:
                verdicts[text] = max(verdict, verdicts.get(text, verdict))
        return verdicts


def is_plausible_outcome(outcome: Outcome, transcript: Transcript) -> bool:
    """Return whether a decision or an action item is worth listing. Without a support score, each one is."""
    score = compute_support_score(outcome.confidence, transcript.context.support_calibration)
    if score is None:
        return True
    type_log_probability, *_ = outcome.confidence.generation
    is_rejected = outcome.confidence.verdict is not None and score < _MIN_LISTED_SCORE
    return type_log_probability > _MIN_TYPE_LOG_PROBABILITY and not is_rejected


def attach_verdict(line: Line, verdicts: dict[str, float]) -> Line:
    """Return `line` with the verdict on its text, if `verdicts` has one."""
    return cast(
        Line, replace(cast(Statement, line), confidence=line.confidence._replace(verdict=verdicts.get(line.text)))
    )
