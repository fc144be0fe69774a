"""The decoder's key-value cache, and masked attention over it."""

from typing import NamedTuple

import torch
from torch import Tensor

# Padding then adds only complete SIMD vectors of zeros to a sum, so its rounding does not depend on the batch.
ENTRY_COUNT_MULTIPLE = 32


class CacheShape(NamedTuple):
    """The shape of the values of a `KeyValueCache`."""

    layer_count: int
    batch_size: int
    head_count: int
    entry_count: int
    head_size: int


class QueryLayout(NamedTuple):
    """The queries of one decoder step. Its tensors are contiguous."""

    row_offsets: Tensor  # [batch + 1], the index of each input's first query, and then the query count
    mask: Tensor  # [queries, heads or 1, entries], added to the attention scores
    entries: Tensor | None = None  # [queries], where self-attention stores the new keys and values


class KeyValueCache:
    """Keys `[layers, batch, heads, head_size, entries]` and values `[layers, batch, heads, entries, head_size]`.

    Keys are stored transposed, so that both matrix multiplications of attention read contiguous memory.

    Args:
        storage: contiguous zeros of shape `[2, *CacheShape]`.
        scale: the factor of the attention scores.
    """

    def __init__(self, storage: Tensor, scale: float) -> None:
        self.values = storage[1]
        self.keys = storage[0].view(self.values.mT.shape)
        self.shape = CacheShape(*self.values.shape)
        self.scale = scale

    def write_source(self, row: int, first_entry: int, keys_and_values: Tensor) -> None:
        """Store `[tokens, layers, 2, heads, head_size]` keys and values in consecutive entries of `row`."""
        entries = slice(first_entry, first_entry + len(keys_and_values))
        keys_and_values = keys_and_values.to(self.values.dtype)
        # Two copies that each keep one axis contiguous are faster than a single permutation.
        self.keys[:, row, ..., entries] = keys_and_values[:, :, 0].permute(1, 2, 0, 3).contiguous().mT
        self.values[:, row, :, entries] = keys_and_values[:, :, 1].permute(1, 2, 0, 3)

    def copy_row(self, source_row: int, target_row: int) -> None:
        """Overwrite `target_row` with `source_row` in every layer."""
        self.keys[:, target_row] = self.keys[:, source_row]
        self.values[:, target_row] = self.values[:, source_row]

    def copy_entries(self, source: "KeyValueCache") -> None:
        """Copy the first rows of `source`, which has no more entries than this cache, and no fewer rows."""
        batch_size = self.shape.batch_size
        self.keys[..., : source.shape.entry_count] = source.keys[:, :batch_size]
        self.values[..., : source.shape.entry_count, :] = source.values[:, :batch_size]

    def compute_attention(self, layout: QueryLayout, layer_index: int, projections: Tensor) -> Tensor:
        """Attend to the first rows of the cache. This implementation needs equally many queries for each of them.

        Args:
            layout: describes the queries.
            layer_index: the layer.
            projections: `[queries, heads * head_size]`. With `layout.entries`, each query is followed by its key and
                its value, which are stored first.

        Returns:
            `[queries, heads * head_size]`.
        """
        batch_size = len(layout.row_offsets) - 1
        keys, values = self.keys[layer_index, :batch_size], self.values[layer_index, :batch_size]
        heads = projections.view(batch_size, len(projections) // batch_size, -1, *values.shape[1::2])
        if layout.entries is not None:
            rows = torch.arange(batch_size, device=keys.device)[:, None]
            keys[rows, :, :, layout.entries.view(batch_size, -1)] = heads[:, :, 1]
            values[rows, :, layout.entries.view(batch_size, -1)] = heads[:, :, 2]
        mask = layout.mask.unflatten(0, (batch_size, -1)).transpose(1, 2)
        weights = compute_attention_weights(heads[:, :, 0].transpose(1, 2) @ keys, mask, self.scale)
        return (weights @ values).transpose(1, 2).reshape(len(projections), -1)

    def release_storage(self) -> None:
        """Allow another cache to reuse the memory. This cache must not be used afterwards."""


def create_additive_mask(is_visible: Tensor) -> Tensor:
    """Convert a boolean mask to one that is added to fp32 attention scores."""
    mask = torch.zeros(is_visible.shape, dtype=torch.float32, device=is_visible.device)
    return mask.masked_fill_(~is_visible, torch.finfo(torch.float32).min)


def compute_attention_weights(scores: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Return `softmax(scores * scale + mask)`, computed in fp32. `scores` may be overwritten."""
    fp32_scores = scores.float()
    return torch.add(mask, fp32_scores, alpha=scale, out=fp32_scores).softmax(-1).to(scores.dtype)
