"""The decoder of a search batch, with its key-value caches."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..models.modeling_utils import SourceOutput
from .backbones.base import InferenceBackbone
from .backends.base import AttentionType
from .backends.kv_cache import ENTRY_COUNT_MULTIPLE, KeyValueCache, QueryLayout, create_additive_mask


class CachedDecoder:
    """Runs the decoder on new tokens. The caller assigns each a cache entry, and selects the entries that it sees.

    Args:
        backbone: the decoder layers.
        sources: the encoder output of each input, without padding or a batch axis.
    """

    def __init__(self, backbone: InferenceBackbone, sources: Sequence[SourceOutput]) -> None:
        self.backbone = backbone
        source_mask = pad_sequence([source["source_mask"] for source in sources], batch_first=True)
        self._cross_cache = self._create_cross_cache([source.last_hidden_state for source in sources])
        self._self_cache = self._create_cache(len(sources), 1, "self")
        padding = self._cross_cache.shape.entry_count - source_mask.shape[1]
        self._cross_mask = create_additive_mask(nn.functional.pad(source_mask, (0, padding))[:, None])
        self._entry_positions = source_mask.new_zeros(len(sources), self.entry_count, dtype=torch.long)

    @property
    def entry_count(self) -> int:
        """The number of self-attention entries of each input."""
        return self._self_cache.shape.entry_count

    def reserve_entries(self, min_entry_count: int) -> None:
        """Grow the self-attention cache, if it has fewer than `min_entry_count` entries."""
        old_cache = self._self_cache
        old_count = self.entry_count
        if min_entry_count > old_count:
            new_count = max(min_entry_count, old_count + old_count // 4)
            self._self_cache = self._create_cache(len(self._cross_mask), new_count, "self")
            self._self_cache.copy_entries(old_cache)
            old_cache.release_storage()
            self._entry_positions = nn.functional.pad(self._entry_positions, (0, self.entry_count - old_count))

    def decode_tokens(
        self, embeddings: Tensor, token_counts: Sequence[int], positions: Tensor, entries: Tensor, is_visible: Tensor
    ) -> Tensor:
        """Run one step.

        Args:
            embeddings: `[tokens, hidden]`, with the tokens of each input adjacent.
            token_counts: the number of tokens of each input, at least 1.
            positions: `[tokens]`, the target positions.
            entries: `[tokens]`, the entries in which to store the tokens' keys and values.
            is_visible: `[tokens, entry_count]`, the entries that each token attends to, including its own.

        Returns:
            `[tokens, hidden]`, the decoder's output.
        """
        counts = positions.new_tensor([0, *token_counts])
        row_offsets = counts.cumsum(0)
        rows = torch.repeat_interleave(counts[1:], output_size=len(positions))
        self._entry_positions[rows, entries] = positions
        distances = positions[:, None] - self._entry_positions[rows]
        self_mask = self.backbone.add_decoder_position_bias(create_additive_mask(is_visible[:, None]), distances)
        return self.backbone.run_stack(
            "decoder",
            embeddings,
            positions,
            partial(self._self_cache.compute_attention, QueryLayout(row_offsets, self_mask, entries.contiguous())),
            partial(self._cross_cache.compute_attention, QueryLayout(row_offsets, self._cross_mask[rows])),
        )

    def select_inputs(self, rows: list[int]) -> None:
        """Retain only `rows`, the result of `plan_retained_rows`."""
        for new_row, old_row in enumerate(rows):
            if new_row != old_row:
                self._self_cache.copy_row(old_row, new_row)
                self._cross_cache.copy_row(old_row, new_row)
        self._cross_mask = self._cross_mask[rows]
        self._entry_positions = self._entry_positions[rows]

    def close(self) -> None:
        """Return the memory of the caches to the back end."""
        self._self_cache.release_storage()
        self._cross_cache.release_storage()

    def _create_cache(self, batch_size: int, min_entry_count: int, attention_type: AttentionType) -> KeyValueCache:
        backbone = self.backbone
        shape = backbone.get_cache_shape(batch_size, min_entry_count + -min_entry_count % ENTRY_COUNT_MULTIPLE)
        scale = backbone.get_attention_scale("decoder")
        return backbone.backend.create_kv_cache(shape, backbone.linears.cache_dtype, scale, attention_type)

    def _create_cross_cache(self, encoder_states: Sequence[Tensor]) -> KeyValueCache:
        cache = self._create_cache(len(encoder_states), max(map(len, encoder_states)), "cross")
        chunk_length = self.backbone.backend.projection_token_count
        for row, row_states in enumerate(encoder_states):
            for start in range(0, len(row_states), chunk_length):
                cache.write_source(row, start, self.backbone.project_source(row_states[start : start + chunk_length]))
        return cache


def plan_retained_rows(is_done: Sequence[bool]) -> list[int]:
    """Return the rows that are not done. The last ones fill the gaps, which minimizes the cache rows to copy."""
    active_rows = [row for row, is_row_done in enumerate(is_done) if not is_row_done]
    return [active_rows.pop() if is_done[row] else row for row in range(len(active_rows))]
