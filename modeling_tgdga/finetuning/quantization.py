"""Run the frozen linear layers of a LoRA model in int8 on a CPU, in the forward and the backward pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from ..decoding.backends.base import LinearGroup
from ..decoding.backends.cpu.int8_linear import (
    Int8Linear,
    QuantizedLinearWeights,
    quantize_linear,
    select_instruction_set,
)
from ..decoding.backends.cpu.kernels.instruction_sets import InstructionSet
from ..decoding.backends.cpu.quantization import create_int8_linear, quantize_backbone
from ..errors import InputError
from ..models.modeling_utils import SummarizerModel


class _QuantizedLayer:
    """The int8 forms of a frozen layer's weight. Its transpose is quantized only if a backward pass reaches it."""

    def __init__(self, linear: nn.Linear, weights: QuantizedLinearWeights) -> None:
        self._linear = linear
        self.compute_outputs = create_int8_linear(LinearGroup((linear,)), weights)

    @cached_property
    def compute_input_gradients(self) -> Int8Linear:
        weight = self._linear.weight.T.clone(memory_format=torch.contiguous_format)
        standardized_sample = torch.tensor([[1.0], [-1.0]]).expand(-1, weight.shape[1])
        weights = quantize_linear(weight, weight.new_zeros(len(weight)), standardized_sample)
        return Int8Linear(weights, (len(weight), weight.shape[1]), cast(InstructionSet, select_instruction_set()))


class _QuantizedLinearFunction(torch.autograd.Function):
    """Treats rounding as the identity in the backward pass."""

    @staticmethod
    def forward(context: Any, layer: _QuantizedLayer, inputs: Tensor) -> Tensor:
        context.layer = layer
        return _apply_to_rows(layer.compute_outputs, inputs)

    @staticmethod
    def backward(context: Any, output_gradients: Tensor) -> tuple[None, Tensor]:
        return None, _apply_to_rows(context.layer.compute_input_gradients, output_gradients)


@contextmanager
def quantize_frozen_layers(model: SummarizerModel) -> Iterator[None]:
    """Within the block, compute each frozen linear layer of the backbone in int8. Its fp32 weights are not modified.

    Args:
        model: an fp32 model on the CPU, after `add_lora`.

    Raises:
        InputError: if the model has another device or dtype, or the CPU has no int8 kernel.
    """
    if (model.device.type, model.backbone.dtype) != ("cpu", torch.float32) or select_instruction_set() is None:
        raise InputError(
            f"`lora.quantize` requires fp32 training on a CPU with an int8 kernel, got {model.backbone.dtype} on "
            f"{model.device}. Remove that option, or those that select the device and the precision."
        )
    linears = {
        name: module
        for name, module in model.backbone.named_modules()
        if isinstance(module, nn.Linear) and not module.weight.requires_grad
    }
    groups = {name: LinearGroup((linear,)) for name, linear in linears.items()}
    for name, weights in quantize_backbone(model.backbone.eval(), groups):
        vars(linears[name])["forward"] = partial(
            _QuantizedLinearFunction.apply, _QuantizedLayer(linears[name], weights)
        )
    try:
        yield
    finally:
        for linear in linears.values():
            del vars(linear)["forward"]


def _apply_to_rows(function: Int8Linear, tensor: Tensor) -> Tensor:
    return function(tensor.flatten(0, -2)).unflatten(0, tensor.shape[:-1])
