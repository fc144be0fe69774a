"""The strategy for the minutes of a conversation of any length. See docs/design/minutes.md."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import filterfalse
from typing import Self

from ...nlp.minutes_format import format_revision_query, parse_minutes, parse_revision
from ...schema.conversation import Conversation
from ...schema.minutes import ActionItem, Minutes, Outcome, Statement
from ...schema.results import SummaryResult
from ..minutes.claims import ClaimChecks, attach_verdict, is_plausible_outcome
from ..minutes.excerpts import Excerpt, Transcript
from ..minutes.results import ResultBuilder, Section
from ..minutes.revisions import find_linked_passages, is_outcome_stated, merge_outcomes
from ..overview import compute_overview_word_limit, select_overview_sentences
from .base import GenerationRequest, Rounds, Source, Strategy, StrategyContext
from .conversation import get_verbatim_summary

_SMALL_TALK_TOPIC = "small talk"
_MAX_MEETING_TOPIC_COUNT = 3


@dataclass
class MinutesStrategy(Strategy):
    """Generates the minutes of each section, and then checks each line and asks about later changes.

    Attributes:
        excerpts: One for each request of the first round.
        topic_words: The characteristic words of each excerpt's section.
        revision_checks: For the first requests of the second round, the outcome in question and the later passages.
        claim_checks: The other requests of the second round.
    """

    source: Conversation
    requests: Sequence[GenerationRequest]
    transcript: Transcript
    excerpts: Sequence[Excerpt]
    topic_words: Sequence[list[str]]
    revision_checks: list[tuple[Outcome, Excerpt]] = field(default_factory=list)
    claim_checks: ClaimChecks | None = None

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if not (isinstance(source, Conversation) and context.generates_minutes):
            return None
        transcript = Transcript(source, context)
        excerpts: list[Excerpt] = []
        topic_words = []
        for span, words in [] if get_verbatim_summary(source) else transcript.split_sections():
            section_excerpts = transcript.build_excerpts(span)
            excerpts += section_excerpts
            topic_words += [words] * len(section_excerpts)
        return cls(source, [excerpt.request for excerpt in excerpts], transcript, excerpts, topic_words)

    def prepare_next_requests(self, rounds: Rounds) -> Sequence[GenerationRequest]:
        if len(rounds) > 1:
            return ()
        section_minutes = self._select_plausible_lines(rounds)
        self.revision_checks = []
        for excerpt, minutes in zip(self.excerpts, section_minutes, strict=True):
            for outcome in minutes.outcomes:
                indices = find_linked_passages(outcome, excerpt.passage_indices[-1] + 1, self.transcript)
                later_excerpts = self.transcript.build_excerpts(indices, format_revision_query(outcome))
                self.revision_checks += [(outcome, later_excerpt) for later_excerpt in later_excerpts]
        checked_minutes = section_minutes if self.transcript.context.support_calibration else []
        self.claim_checks = ClaimChecks(
            (line for minutes in checked_minutes for line in minutes.lines), self.transcript
        )
        return [*(excerpt.request for _, excerpt in self.revision_checks), *self.claim_checks.requests]

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        outcomes = self.resolve_outcomes(rounds)
        decisions = [outcome for outcome in outcomes if isinstance(outcome, Statement)]
        action_items = [outcome for outcome in outcomes if isinstance(outcome, ActionItem)]
        sections = self._build_sections(rounds)

        builder = ResultBuilder(self.transcript)
        lines = self._select_summary_lines(sections, decisions, action_items, builder)
        result = builder.build_summary(lines, any(generation.is_truncated for generation in rounds[0]))
        result["topic"] = _join_topics(sections)
        result["decisions"] = list(map(builder.build_sentence, decisions))
        result["action_items"] = list(map(builder.build_action_item, action_items))
        if len(self.excerpts) > 1:
            result["sections"] = list(map(builder.build_section, sections))
        return result

    def resolve_outcomes(self, rounds: Rounds) -> list[Outcome]:
        """Return the decisions and action items of the whole conversation, in their final state."""
        changes = self._parse_changes(rounds)
        initial_outcomes = (outcome for minutes in self._select_plausible_lines(rounds) for outcome in minutes.outcomes)
        outcomes = list(filter(None, (changes.get(outcome, outcome) for outcome in initial_outcomes)))
        return merge_outcomes(outcomes, self.transcript) if len(self.excerpts) > 1 else outcomes

    def parse_sections(self, rounds: Rounds) -> list[Minutes]:
        """Return the minutes of each excerpt, with the verdicts of the second round if `rounds` includes it."""
        verdicts = {}
        if self.claim_checks is not None and len(rounds) > 1:
            verdicts = self.claim_checks.parse_verdicts(rounds[1][len(self.revision_checks) :])
        section_minutes = []
        for excerpt, generation in zip(self.excerpts, rounds[0], strict=True):
            minutes = parse_minutes(generation.text, len(excerpt.passage_indices), generation.scored_tokens)
            if minutes == Minutes() and generation.text:  # an undertrained model generates no tags
                minutes = Minutes(summary=(Statement(generation.text),))
            minutes = minutes.map_lines(excerpt.restore_line).map_lines(lambda line: attach_verdict(line, verdicts))
            section_minutes.append(replace(minutes, topic=excerpt.restore_text(minutes.topic)))
        return section_minutes

    def _select_plausible_lines(self, rounds: Rounds) -> list[Minutes]:
        is_plausible = partial(is_plausible_outcome, transcript=self.transcript)
        return [
            replace(
                minutes,
                decisions=tuple(filter(is_plausible, minutes.decisions)),
                action_items=tuple(filter(is_plausible, minutes.action_items)),
            )
            for minutes in self.parse_sections(rounds)
        ]

    def _parse_changes(self, rounds: Rounds) -> dict[Outcome, Outcome | None]:
        """Map each outcome that a later passage changes to its replacement, or to `None` if it was withdrawn."""
        changes: dict[Outcome, Outcome | None] = {}
        for (outcome, excerpt), generation in zip(self.revision_checks, rounds[-1], strict=False):
            turn_count = len(excerpt.passage_indices)
            current = parse_revision(generation.text, outcome, turn_count, generation.scored_tokens).current
            if current is None:
                changes[outcome] = None
            elif current is not outcome and (replacement := excerpt.restore_line(current)).text != outcome.text:
                changes[outcome] = replacement
        return changes

    def _build_sections(self, rounds: Rounds) -> list[Section]:
        """Return the sections without small talk, and without sentences that state a superseded outcome."""
        sections: list[Section] = []
        small_talk_sections = []
        changes = self._parse_changes(rounds)
        parts = zip(self.excerpts, self.topic_words, self.parse_sections(rounds), rounds[0], strict=True)
        for excerpt, topic_words, minutes, generation in parts:
            superseded = [outcome for outcome in minutes.outcomes if outcome in changes]
            summary = [
                sentence
                for sentence in minutes.summary
                if not any(is_outcome_stated(sentence, outcome, self.transcript) for outcome in superseded)
            ]
            span = range(excerpt.passage_indices[0], excerpt.passage_indices[-1] + 1)
            section = Section(span, minutes.topic, topic_words, summary, generation.is_truncated)
            if minutes.topic.lower() == _SMALL_TALK_TOPIC and not minutes.outcomes:
                small_talk_sections.append(section)
            elif summary:
                sections.append(section)
        return sections or small_talk_sections[:1]

    def _select_summary_lines(
        self,
        sections: Sequence[Section],
        decisions: Sequence[Statement],
        action_items: Sequence[ActionItem],
        builder: ResultBuilder,
    ) -> list[Outcome]:
        """Return the summary followed by the outcomes that it omits: one of each type, or all under `max_words`."""
        if not self.excerpts:
            return [Statement(get_verbatim_summary(self.source) or str(self.source), (0,))]
        sentences = [sentence for section in sections for sentence in section.summary]
        max_words = self.transcript.context.max_words
        decisions = list(filterfalse(builder.is_doubtful, decisions))
        action_items = list(filterfalse(builder.is_doubtful, action_items))

        def select_omitted(outcomes: Sequence[Outcome]) -> list[Outcome]:
            return [
                outcome
                for outcome in outcomes
                if not any(is_outcome_stated(sentence, outcome, self.transcript) for sentence in sentences)
            ]

        if len(self.excerpts) > 1:
            decision_texts = tuple(decision.text.rstrip(".") for decision in decisions)
            new_sentences = (
                line for line in filterfalse(builder.is_doubtful, sentences) if not line.text.startswith(decision_texts)
            )
            candidates: list[Outcome] = [*decisions, *new_sentences, *(action_items if max_words else ())]
            texts = [candidate.text for candidate in candidates]
            max_words = max_words or compute_overview_word_limit(self.source)
            indices = select_overview_sentences(texts, range(len(decisions)), self.source, max_words)
            lines = sorted((candidates[index] for index in sorted(indices)), key=lambda line: line.turn_indices[:1])
            return lines or [*candidates, *sentences, *action_items][:1]
        outcomes: list[Outcome] = [*decisions, *action_items]
        # A supported outcome takes the place of a doubtful sentence about it, which would otherwise be quoted.
        sentences = [
            sentence
            for sentence in sentences
            if not builder.is_doubtful(sentence)
            or not any(is_outcome_stated(sentence, outcome, self.transcript) for outcome in outcomes)
        ]
        omitted_decisions = select_omitted(decisions)
        omitted_items = select_omitted(action_items)
        lines = [*sentences, *omitted_decisions[:1], *omitted_items[:1]]
        return [*lines, *omitted_decisions[1:], *omitted_items[1:]] if max_words else lines


def _join_topics(sections: Sequence[Section]) -> str:
    """Join the topics of the longest sections, in the order of the meeting."""
    longest_sections = sorted(sections, key=lambda section: -len(section.passage_indices))[:_MAX_MEETING_TOPIC_COUNT]
    topics = (section.topic for section in sorted(longest_sections, key=lambda section: section.passage_indices.start))
    return "; ".join(dict.fromkeys(filter(None, topics)))
