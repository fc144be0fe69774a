"""The `Backend` for CPUs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event, Lock

import torch
from torch import Tensor, nn

from ....models.modeling_utils import SummarizerModel
from ....utils.devices import supports_bf16
from ....utils.hashing import compute_change_signature
from ..base import AttentionType, GroupCollector, Job, LinearGroup, LinearSet, Result
from ..kv_cache import CacheShape, KeyValueCache, compute_attention_weights
from ..portable import PortableBackend, split_range
from .disk_cache import load_cached_weights
from .int8_linear import Int8Linear, select_instruction_set
from .kv_cache import KERNEL_DTYPES, CpuKeyValueCache
from .quantization import collect_parameters, create_int8_linear, quantize_backbone
from .workers import get_worker_count, run_in_workers, use_thread_count

# With fewer beams a step is bound by reading the weights, which two workers would both do.
_MIN_PARALLEL_BEAM_COUNT = 16
# These two limits keep intermediate results in the processor's caches.
_MAX_SCORED_BEAM_COUNT = 64
_MAX_ATTENTION_SCORE_COUNT = 2**18


class CpuBackend(PortableBackend):
    """Owns the int8 weights, the cache buffers and the worker threads of one model."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._idle_buffers: defaultdict[AttentionType, list[Tensor]] = defaultdict(list)
        self._int8_lock = Lock()
        self._int8_linears: dict[str, Int8Linear] = {}
        self._int8_source_state: tuple[str, list[int]] | None = None

    def supports_quantization(self, linears: Iterable[nn.Module] = ()) -> bool:
        # A subclass or wrapper, such as an unmerged adapter, computes more than its `weight` describes.
        return all(type(linear) is nn.Linear for linear in linears) and select_instruction_set() is not None

    def create_linears(self, model: SummarizerModel, collect_groups: GroupCollector, quantize: bool) -> LinearSet:
        groups = collect_groups(model.backbone) if quantize else {}
        linears = (linear for group in groups.values() for linear in group.linears)
        if not (quantize and self.supports_quantization(linears)):
            return super().create_linears(model, collect_groups, quantize=False)
        return LinearSet(
            self._get_int8_linears(model, collect_groups, groups),
            hidden_dtype=torch.float32,
            encoder_attention_dtype=torch.bfloat16 if supports_bf16(self.device) else torch.float32,
            cache_dtype=torch.float16,
            is_row_invariant=True,
        )

    def create_kv_cache(
        self, shape: CacheShape, dtype: torch.dtype, scale: float, attention_type: AttentionType
    ) -> KeyValueCache:
        if dtype not in KERNEL_DTYPES or select_instruction_set() is None:
            return super().create_kv_cache(shape, dtype, scale, attention_type)
        # The two types differ greatly in size, so a shared pool would grow every buffer to the larger one.
        return CpuKeyValueCache(shape, dtype, scale, self._idle_buffers[attention_type])

    def compute_encoder_attention(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float
    ) -> Tensor:
        if queries.dtype != torch.bfloat16:
            return super().compute_encoder_attention(queries, keys, values, mask, scale)
        # In bf16, two matrix multiplications are faster than the fused kernel.
        _, head_count, source_length, _ = queries.shape
        outputs = [
            compute_attention_weights(queries[:, heads] @ keys[:, heads].mT, mask, scale) @ values[:, heads]
            for heads in split_range(head_count, _MAX_ATTENTION_SCORE_COUNT // source_length**2)
        ]
        return torch.cat(outputs, 1)

    def plan_encoder_batches(self, input_count: int, padded_length: int) -> list[slice]:
        """Encode each input separately, which needs no padding and makes rounding independent of the batch."""
        return split_range(input_count, 1)

    def plan_scoring_batches(self, input_count: int, beam_count: int) -> list[slice]:
        return split_range(input_count, _MAX_SCORED_BEAM_COUNT // beam_count)

    def run_jobs(self, function: Callable[[Job, Event], Result], jobs: Sequence[Job]) -> list[Result]:
        if min(get_worker_count(), len(jobs)) < 2:
            return super().run_jobs(function, jobs)
        return run_in_workers(function, jobs)

    def use_thread_count(self, thread_count: int) -> AbstractContextManager[None]:
        return use_thread_count(thread_count)

    def close(self) -> None:
        self._idle_buffers.clear()
        with self._int8_lock:
            self._int8_linears = {}
            self._int8_source_state = None

    def _round_batch_count(self, min_batch_count: int, total_beam_count: int) -> int:
        if total_beam_count < _MIN_PARALLEL_BEAM_COUNT:
            return min_batch_count
        return min_batch_count + -min_batch_count % get_worker_count()

    def _get_int8_linears(
        self, model: SummarizerModel, collect_groups: GroupCollector, groups: Mapping[str, LinearGroup]
    ) -> dict[str, Int8Linear]:
        """Return the int8 layers, which are loaded or quantized only if their parameters have changed."""
        parameters = collect_parameters(groups)
        with self._int8_lock:
            signature = compute_change_signature(parameters)
            source_state = (signature, [parameter.data_ptr() for parameter in parameters])
            if source_state != self._int8_source_state:
                self._int8_linears = {}  # frees the stale layers before the new ones are allocated
                self._int8_source_state = None
                weights = load_cached_weights(model, collect_groups, signature)
                weights = weights or dict(quantize_backbone(model.backbone, groups))
                self._int8_linears = {name: create_int8_linear(group, weights[name]) for name, group in groups.items()}
                self._int8_source_state = source_state
            return self._int8_linears
