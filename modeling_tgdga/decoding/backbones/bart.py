"""BART, which has learned positions and a layer norm after each sublayer."""

from functools import partial

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.models.bart.modeling_bart import BartDecoderLayer, BartEncoderLayer

from ...models.modeling_utils import SummarizerModel
from ..backends.base import Backend, LinearGroup
from .base import InferenceBackbone, LayerModules, StackName, SublayerModules


class InferenceBart(InferenceBackbone):
    """The `InferenceBackbone` for `BartForConditionalGeneration`."""

    has_scaled_attention = True

    def __init__(self, model: SummarizerModel, backend: Backend, quantize: bool) -> None:
        super().__init__(model, backend, quantize)
        bias = model.backbone.final_logits_bias
        self.final_logits_bias = bias if bias.any() else None

    @staticmethod
    def describe_layers(stack: PreTrainedModel) -> list[LayerModules]:
        return [_describe_layer(layer) for layer in stack.layers]

    def get_head_shape(self, stack_name: StackName) -> tuple[int, int]:
        head_count = getattr(self.config, f"{stack_name}_attention_heads")
        return head_count, self.config.d_model // head_count

    def prepare_input(self, stack_name: StackName, embeddings: Tensor, positions: Tensor) -> Tensor:
        stack = self.stacks[stack_name]
        (position_embeddings,) = stack.embed_positions(positions, position_ids=positions)
        return _apply_layer_norm(stack.layernorm_embedding, embeddings + position_embeddings)


def _describe_layer(layer: BartEncoderLayer | BartDecoderLayer) -> LayerModules:
    attention = layer.self_attn
    parts: list[tuple[tuple[nn.Module, ...], nn.Module, nn.LayerNorm]] = [
        ((attention.q_proj, attention.k_proj, attention.v_proj), attention.out_proj, layer.self_attn_layer_norm)
    ]
    source_projections: tuple[nn.Module, ...] = ()
    if hasattr(layer, "encoder_attn"):
        attention = layer.encoder_attn
        parts.append(((attention.q_proj,), attention.out_proj, layer.encoder_attn_layer_norm))
        source_projections = (attention.k_proj, attention.v_proj)
    parts.append(((layer.fc1,), layer.fc2, layer.final_layer_norm))
    sublayers = [
        SublayerModules(LinearGroup(input_linears), LinearGroup((output_linear,)), partial(_apply_layer_norm, norm))
        for input_linears, output_linear, norm in parts
    ]
    return LayerModules(sublayers, layer.activation_fn, source_projections)


def _apply_layer_norm(layer_norm: nn.LayerNorm, hidden_states: Tensor) -> Tensor:
    """Apply `layer_norm` in the dtype of `hidden_states`."""
    weight: Tensor = layer_norm.weight
    bias: Tensor = layer_norm.bias
    if weight.dtype != hidden_states.dtype:
        weight = weight.to(hidden_states.dtype)
        bias = bias.to(hidden_states.dtype)
    return torch.layer_norm(hidden_states, weight.shape, weight, bias, layer_norm.eps)
