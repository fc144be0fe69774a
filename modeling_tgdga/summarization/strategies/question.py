"""The strategy for a question about a conversation. See docs/design/minutes.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ...errors import InputError
from ...nlp.minutes_format import ANSWER_PREFIX, parse_answer
from ...nlp.terms import extract_terms
from ...schema.conversation import Conversation
from ...schema.minutes import ActionItem, Outcome, Statement
from ...schema.results import SummaryResult
from ..minutes.excerpts import MAX_EXCERPT_CHARACTER_COUNT, Excerpt, Transcript
from ..minutes.results import ResultBuilder
from ..minutes.retrieval import retrieve_passages
from .base import GenerationRequest, Rounds, Source, Strategy, StrategyContext
from .minutes import MinutesStrategy

UNANSWERED_TEXT = "The conversation does not say."

# Greedy search refuses nearly every question, so the answer's tag is forced. Below this value, tuned on validation,
# the conversation mostly holds no answer.
_MIN_ANSWER_LOG_PROBABILITY = -3.0
_ACTION_TERMS = frozenset(extract_terms("action tasks todo todos dos steps assigned follow"))
_DECISION_TERMS = frozenset(extract_terms("decisions decided agreed"))
_GENERIC_TERMS = frozenset(extract_terms("items next list main key open made meeting call chat conversation show give"))


@dataclass
class QuestionStrategy(Strategy):
    """Generates an answer from the passages that share most with the question, read in their original order."""

    source: Conversation
    requests: Sequence[GenerationRequest]
    transcript: Transcript
    excerpts: Sequence[Excerpt]

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if not (isinstance(source, Conversation) and source.query):
            return None
        if not context.generates_minutes:
            raise InputError("A `query` about a conversation requires a model that was trained on minutes.", "model")
        transcript = Transcript(source, context)
        passage_indices = retrieve_passages(source.query, transcript, MAX_EXCERPT_CHARACTER_COUNT)
        excerpts = transcript.build_excerpts(passage_indices, source.query)
        prefix_ids = context.tokenizer(text_target=ANSWER_PREFIX)["input_ids"][:-1]  # without the end token
        requests = [replace(excerpt.request, prefix_ids=prefix_ids) for excerpt in excerpts]
        return cls(source, requests, transcript, excerpts)

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        for excerpt, generation in reversed(list(zip(self.excerpts, rounds[0], strict=True))):
            answer = parse_answer(generation.text, len(excerpt.passage_indices), generation.scored_tokens)
            if answer is not None and min(answer.confidence.generation[:1], default=0) > _MIN_ANSWER_LOG_PROBABILITY:
                unscored_answer = Statement(answer.text, answer.turn_indices)  # the calibration is for minutes
                return _build_answer([excerpt.restore_line(unscored_answer)], generation.is_truncated, self.transcript)
        return _build_answer([], any(generation.is_truncated for generation in rounds[0]), self.transcript)


class OutcomeListStrategy(MinutesStrategy):
    """Answers a request for all decisions or action items, such as "What are Mei's tasks?", from the minutes."""

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if not (isinstance(source, Conversation) and source.query):
            return None
        terms = Transcript(source, context).extract_subject_terms(source.query) - _GENERIC_TERMS
        return super().from_source(source, context) if terms and terms <= _ACTION_TERMS | _DECISION_TERMS else None

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        terms = set(extract_terms(self.source.query))
        name_terms = self.transcript.extract_speaker_terms(self.source.query)

        def is_requested(outcome: Outcome) -> bool:
            if not isinstance(outcome, ActionItem):
                return bool(terms & _DECISION_TERMS)
            return bool(terms & _ACTION_TERMS) and name_terms <= set(extract_terms(outcome.owner or ""))

        outcomes = list(filter(is_requested, self.resolve_outcomes(rounds)))
        return _build_answer(outcomes, any(generation.is_truncated for generation in rounds[0]), self.transcript)


def _build_answer(lines: Sequence[Outcome], is_truncated: bool, transcript: Transcript) -> SummaryResult:
    result = ResultBuilder(transcript).build_summary(lines, is_truncated)
    result["answered"] = bool(lines)
    if not lines and not is_truncated:
        result["summary_text"] = UNANSWERED_TEXT
    return result
