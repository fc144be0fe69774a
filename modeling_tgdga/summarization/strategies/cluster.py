"""The strategy for a document cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...errors import InputError
from ...schema.cluster import Cluster
from ...schema.results import SummaryResult
from ..citations import cite_cluster
from ..word_limit import fit_word_limit, prepare_retry_requests
from .base import Generation, GenerationRequest, Rounds, Source, Strategy, StrategyContext

_MAX_VERBATIM_CHARACTER_COUNT = 150  # a shorter cluster is its own summary, since a model could only add to it


@dataclass
class ClusterStrategy(Strategy):
    """Summarizes a cluster with one request.

    The model treats a length budget as an upper bound, so `max_words` sets one from the first round on.
    """

    source: Cluster
    requests: Sequence[GenerationRequest]
    context: StrategyContext

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if not isinstance(source, Cluster):
            return None
        text = str(source)
        if len(text) <= _MAX_VERBATIM_CHARACTER_COUNT and not source.triples:
            return cls(source, [], context)
        encoding = dict(context.tokenizer(source, verbose=False))
        token_count = len(encoding["input_ids"])
        max_token_count = context.tokenizer.max_input_tokens
        if token_count > max_token_count:
            raise InputError(f"The cluster has {token_count:,} tokens and the limit is {max_token_count:,}; split it.")
        tokens_per_word = token_count / len(text.split())
        length_budget = round((context.max_words or 0) * tokens_per_word)
        request = GenerationRequest(
            encoding, text, length_budget=length_budget, is_streamable=context.max_words is None
        )
        return cls(source, [request], context)

    def prepare_next_requests(self, rounds: Rounds) -> Sequence[GenerationRequest]:
        return prepare_retry_requests(self.requests, rounds, self.context, is_budget_ceiling=True)

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        attempts = [generation for generations in rounds for generation in generations]
        summary = fit_word_limit(
            attempts or [Generation(" ".join(map(" ".join, self.source.documents)))],
            self.context.max_words,
            fallback_text=" ".join(self.source.documents[0]),
        )
        result = summary.to_result()
        result["sentences"] = cite_cluster(summary.text, self.source, self.context.common_words)
        return result
