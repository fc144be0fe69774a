"""A back end for any device, from standard torch operators."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from threading import Event

import torch
from torch import Tensor, nn

from ...models.modeling_utils import SummarizerModel
from ...utils.batching import create_sorted_batches
from .base import AttentionType, GroupCollector, Job, LinearGroup, LinearSet, Result, apply_gated_activation
from .kv_cache import CacheShape, KeyValueCache

_MAX_ENCODER_TOKEN_COUNT = 8192
_BEAM_ENTRY_COUNT = 100  # the expected number of cache entries that a beam adds
_MAX_CACHE_SIZE_PER_BEAM = 300 * 2**20


class PortableBackend:
    """Implements `Backend` with the backbone's unquantized layers, in the calling thread.

    A back end for a specific device extends this class and overrides what it can do faster.

    Args:
        device: the device of the model.
    """

    projection_token_count = 128

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def supports_quantization(self, linears: Iterable[nn.Module] = ()) -> bool:
        return False

    def create_linears(self, model: SummarizerModel, collect_groups: GroupCollector, quantize: bool) -> LinearSet:
        backbone = model.backbone
        functions = {name: partial(_apply_group, group) for name, group in collect_groups(backbone).items()}
        return LinearSet(functions, backbone.dtype, backbone.dtype, backbone.dtype)

    def create_kv_cache(
        self, shape: CacheShape, dtype: torch.dtype, scale: float, attention_type: AttentionType
    ) -> KeyValueCache:
        return KeyValueCache(torch.zeros(2, *shape, dtype=dtype, device=self.device), scale)

    def compute_encoder_attention(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float
    ) -> Tensor:
        return nn.functional.scaled_dot_product_attention(queries, keys, values, mask.to(queries.dtype), scale=scale)

    def plan_encoder_batches(self, input_count: int, padded_length: int) -> list[slice]:
        return split_range(input_count, _MAX_ENCODER_TOKEN_COUNT // padded_length)

    def plan_search_batches(self, source_lengths: Sequence[int], beam_count: int, entry_size: int) -> list[list[int]]:
        """Return the fewest batches within the cache size limit, with the entry count of the largest one minimized."""
        costs = [length + _BEAM_ENTRY_COUNT * beam_count for length in source_lengths]
        cost_limits = range(max(costs), max(*costs, _MAX_CACHE_SIZE_PER_BEAM * beam_count // entry_size) + 1)
        create_batches = partial(create_sorted_batches, costs, len(costs))
        batch_count = self._round_batch_count(len(create_batches(cost_limits[-1])), len(costs) * beam_count)
        limit_index = bisect_left(cost_limits, True, key=lambda limit: len(create_batches(limit)) <= batch_count)
        return create_batches(cost_limits[limit_index])

    def plan_scoring_batches(self, input_count: int, beam_count: int) -> list[slice]:
        return [slice(0, input_count)]

    def run_jobs(self, function: Callable[[Job, Event], Result], jobs: Sequence[Job]) -> list[Result]:
        return [function(job, Event()) for job in jobs]

    def use_thread_count(self, thread_count: int) -> AbstractContextManager[None]:
        return nullcontext()

    def close(self) -> None:
        pass

    def _round_batch_count(self, min_batch_count: int, total_beam_count: int) -> int:
        """Return the number of search batches to form. A back end with parallel workers rounds it up."""
        return min_batch_count


def split_range(count: int, slice_length: int) -> list[slice]:
    """Cover `range(count)` with slices of `slice_length`, or of 1 if that is 0."""
    slice_length = max(slice_length, 1)
    return [slice(start, start + slice_length) for start in range(0, count, slice_length)]


def _apply_group(group: LinearGroup, rows: Tensor) -> Tensor:
    linears = group.linears
    if group.rms_norm is not None:
        rows = group.rms_norm(rows)
    if group.gated_gelu is not None:
        rows = apply_gated_activation(group.gated_gelu, rows)
    if linears[0].weight.dtype is torch.float32:  # as in the feed-forward output of an fp16 T5
        rows = rows.float()
    return linears[0](rows) if len(linears) == 1 else torch.cat([linear(rows) for linear in linears], 1)
