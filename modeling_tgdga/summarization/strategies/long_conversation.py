"""The strategy for a conversation that exceeds the encoder's limit. See docs/guides/long_conversations.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

from ...nlp.disfluencies import remove_disfluencies
from ...nlp.segmentation import Passage, segment_conversation, split_into_chunks, split_long_turns, split_to_fit
from ...nlp.sentences import has_sentence_ending, split_sentences
from ...nlp.terms import extract_terms
from ...schema.conversation import Conversation, get_speakers
from ...schema.results import TRUNCATION_MARK, SectionResult, SentenceResult, SummaryResult
from ..citations import build_turn_checker, build_turn_citation, cite_turns
from ..name_lists import is_name_list, normalize_speaker_mentions
from ..overview import compute_overview_word_limit, select_overview_sentences
from ..word_limit import count_words, shorten_text
from .base import Generation, GenerationRequest, Rounds, Source, Strategy, StrategyContext
from .conversation import build_conversation_request

# A decision turn is quoted if it is short and the generated sentence covers too few of its terms.
_MIN_DECISION_COVERAGE = 0.5
_MAX_QUOTE_WORD_COUNT = 40


class Segment(NamedTuple):
    """Consecutive passages, and the indices of the requests that summarize them."""

    passages: Sequence[Passage]
    request_indices: range
    topic_words: Sequence[str] = ()


class _Candidate(NamedTuple):
    """A sentence for the overview, which is ordered by `turn_number`."""

    turn_number: int
    sentence: SentenceResult


@dataclass
class LongConversationStrategy(Strategy):
    """Summarizes each section and each decision, and selects an overview from the resulting sentences.

    Attributes:
        sections: A partition of the conversation by topic.
        decisions: Segments that each end with a decision turn, by descending decision score.
    """

    source: Conversation
    requests: Sequence[GenerationRequest]
    context: StrategyContext
    sections: Sequence[Segment]
    decisions: Sequence[Segment]

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if not isinstance(source, Conversation):
            return None
        passages = split_long_turns(source)
        fluent_turns = [remove_disfluencies(passage.turn) for passage in passages]
        outline = segment_conversation(fluent_turns)
        requests: list[GenerationRequest] = []

        def add_segment(span: range, topic_words: Sequence[str] = ()) -> Segment:
            first_index = len(requests)
            for chunk in split_into_chunks(fluent_turns, span):
                requests.extend(split_to_fit(chunk, partial(build_conversation_request, context=context)))
            return Segment(passages[span.start : span.stop], range(first_index, len(requests)), topic_words)

        sections = list(map(add_segment, outline.sections, outline.topic_words))
        decisions = list(map(add_segment, outline.decision_windows))
        return cls(source, requests, context, sections, decisions)

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        (generations,) = rounds
        speakers = get_speakers(self.source)
        sections = [
            self._build_section(segment, _join_segment(segment, generations, speakers)) for segment in self.sections
        ]
        decisions = [
            self._build_decision(segment, _join_segment(segment, generations, speakers).text)
            for segment in self.decisions
        ]
        candidates = [*decisions, *(candidate for section in sections for candidate in _list_candidates(section))]
        texts = [candidate.sentence["text"] for candidate in candidates]

        max_words = compute_overview_word_limit(self.source)
        max_words = min(max_words, self.context.max_words or max_words)
        indices = select_overview_sentences(texts, range(len(decisions)), self.source, max_words)
        ordered_indices = sorted(indices, key=lambda index: (candidates[index].turn_number, index))
        sentences = [candidates[index].sentence for index in ordered_indices]
        is_cut = any(generation.is_truncated for generation in generations)
        if not sentences:
            sentences = _shorten_first_candidate(candidates, max_words, speakers)
            is_cut = True
        text = " ".join(sentence["text"] for sentence in sentences)
        return {
            "summary_text": text,
            "truncated": is_cut and TRUNCATION_MARK in text,
            "sentences": sentences,
            "sections": sections,
        }

    def _build_section(self, segment: Segment, summary: Generation) -> SectionResult:
        times = [passage.turn.time for passage in segment.passages if passage.turn.time]
        return {
            "first_turn": segment.passages[0].turn_number,
            "last_turn": segment.passages[-1].turn_number,
            "start": times[0] if times else None,
            "end": times[-1] if times else None,
            "topic_words": list(segment.topic_words),
            "summary_text": summary.text,
            "truncated": summary.is_truncated,
            "sentences": cite_turns(summary.text, segment.passages, self.context.common_words),
        }

    def _build_decision(self, segment: Segment, summary_text: str) -> _Candidate:
        """Return the sentence of `summary_text` that best covers the decision turn, or a quotation of that turn."""
        passage = segment.passages[-1]
        turn_text = remove_disfluencies(passage.turn).text
        turn_terms = set(extract_terms(turn_text))

        def count_covered_terms(sentence: str) -> int:
            return len(turn_terms.intersection(extract_terms(sentence)))

        text = max(split_sentences(summary_text), key=count_covered_terms, default="")
        has_low_coverage = count_covered_terms(text) < _MIN_DECISION_COVERAGE * len(turn_terms)
        if not text or (has_low_coverage and count_words(turn_text) <= _MAX_QUOTE_WORD_COUNT):
            text = _ensure_final_punctuation(turn_text)
            if passage.turn.speaker:
                text = f'{passage.turn.speaker} says "{text}"'
        checker = build_turn_checker(segment.passages, self.context.common_words)
        sentence = SentenceResult(
            text=text, sources=[build_turn_citation(passage)], unsupported=checker.find_unsupported_terms(text)
        )
        return _Candidate(passage.turn_number, sentence)


def _join_segment(segment: Segment, generations: Sequence[Generation], speakers: Sequence[str]) -> Generation:
    """Return the summary of `segment`, joined from those of its chunks."""
    chunk_summaries = [generations[index] for index in segment.request_indices]
    text = " ".join(_ensure_final_punctuation(summary.text) for summary in chunk_summaries)
    is_truncated = any(summary.is_truncated for summary in chunk_summaries)
    return Generation(normalize_speaker_mentions(text, speakers), is_truncated=is_truncated)


def _list_candidates(section: SectionResult) -> list[_Candidate]:
    """Position each sentence at its first cited turn, but never before the sentence that precedes it."""
    candidates = []
    turn_number = section["first_turn"]
    for sentence in section["sentences"]:
        cited_turns = [citation["turn"] for citation in sentence["sources"] if "turn" in citation]
        turn_number = max(turn_number, min(cited_turns, default=0))
        candidates.append(_Candidate(turn_number, sentence))
    return candidates


def _shorten_first_candidate(
    candidates: Sequence[_Candidate], max_words: int, speakers: Sequence[str]
) -> list[SentenceResult]:
    """Return the first candidate that is more than a list of names when shortened, else the first one shortened."""
    sentences: list[SentenceResult] = [
        {**candidate.sentence, "text": shorten_text(candidate.sentence["text"], max_words, speakers)}
        for candidate in candidates
    ]
    return sorted(sentences, key=lambda sentence: is_name_list(sentence["text"], speakers))[:1]


def _ensure_final_punctuation(text: str) -> str:
    return text if not text or has_sentence_ending(text) else f"{text}."
