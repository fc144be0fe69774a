"""Greedy search that verifies drafted tokens along with each step, and so needs fewer steps for the same result."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from threading import Event

import torch
from torch import Tensor
from transformers import GenerationConfig

from ..models.modeling_utils import SourceOutput, SummarizerModel
from .cached_decoder import CachedDecoder, plan_retained_rows
from .drafting import Drafter, DraftExamples, plan_drafts
from .logits_processing import LogitsProcessorChain
from .outputs import Hypothesis


@dataclass
class _InputSearch:
    """The state of one input."""

    input_index: int
    source: SourceOutput  # with a batch axis of 1
    drafter: Drafter
    token_ids: list[int]
    log_probabilities: list[float] = field(default_factory=list)
    total_score: float = 0.0
    is_done: bool = False

    def accept_tokens(
        self, draft: list[int], log_probs: Tensor, processors: LogitsProcessorChain, config: GenerationConfig
    ) -> None:
        """Append the best token of each row of `[1 + draft, vocab]`, up to the first that differs from `draft`."""
        for draft_id, row in zip([*draft, None], log_probs, strict=True):
            prefix = torch.tensor([self.token_ids], device=row.device)
            top_scores, top_ids = processors.select_top_tokens([self.input_index], prefix, row[None], 2)
            score, rank = top_scores[0].max(0)
            token_id = int(top_ids[0, rank])
            self.token_ids.append(token_id)
            self.log_probabilities.append(float(row[token_id]))
            self.total_score += float(score)
            self.is_done = token_id == config.eos_token_id or len(self.token_ids) >= config.max_length
            if self.is_done or token_id != draft_id:
                return

    def build_hypothesis(self, length_penalty: float) -> Hypothesis:
        token_ids = self.source["source_ids"].new_tensor(self.token_ids)
        score = self.total_score / len(self.log_probabilities) ** length_penalty
        return Hypothesis(score, token_ids, torch.tensor(self.log_probabilities, device=token_ids.device), None)


def run_speculative_search(
    model: SummarizerModel,
    decoder: CachedDecoder,
    sources: Sequence[SourceOutput],
    input_indices: Sequence[int],
    start_ids: Tensor,
    processors: LogitsProcessorChain,
    config: GenerationConfig,
    draft_examples: DraftExamples,
    cancellation: Event,
) -> list[list[Hypothesis]]:
    """Search one batch of a call that `supports_drafts` accepts. The result is that of `run_beam_search`.

    Args:
        model: provides the target embeddings and the output distribution.
        decoder: holds the encoded inputs.
        sources: the encoder output of each input, without padding or a batch axis.
        input_indices: the index of each input among all inputs of the call.
        start_ids: `[batch, 1, 1]`, the decoder's start tokens.
        processors: the logits processors.
        config: the generation config, as completed by `model.generate`.
        draft_examples: typical outputs.
        cancellation: is checked before each step.

    Returns:
        One hypothesis for each input.

    Raises:
        CancelledError: if `cancellation` is set.
    """
    searches = [
        _InputSearch(
            input_index,
            type(source)(**{name: tensor[None] for name, tensor in source.items()}),
            Drafter(source["source_ids"].tolist(), draft_examples),
            token_ids,
        )
        for input_index, source, token_ids in zip(input_indices, sources, start_ids[:, 0].tolist(), strict=True)
    ]
    max_input_length = min(config.max_length - 1, model.config.max_target_length or config.max_length)
    active_searches = searches
    while active_searches:
        if cancellation.is_set():
            raise CancelledError
        sequences = [search.token_ids for search in active_searches]
        drafts = plan_drafts([search.drafter for search in active_searches], sequences, max_input_length)
        log_probs = _score_drafts(model, decoder, active_searches, drafts)
        for search, draft, input_log_probs in zip(active_searches, drafts, log_probs, strict=True):
            search.accept_tokens(draft, input_log_probs, processors, config)
        retained_rows = plan_retained_rows([search.is_done for search in active_searches])
        if len(retained_rows) < len(active_searches):
            decoder.select_inputs(retained_rows)
            active_searches = [active_searches[row] for row in retained_rows]
    return [[search.build_hypothesis(config.length_penalty)] for search in searches]


def _score_drafts(
    model: SummarizerModel, decoder: CachedDecoder, searches: Sequence[_InputSearch], drafts: Sequence[list[int]]
) -> Sequence[Tensor]:
    """Return for each input the `[1 + draft, vocab]` log-probabilities after its last token and each draft token."""
    device = model.device
    token_ids = []
    embeddings = []
    position_ranges = []
    for search, draft in zip(searches, drafts, strict=True):
        start = len(search.token_ids) - 1
        token_ids.append(torch.tensor([[search.token_ids[-1], *draft]], device=device))
        embeddings.append(model.embed_targets(token_ids[-1], start, search.source)[0])
        position_ranges.append(range(start, start + 1 + len(draft)))
    token_counts = list(map(len, position_ranges))
    positions = torch.tensor([position for positions in position_ranges for position in positions], device=device)
    # A token's entry is its position, so the next step overwrites the entries of rejected tokens.
    decoder.reserve_entries(max(position_range.stop for position_range in position_ranges))
    is_visible = torch.arange(decoder.entry_count, device=device) <= positions[:, None]
    hidden_states = decoder.decode_tokens(torch.cat(embeddings), token_counts, positions, positions, is_visible)
    # Without a pointer, the distribution depends on neither the position nor the source.
    log_probs, _ = model.predict_log_probs(
        hidden_states[None], torch.cat(token_ids, 1), 0, searches[0].source, None, backbone=decoder.backbone
    )
    return log_probs[0].split(token_counts)
