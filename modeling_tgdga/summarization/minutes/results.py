"""Assemble the result dictionaries of minutes and answers."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, cast

from ...faithfulness.attribution import PassageIndex
from ...faithfulness.lexical import LexicalSupportChecker
from ...faithfulness.support import compute_support_score
from ...nlp.sentences import has_sentence_ending
from ...schema.minutes import ActionItem, Outcome, Statement
from ...schema.results import (
    TRUNCATION_MARK,
    ActionItemResult,
    SectionResult,
    SentenceResult,
    SummaryResult,
)
from ..citations import build_turn_checker, build_turn_citation
from ..word_limit import count_words, shorten_text
from .excerpts import Transcript
from .quotations import quote_source

_MIN_UNQUOTED_SCORE = 0.5


class Section(NamedTuple):
    """The final minutes of consecutive passages, without their outcomes."""

    passage_indices: range
    topic: str
    topic_words: list[str]
    summary: Sequence[Statement]
    is_truncated: bool


class ResultBuilder:
    """Cites and checks lines whose turn indices are passage indices of `transcript`."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript

    def build_summary(self, lines: Sequence[Outcome], is_truncated: bool) -> SummaryResult:
        """Return the result whose `summary_text` is `lines`, or the leading ones that fit the word limit."""
        sentences = self._build_distinct_sentences(lines)
        max_words = self.transcript.context.max_words
        if max_words is not None and sentences:
            while len(sentences) > 1 and sum(count_words(sentence["text"]) for sentence in sentences) > max_words:
                sentences.pop()
            if count_words(sentences[0]["text"]) > max_words:
                sentences[0]["text"] = shorten_text(sentences[0]["text"], max_words, self.transcript.speakers)
                is_truncated = is_truncated or sentences[0]["text"].endswith(TRUNCATION_MARK)
        text = " ".join(sentence["text"] for sentence in sentences)
        if is_truncated and TRUNCATION_MARK not in text:
            text += TRUNCATION_MARK
        return {"summary_text": text, "truncated": is_truncated, "sentences": sentences}

    def build_sentence(self, line: Outcome) -> SentenceResult:
        """Return `line` as a cited sentence, with its support score if the model has a calibration."""
        is_complete = has_sentence_ending(line.text) or line.text.endswith(TRUNCATION_MARK)
        sentence: SentenceResult = {
            "text": line.text if is_complete else f"{line.text}.",
            "sources": [build_turn_citation(self.transcript.passages[index]) for index in self._find_sources(line)],
            "unsupported": self._checker.find_unsupported_terms(line.text),
        }
        score = compute_support_score(line.confidence, self.transcript.context.support_calibration)
        if score is not None:
            sentence["support_score"] = round(score, 3)
        return sentence

    def is_doubtful(self, line: Outcome) -> bool:
        """Return whether the support score of `line` is too low for a summary."""
        score = compute_support_score(line.confidence, self.transcript.context.support_calibration)
        return score is not None and score < _MIN_UNQUOTED_SCORE

    def build_action_item(self, item: ActionItem) -> ActionItemResult:
        """Return `item` with its citations."""
        sentence = self.build_sentence(item)
        details = {key: value for key, value in sentence.items() if key != "text"}
        return cast(ActionItemResult, {"owner": item.owner, "task": item.task, "due": item.due, **details})

    def build_section(self, section: Section) -> SectionResult:
        """Return `section` with its turn numbers, times and citations."""
        passages = [self.transcript.passages[index] for index in section.passage_indices]
        times = [passage.turn.time for passage in passages if passage.turn.time]
        sentences = self._build_distinct_sentences(section.summary)
        return {
            "topic": section.topic,
            "first_turn": passages[0].turn_number,
            "last_turn": passages[-1].turn_number,
            "start": times[0] if times else None,
            "end": times[-1] if times else None,
            "topic_words": section.topic_words,
            "summary_text": " ".join(sentence["text"] for sentence in sentences),
            "truncated": section.is_truncated,
            "sentences": sentences,
        }

    def _build_distinct_sentences(self, lines: Sequence[Outcome]) -> list[SentenceResult]:
        """Replace each doubtful line by a quotation of its source. Several lines may give the same one."""
        sentences = {}
        for line in lines:
            sentence = self.build_sentence(line)
            if self.is_doubtful(line) and sentence["sources"]:
                text = quote_source(line, [self.transcript.turns[index] for index in self._find_sources(line)])
                sentence.update({"text": text, "unsupported": [], "quoted": True})
            sentences[sentence["text"]] = sentence
        return list(sentences.values())

    def _find_sources(self, line: Outcome) -> Sequence[int]:
        """Return the passages that the model selected or, if it selected none, those that share the line's words."""
        return line.turn_indices or self._passage_index.find_sources(line.text)

    @cached_property
    def _checker(self) -> LexicalSupportChecker:
        return build_turn_checker(self.transcript.passages, self.transcript.context.common_words)

    @cached_property
    def _passage_index(self) -> PassageIndex:
        turns = self.transcript.turns
        return PassageIndex([turn.text for turn in turns], [turn.speaker for turn in turns])
