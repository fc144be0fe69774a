"""Calibration and quantization of a backbone's linear layers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ....models.backbones.adapters import get_max_source_length
from ....utils.memory_maps import release_file_pages
from ..base import LinearGroup
from .int8_linear import Int8Linear, QuantizedLinearWeights, quantize_linear, select_instruction_set
from .kernels.instruction_sets import InstructionSet

_CALIBRATION_TOKEN_COUNT = 192
_FIRST_TEXT_TOKEN_ID = 4  # the lower ids are special tokens


def collect_parameters(groups: Mapping[str, LinearGroup]) -> list[Tensor]:
    """Return the parameters from which the int8 weights of `groups` are computed."""
    modules = (module for group in groups.values() for module in (*group.linears, group.rms_norm) if module is not None)
    return [parameter for module in modules for parameter in module.parameters(recurse=False)]


@torch.no_grad()
def quantize_backbone(
    backbone: PreTrainedModel, groups: Mapping[str, LinearGroup]
) -> Iterator[tuple[str, QuantizedLinearWeights]]:
    """Yield the name and the quantized weights of each of `groups`, one at a time to limit peak memory."""
    sample_inputs = _collect_calibration_inputs(
        backbone, [linear for group in groups.values() for linear in group.linears]
    )
    for name, group in groups.items():
        weights, biases = zip(*map(_get_fp32_parameters, group.linears), strict=True)
        quantized = quantize_linear(torch.cat(weights), torch.cat(biases), sample_inputs[group.linears[0]])
        for linear in group.linears:
            release_file_pages(linear.get_parameter("weight"))
        if group.rms_norm is not None:
            norm_weight = group.rms_norm.get_parameter("weight")
            quantized.gain[: len(norm_weight)] *= norm_weight
        yield name, quantized


def create_int8_linear(group: LinearGroup, weights: QuantizedLinearWeights) -> Int8Linear:
    """Return the layer that computes `group` from its `weights`. The host must have an instruction set."""
    shapes = [linear.get_parameter("weight").shape for linear in group.linears]
    rms_epsilon = None if group.rms_norm is None else cast(float, group.rms_norm.variance_epsilon)
    instruction_set = cast(InstructionSet, select_instruction_set())
    shape = (sum(shape[0] for shape in shapes), shapes[0][1])
    return Int8Linear(weights, shape, instruction_set, rms_epsilon, is_gated=group.gated_gelu is not None)


def _get_fp32_parameters(linear: nn.Module) -> tuple[Tensor, Tensor]:
    weight = linear.get_parameter("weight").float()
    return weight, weight.new_zeros(len(weight)) if linear.bias is None else linear.get_parameter("bias").float()


def _collect_calibration_inputs(backbone: PreTrainedModel, linears: Iterable[nn.Module]) -> dict[nn.Module, Tensor]:
    """Record the input of each layer while the backbone copies a seeded sequence of random tokens."""
    config = backbone.config
    token_count = min(_CALIBRATION_TOKEN_COUNT, get_max_source_length(config))
    exponents = torch.rand(token_count, generator=torch.Generator().manual_seed(0))
    # Token ids are frequency ranks, so log-uniform ids follow Zipf's law.
    input_ids = (_FIRST_TEXT_TOKEN_ID * (config.vocab_size / _FIRST_TEXT_TOKEN_ID) ** exponents).long()[None]
    if getattr(config, "bos_token_id", None) is not None:
        input_ids[0, 0] = config.bos_token_id
    input_ids[0, -1] = config.eos_token_id
    decoder_input_ids = backbone.prepare_decoder_input_ids_from_labels(input_ids[:, : token_count // 2])
    sample_inputs: dict[nn.Module, Tensor] = {}

    def store_input(linear: nn.Module, arguments: tuple[Tensor, ...], output: Tensor) -> None:
        sample_inputs[linear] = arguments[0][0].float()
        release_file_pages(linear.get_parameter("weight"))

    with ExitStack() as hooks:
        for linear in linears:
            hooks.enter_context(linear.register_forward_hook(store_input))
        backbone(input_ids=input_ids, decoder_input_ids=decoder_input_ids, use_cache=False)
    return sample_inputs
