"""The interface between the device-independent search and a device."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import Literal, NamedTuple, Protocol, TypeVar

import torch
from torch import Tensor, nn

from ...models.modeling_utils import SummarizerModel
from .kv_cache import CacheShape, KeyValueCache

Job = TypeVar("Job")
Result = TypeVar("Result")
RowFunction = Callable[[Tensor], Tensor]  # maps `[rows, in_features]` to `[rows, out_features]`
AttentionType = Literal["self", "cross"]


class LinearGroup(NamedTuple):
    """Linear layers that read the same input, and are computed as one layer with concatenated outputs."""

    linears: tuple[nn.Module, ...]
    rms_norm: nn.Module | None = None  # a `T5LayerNorm` that is first applied to the input
    gated_gelu: nn.Module | None = None  # a tanh GELU with which `apply_gated_activation` is first applied to the input


GroupCollector = Callable[[nn.Module], Mapping[str, LinearGroup]]  # returns the groups of a backbone, by name


def apply_gated_activation(activation: RowFunction, rows: Tensor) -> Tensor:
    """Multiply the `activation` of the first half of each row with its second half."""
    gates, values = rows.chunk(2, 1)
    return activation(gates) * values


class LinearSet(NamedTuple):
    """The linear layers of a backbone, and the dtypes to use with them."""

    functions: Mapping[str, RowFunction]  # by the name of the `LinearGroup`
    hidden_dtype: torch.dtype
    encoder_attention_dtype: torch.dtype
    cache_dtype: torch.dtype
    is_row_invariant: bool = False  # whether a step may have any rows of each input, without effect on their rounding


class Backend(Protocol):
    """The kernels, memory and scheduling of one type of device. Methods may be called from several threads."""

    projection_token_count: int  # source tokens whose cross-attention keys and values are computed at once

    def supports_quantization(self, linears: Iterable[nn.Module] = ()) -> bool:
        """Return whether the device has int8 kernels, and they can replace all of `linears`."""

    def create_linears(self, model: SummarizerModel, collect_groups: GroupCollector, quantize: bool) -> LinearSet:
        """Return the groups for the current weights of `model.backbone`, in int8 if requested and supported."""

    def create_kv_cache(
        self, shape: CacheShape, dtype: torch.dtype, scale: float, attention_type: AttentionType
    ) -> KeyValueCache:
        """Return a zeroed cache, whose attention scores are multiplied by `scale`. The caller releases it."""

    def compute_encoder_attention(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float
    ) -> Tensor:
        """Attend over `[batch, heads, source, head_size]` tensors, with `mask` added to the scaled scores."""

    def plan_encoder_batches(self, input_count: int, padded_length: int) -> list[slice]:
        """Return the consecutive ranges of inputs to encode together."""

    def plan_search_batches(self, source_lengths: Sequence[int], beam_count: int, entry_size: int) -> list[list[int]]:
        """Return the indices of the inputs to search together, if a cached token takes `entry_size` bytes."""

    def plan_scoring_batches(self, input_count: int, beam_count: int) -> list[slice]:
        """Return the consecutive ranges of a search batch whose vocabulary scores are computed together."""

    def run_jobs(self, function: Callable[[Job, Event], Result], jobs: Sequence[Job]) -> list[Result]:
        """Return `function(job, cancellation)` for each job. A long job must stop once `cancellation` is set."""

    def use_thread_count(self, thread_count: int) -> AbstractContextManager[None]:
        """Return a context in which the calling thread's operators on this device use `thread_count` threads."""

    def close(self) -> None:
        """Free the weights and buffers that are kept between calls."""
