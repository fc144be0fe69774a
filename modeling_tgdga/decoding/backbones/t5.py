"""T5, which has relative position biases, unscaled attention and an RMS norm before each sublayer."""

from functools import cached_property, partial

from torch import Tensor, nn
from transformers.models.t5.modeling_t5 import T5Block, T5Stack

from ..backends.base import LinearGroup, apply_gated_activation
from .base import InferenceBackbone, LayerModules, StackName, SublayerModules


class InferenceT5(InferenceBackbone):
    """The `InferenceBackbone` for `T5ForConditionalGeneration`, with or without gated feed-forward blocks."""

    has_scaled_attention = False

    @staticmethod
    def describe_layers(stack: T5Stack) -> list[LayerModules]:
        return [_describe_layer(block, stack.config.dense_act_fn) for block in stack.block]

    def get_head_shape(self, stack_name: StackName) -> tuple[int, int]:
        return self.config.num_heads, self.config.d_kv

    def finish_output(self, stack_name: StackName, hidden_states: Tensor) -> Tensor:
        return self.stacks[stack_name].final_layer_norm(hidden_states)

    def add_encoder_position_bias(self, mask: Tensor) -> Tensor:
        length = mask.shape[-1]
        return mask + self._compute_biases("encoder", length - 1, length - 1).unfold(1, length, 1).flip(1)

    def add_decoder_position_bias(self, mask: Tensor, distances: Tensor) -> Tensor:
        biases = self._decoder_biases
        return (mask + biases[:, distances.clamp(0, biases.shape[1] - 1)].transpose(0, 1)).contiguous()

    @cached_property
    def _decoder_biases(self) -> Tensor:
        """`[heads, distances]`. All greater distances have the last bias."""
        return self._compute_biases("decoder", self.config.relative_attention_max_distance, 0).flip(1)

    def _compute_biases(self, stack_name: StackName, preceding_count: int, following_count: int) -> Tensor:
        """Return the `[heads, keys]` biases of one query for the keys that precede it, itself and those that follow."""
        attention = self.stacks[stack_name].block[0].layer[0].SelfAttention
        biases = attention.compute_bias(1, preceding_count + 1 + following_count, past_seen_tokens=preceding_count)
        return biases[0, :, 0].contiguous()


def _describe_layer(layer: T5Block, activation_name: str) -> LayerModules:
    blocks = layer.layer
    attention = blocks[0].SelfAttention
    parts: list[tuple[tuple[nn.Module, ...], LinearGroup]] = [
        ((attention.q, attention.k, attention.v), LinearGroup((attention.o,)))
    ]
    source_projections: tuple[nn.Module, ...] = ()
    if hasattr(blocks[1], "EncDecAttention"):
        attention = blocks[1].EncDecAttention
        parts.append(((attention.q,), LinearGroup((attention.o,))))
        source_projections = (attention.k, attention.v)
    dense = blocks[-1].DenseReluDense
    if hasattr(dense, "wi"):
        activation = dense.act
        parts.append(((dense.wi,), LinearGroup((dense.wo,))))
    else:
        is_fused = activation_name == "gelu_new"
        activation = nn.Identity().forward if is_fused else partial(apply_gated_activation, dense.act)
        parts.append(((dense.wi_0, dense.wi_1), LinearGroup((dense.wo,), gated_gelu=dense.act if is_fused else None)))
    sublayers = [
        SublayerModules(LinearGroup(input_linears, rms_norm=block.layer_norm), output_group)
        for block, (input_linears, output_group) in zip(blocks, parts, strict=True)
    ]
    return LayerModules(sublayers, activation, source_projections)
