"""The strategy for a plain BART or T5 checkpoint, whose tokenizer encodes only text."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch

from ...nlp.segmentation import split_to_fit
from ...readers.conversation import parse_conversation
from ...readers.formats.transcript import ReadOptions
from ...schema.cluster import Cluster
from ...schema.conversation import Conversation, Turn
from ...schema.results import SummaryResult
from ..word_limit import count_words, fit_word_limit
from .base import Generation, GenerationRequest, Rounds, Source, Strategy, StrategyContext
from .conversation import get_verbatim_summary

logger = logging.getLogger(__name__)


@dataclass
class PlainTextStrategy(Strategy):
    """Halves the input until every section fits the encoder, and joins the section summaries."""

    source: Source
    requests: Sequence[GenerationRequest]
    context: StrategyContext
    verbatim_summary: str = ""

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if context.input_types:
            return None
        turns: Sequence[Turn]
        if isinstance(source, Conversation):
            turns = source
            verbatim_summary = get_verbatim_summary(source)
        else:
            # The model reads the text unchanged. Parsing only validates it and detects a verbatim summary.
            text = str(source) if isinstance(source, Cluster) else source
            turns = [Turn("", text)]
            verbatim_summary = get_verbatim_summary(parse_conversation(text, options=ReadOptions("speaker-lines")))
        if verbatim_summary:
            return cls(source, [], context, verbatim_summary)
        requests = _build_requests(turns, context)
        if len(requests) == 1:
            return cls(source, [replace(requests[0], is_streamable=context.max_words is None)], context)
        logger.warning(
            "The input exceeds the model's limit of %d tokens, so it is summarized in %d sections.",
            context.max_source_length,
            len(requests),
        )
        return cls(source, requests, context)

    def prepare_next_requests(self, rounds: Rounds) -> Sequence[GenerationRequest]:
        """Summarize section summaries that exceed `max_words` again, since a cut would drop the input's end."""
        max_words = self.context.max_words
        section_count = len(rounds[-1])
        if max_words is None or section_count < 2:
            return ()
        text = _join_generations(rounds[-1]).text
        if count_words(text) <= max_words:
            return ()
        requests = _build_requests([Turn("", text)], self.context)
        return requests if len(requests) < section_count else ()

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        if not self.requests:
            return fit_word_limit([Generation(self.verbatim_summary)], self.context.max_words).to_result()
        source_text = self.requests[0].source_text.removeprefix(self.context.prefix)
        attempts = [_join_generations(rounds[-1])]
        return fit_word_limit(attempts, self.context.max_words, fallback_text=source_text).to_result()


def _build_requests(turns: Sequence[Turn], context: StrategyContext) -> list[GenerationRequest]:
    def build_request(section: Sequence[Turn]) -> GenerationRequest | None:
        if context.is_oversized(section):
            return None
        text = context.prefix + "\n".join(map(str, section))
        encoding = context.encode_source(text)
        return None if encoding is None else GenerationRequest(encoding, text)

    return split_to_fit(turns, build_request)


def _join_generations(generations: Sequence[Generation]) -> Generation:
    if len(generations) == 1:
        return generations[0]
    return Generation(
        " ".join(generation.text for generation in generations),
        torch.cat([generation.token_ids for generation in generations if generation.token_ids is not None]),
        any(generation.is_truncated for generation in generations),
    )
