"""The key-value cache that carries the pointer's coverage across decoding steps and beam reordering."""

from typing import Self

import torch
from torch import Tensor
from transformers import EncoderDecoderCache

from ...errors import InputError


class CoverageCache(EncoderDecoderCache):
    """An encoder-decoder cache that also holds `coverage`, the `[batch, source]` sum of the pointer's attention."""

    coverage: Tensor | None = None

    @classmethod
    def convert_caller_cache(cls, cache: EncoderDecoderCache) -> Self:
        """Change the class of a cache that a caller created.

        The caller may reorder that object and pass it again, so a wrapper or a copy would lose the coverage.

        Args:
            cache: the caller's cache.

        Returns:
            `cache` itself.
        """
        cache.__class__ = cls
        return cache

    def reorder_cache(self, beam_idx: Tensor) -> None:
        self.self_attention_cache.reorder_cache(beam_idx)
        # The beams of one input have identical cross-attention keys, so this large copy is almost never needed.
        if self.cross_attention_cache.get_seq_length():  # The recurrent backbone has no cross-attention.
            first_head_keys = self.cross_attention_cache.layers[0].keys[:, 0]
            if not torch.equal(first_head_keys[beam_idx.to(first_head_keys.device)], first_head_keys):
                self.cross_attention_cache.reorder_cache(beam_idx)
        self._select_coverage(beam_idx)

    def batch_select_indices(self, indices: Tensor) -> None:
        super().batch_select_indices(indices)
        self._select_coverage(indices)

    def batch_repeat_interleave(self, repeats: int) -> None:
        super().batch_repeat_interleave(repeats)
        if self.coverage is not None:
            self.coverage = self.coverage.repeat_interleave(repeats, 0)

    def crop(self, tokens_to_remove: int) -> None:
        if self.coverage is not None:
            raise InputError("The pointer's coverage cannot be rolled back, so assisted decoding is not supported.")
        super().crop(tokens_to_remove)

    def reset(self) -> None:
        super().reset()
        self.coverage = None

    def _select_coverage(self, row_indices: Tensor) -> None:
        if self.coverage is not None:
            self.coverage = self.coverage[row_indices.to(self.coverage.device)]
