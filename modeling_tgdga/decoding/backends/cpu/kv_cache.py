"""A key-value cache that a CPU reads at memory bandwidth, in buffers that are reused between calls."""

import math

import numpy as np
import torch
from torch import Tensor

from ..kv_cache import CacheShape, KeyValueCache, QueryLayout
from .kernels.attention import TILE_QUERY_COUNT, compile_attention

KERNEL_DTYPES = (torch.float16, torch.float32)
_MIN_ITEMS_PER_THREAD = 2**14


class CpuKeyValueCache(KeyValueCache):
    """A cache in a pooled buffer, since page faults on new memory take longer than filling it.

    Its attention kernel computes in fp32, and accepts a different number of queries for each input.

    Args:
        shape: the shape of the values.
        dtype: the dtype of the keys and values, one of `KERNEL_DTYPES`.
        scale: the factor of the attention scores.
        idle_buffers: the pool of byte tensors, from which this cache takes one until it is released.
    """

    def __init__(self, shape: CacheShape, dtype: torch.dtype, scale: float, idle_buffers: list[Tensor]) -> None:
        byte_count = 2 * math.prod(shape) * dtype.itemsize
        self._idle_buffers = idle_buffers
        self._buffer = _acquire_buffer(idle_buffers, byte_count)
        super().__init__(self._buffer[:byte_count].view(dtype).view(2, *shape).zero_(), scale)
        self._attend = compile_attention(shape.head_size, dtype.itemsize, scale)
        self._scores = torch.empty(
            shape.batch_size * shape.head_count, TILE_QUERY_COUNT, shape.entry_count, dtype=torch.float32, device="cpu"
        )
        self._layer_addresses = [
            (keys.data_ptr(), values.data_ptr()) for keys, values in zip(self.keys, self.values, strict=True)
        ]

    def compute_attention(self, layout: QueryLayout, layer_index: int, projections: Tensor) -> Tensor:
        _, _, head_count, entry_count, head_size = self.shape
        row_offsets, mask, entries = layout
        query_count, mask_head_count, _ = mask.shape
        queries = projections.float().contiguous()
        output = queries.new_empty(query_count, head_count * head_size)
        self._attend(
            (row_offsets.numel() - 1) * head_count,
            1 + _MIN_ITEMS_PER_THREAD // (entry_count * head_size),
            *(queries.data_ptr(), row_offsets.data_ptr(), 0 if entries is None else entries.data_ptr()),
            *(*self._layer_addresses[layer_index], mask.data_ptr(), self._scores.data_ptr(), output.data_ptr()),
            *(1 if entries is None else 3, head_count, entry_count),
            *(4 * mask_head_count * entry_count, 4 * entry_count if mask_head_count > 1 else 0),
        )
        return output if queries is projections else output.to(projections.dtype)

    def release_storage(self) -> None:
        self._idle_buffers.append(self._buffer)


def _acquire_buffer(idle_buffers: list[Tensor], byte_count: int) -> Tensor:
    """Remove a buffer from the pool, and replace it if it is too small."""
    try:
        buffer = idle_buffers.pop()  # atomic, so threads need no lock
    except IndexError:
        buffer = torch.empty(0)
    if buffer.nbytes >= byte_count:
        return buffer
    # NumPy requests huge pages, unlike torch. The second half uses no physical memory until it is written.
    return torch.from_numpy(np.empty(2 * byte_count, np.uint8))
