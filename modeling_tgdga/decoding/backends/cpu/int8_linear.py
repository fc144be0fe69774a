"""Int8 linear layers. Each group of an input row has its own scale, so no row depends on its batch."""

import logging
from functools import cache, reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .kernels import layout
from .kernels.instruction_sets import InstructionSet, get_host_instruction_sets
from .kernels.layout import COLUMN_COUNT_MULTIPLE, GROUP_SIZE, PANEL_COLUMN_COUNT, TILE_ROW_COUNT
from .kernels.matmul import compile_matmul
from .kernels.row_quantization import compile_row_quantization

logger = logging.getLogger(__name__)

_MIN_RELATIVE_DEVIATION = 0.5  # of the median channel's, since the sample may lack a channel's large values
_MIN_ROWS_PER_THREAD = 4
_MIN_PRODUCTS_PER_THREAD = 2**17


class QuantizedLinearWeights(NamedTuple):
    """`y = hadamard(x * gain + shift) @ weight.T * scale + bias`, with both axes of `weight` padded."""

    weight: Tensor  # in the format of `layout`
    scale: Tensor  # [columns]
    bias: Tensor  # [columns]
    gain: Tensor  # [inputs]
    shift: Tensor  # [inputs]


def quantize_linear(weight: Tensor, bias: Tensor, sample_inputs: Tensor) -> QuantizedLinearWeights:
    """Quantize a linear layer, whose input may have outliers.

    Each input channel is centered, and part of its range moves into the weights (SmoothQuant, Xiao et al. 2023). A
    Hadamard transform then spreads the outliers that vary between tokens over their group (QuaRot, Ashkboos et al.
    2024).

    Args:
        weight: `[out_features, in_features]`, in fp32. It is overwritten, since temporary copies fragment the heap.
        bias: `[out_features]`, in fp32.
        sample_inputs: `[rows, in_features]`, calibration inputs of the layer.

    Returns:
        The integer weights with their scales.
    """
    input_mean = sample_inputs.mean(0)
    bias = bias + weight @ input_mean
    deviations = (sample_inputs - input_mean).square().mean(0).sqrt()
    deviations = deviations.clamp(min=_MIN_RELATIVE_DEVIATION * float(deviations.median()) + 1e-6)
    column_norms = weight.square().sum(0).sqrt().clamp(min=1e-12)
    weight, input_mean = (_pad_last_axis(tensor, GROUP_SIZE) for tensor in (weight, input_mean))
    gain = _pad_last_axis((column_norms / deviations).sqrt(), GROUP_SIZE, 1.0).view(-1, GROUP_SIZE)
    # Groups of activations have separate scales, so the weights of all groups can be made equally large at no cost.
    group_norms = (_pad_last_axis(column_norms, GROUP_SIZE).view_as(gain) / gain).norm(dim=1, keepdim=True)
    # Without random signs, the transform would concentrate an offset that all channels share.
    signs = 2 * torch.randint(2, (GROUP_SIZE,), generator=torch.Generator().manual_seed(0)) - 1
    gain = (gain * group_norms * signs).flatten()

    rotated = (weight.div_(gain).view(-1, GROUP_SIZE) @ _get_inverse_hadamard_matrix()).view_as(weight)
    squares = torch.square(rotated, out=weight).view(len(weight), -1, GROUP_SIZE // 4, 4)
    max_norms = squares.sum(2).view(len(weight), -1, 2).sum(2).amax(1).sqrt()
    scale = torch.maximum(max_norms / layout.MAX_WEIGHT_NORM, squares.flatten(1).amax(1).sqrt() / layout.MAX_WEIGHT)
    scale.clamp_(min=1e-20)
    integers = rotated.div_(scale[:, None]).round_().add_(layout.WEIGHT_ZERO_POINT).to(torch.uint8)
    words = _pad_last_axis(integers.view(torch.int32).T, COLUMN_COUNT_MULTIPLE)  # [inputs / 4, columns]
    panels = words.unflatten(1, (-1, PANEL_COLUMN_COUNT)).transpose(0, 1).flatten().view(torch.uint8)
    scale, bias = (_pad_last_axis(vector, COLUMN_COUNT_MULTIPLE) for vector in (scale, bias))
    return QuantizedLinearWeights(panels, scale, bias, gain, -input_mean * gain)


class Int8Linear:
    """Maps fp32 `[rows, in_features]` to fp32 `[rows, out_features]`. It reads `weights` in place.

    Args:
        weights: the quantized layer.
        shape: `(out_features, in_features)`, without padding.
        instruction_set: one that the host supports.
        rms_epsilon: if set, rows are first divided by their root mean square, with this added to its square.
        is_gated: rows have `2 * in_features` values, and are first replaced by `gelu(first_half) * second_half`.
    """

    def __init__(
        self,
        weights: QuantizedLinearWeights,
        shape: tuple[int, int],
        instruction_set: InstructionSet,
        rms_epsilon: float | None = None,
        is_gated: bool = False,
    ) -> None:
        self.weights = weights
        self.out_features, self.in_features = shape
        self._row_length = self.in_features * (2 if is_gated else 1)
        self._column_count = len(weights.scale)
        self._input_count = len(weights.gain)
        self._shift = torch.cat([weights.shift, weights.shift.new_tensor([1 / self.in_features, rms_epsilon or 0.0])])
        self._quantize_rows = compile_row_quantization(rms_epsilon is not None, is_gated)
        self._multiply_rows = compile_matmul(instruction_set)
        self._quantization_arguments = (weights.gain.data_ptr(), self._shift.data_ptr(), self._input_count)
        self._weight_addresses = (weights.weight.data_ptr(), weights.scale.data_ptr(), weights.bias.data_ptr())

    def __call__(self, rows: Tensor) -> Tensor:
        row_count, row_length = rows.shape
        if row_length != self._row_length or rows.dtype is not torch.float32:
            raise ValueError(f"rows must be fp32 with {self._row_length} columns, got {rows.dtype} with {row_length}.")
        input_count = self._input_count
        column_count = self._column_count
        if input_count != self.in_features:
            rows = _pad_last_axis(rows.unflatten(1, (-1, self.in_features)), GROUP_SIZE)
        rows = rows.contiguous()
        records = rows.new_empty((row_count + TILE_ROW_COUNT) * (input_count // GROUP_SIZE) * layout.RECORD_SIZE // 4)
        output = rows.new_empty(row_count, column_count)
        if row_count:
            address = records.data_ptr()
            self._quantize_rows(
                row_count, _MIN_ROWS_PER_THREAD, rows.data_ptr(), address, *self._quantization_arguments
            )
            self._multiply_rows(
                column_count // COLUMN_COUNT_MULTIPLE,
                1 + _MIN_PRODUCTS_PER_THREAD // (row_count * input_count * COLUMN_COUNT_MULTIPLE),
                *(address, *self._weight_addresses, output.data_ptr(), row_count, input_count, column_count),
            )
        return output if column_count == self.out_features else output[:, : self.out_features].contiguous()


@cache
def select_instruction_set() -> InstructionSet | None:
    """Return the fastest instruction set of the host whose kernel passes a self-test, or `None` if there is none."""
    with torch.device("cpu"):
        rows = (
            torch.rand(2 * TILE_ROW_COUNT + 1, 2 * GROUP_SIZE, generator=torch.Generator().manual_seed(0)).float() - 0.5
        )
        weights = quantize_linear(rows.clone(), rows[:, 0], rows)
        for instruction_set in get_host_instruction_sets():
            output = Int8Linear(weights, (len(rows), 2 * GROUP_SIZE), instruction_set)(rows)
            if torch.allclose(output, rows @ rows.T + rows[:, 0], atol=0.1):
                return instruction_set
            logger.warning("The int8 kernel for %s is disabled: its results are wrong.", type(instruction_set).__name__)
    return None


def _pad_last_axis(tensor: Tensor, multiple: int, value: float = 0) -> Tensor:
    padding = -tensor.shape[-1] % multiple
    return nn.functional.pad(tensor, (0, padding), value=value) if padding else tensor


@cache
def _get_inverse_hadamard_matrix() -> Tensor:
    return reduce(torch.kron, [torch.tensor([[0.5, 0.5], [0.5, -0.5]])] * (GROUP_SIZE.bit_length() - 1))
