"""What all inference backbones share: stacks of residual sublayers, computed with the kernels of a `Backend`."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Literal, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from ...models.modeling_utils import SummarizerModel
from ..backends.base import Backend, LinearGroup, RowFunction
from ..backends.kv_cache import CacheShape, create_additive_mask

StackName = Literal["encoder", "decoder"]

# Kernel libraries compile or select a kernel for each row count, so sources are padded to fewer distinct lengths.
_SOURCE_LENGTH_MULTIPLE = 8


class SublayerModules(NamedTuple):
    """An attention or feed-forward block, which computes `output_norm(x + output(core(input(x))))`."""

    input_group: LinearGroup
    output_group: LinearGroup
    output_norm: RowFunction | None = None


class LayerModules(NamedTuple):
    """The parts of an encoder or decoder layer."""

    sublayers: list[SublayerModules]  # self-attention, cross-attention in the decoder, and feed-forward
    activation: RowFunction  # the core of the feed-forward block
    source_projections: tuple[nn.Module, ...] = ()  # of the cross-attention keys and values


class InferenceBackbone:
    """The `backbone` argument of a model's `get_encoder` and `predict_log_probs`, and the decoder of a search.

    Hidden states are `[rows, hidden]`, with the rows of each input adjacent. A subclass describes one family's layers.

    Args:
        model: a model with a backbone of that family, whose embeddings and norms are shared.
        backend: provides the linear layers and the encoder's attention.
        quantize: use int8 linear layers if `backend` supports them.

    Attributes:
        has_scaled_attention: whether attention scores are divided by the square root of the head size.
    """

    has_scaled_attention: ClassVar[bool]

    def __init__(self, model: SummarizerModel, backend: Backend, quantize: bool) -> None:
        backbone = model.backbone
        self.config = backbone.config
        self.backend = backend
        self.stacks = {"encoder": backbone.get_encoder(), "decoder": backbone.get_decoder()}
        self.layers = {name: self.describe_layers(stack) for name, stack in self.stacks.items()}
        self.linears = backend.create_linears(model, self.get_linear_groups, quantize)

    @classmethod
    def get_linear_groups(cls, backbone: PreTrainedModel) -> dict[str, LinearGroup]:
        """Return all linear layers of `backbone`, with those that read the same input in one group."""
        stacks = {"encoder": backbone.get_encoder(), "decoder": backbone.get_decoder()}
        layers = {name: cls.describe_layers(stack) for name, stack in stacks.items()}
        # The largest groups come first, so that their temporary tensors are freed before memory use peaks.
        groups = {
            "logits": LinearGroup((backbone.get_output_embeddings(),)),
            "source": LinearGroup(tuple(linear for layer in layers["decoder"] for linear in layer.source_projections)),
        }
        for stack_name, stack_layers in layers.items():
            for layer_index, layer in enumerate(stack_layers):
                for index, sublayer in enumerate(layer.sublayers):
                    groups[f"{stack_name}.{layer_index}.{index}.input"] = sublayer.input_group
                    groups[f"{stack_name}.{layer_index}.{index}.output"] = sublayer.output_group
        return groups

    @staticmethod
    def describe_layers(stack: nn.Module) -> list[LayerModules]:
        """Return the parts of each layer of a Transformers encoder or decoder."""
        raise NotImplementedError

    def get_head_shape(self, stack_name: StackName) -> tuple[int, int]:
        """Return the head count and the head size."""
        raise NotImplementedError

    def prepare_input(self, stack_name: StackName, embeddings: Tensor, positions: Tensor) -> Tensor:
        """Convert `[rows, hidden]` token embeddings at `[rows]` positions to the input of the first layer."""
        return embeddings

    def finish_output(self, stack_name: StackName, hidden_states: Tensor) -> Tensor:
        """Convert the output of the last layer to that of the stack."""
        return hidden_states

    def add_encoder_position_bias(self, mask: Tensor) -> Tensor:
        """Add relative position biases to a `[batch, 1, 1, source]` mask."""
        return mask

    def add_decoder_position_bias(self, mask: Tensor, distances: Tensor) -> Tensor:
        """Add to a `[rows, 1, entries]` mask the biases for `[rows, entries]` query positions minus key positions."""
        return mask

    def get_encoder(self) -> Callable[..., BaseModelOutput]:
        return self.encode_source

    def get_output_embeddings(self) -> Callable[[Tensor], Tensor]:
        return self.compute_logits

    def get_attention_scale(self, stack_name: StackName) -> float:
        return self.get_head_shape(stack_name)[1] ** -0.5 if self.has_scaled_attention else 1.0

    def get_cache_shape(self, batch_size: int, entry_count: int) -> CacheShape:
        head_count, head_size = self.get_head_shape("decoder")
        return CacheShape(len(self.layers["decoder"]), batch_size, head_count, entry_count, head_size)

    def encode_source(
        self, attention_mask: Tensor, input_ids: Tensor | None = None, inputs_embeds: Tensor | None = None, **_: object
    ) -> BaseModelOutput:
        """Encode `[batch, source]` ids or their embeddings. The output flags of Transformers are ignored."""
        embeddings = self.stacks["encoder"].embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds
        batch_size, source_length = attention_mask.shape
        padding = -source_length % _SOURCE_LENGTH_MULTIPLE
        mask = create_additive_mask(nn.functional.pad(attention_mask.bool(), (0, padding))[:, None, None])
        mask = self.add_encoder_position_bias(mask)
        positions = torch.arange(source_length + padding, device=mask.device).clamp(max=source_length - 1)
        rows = nn.functional.pad(embeddings, (0, 0, 0, padding)).flatten(0, 1)
        # Unscaled scores are too large for the precision of bf16.
        dtype = self.linears.encoder_attention_dtype if self.has_scaled_attention else self.linears.hidden_dtype
        scale = self.get_attention_scale("encoder")

        def compute_attention(layer_index: int, projections: Tensor) -> Tensor:
            heads = projections.view(batch_size, len(positions), 3, *self.get_head_shape("encoder"))
            queries, keys, values = heads.permute(2, 0, 3, 1, 4).to(dtype, memory_format=torch.contiguous_format)
            head_outputs = self.backend.compute_encoder_attention(queries, keys, values, mask, scale)
            return head_outputs.transpose(1, 2).reshape(len(projections), -1).to(projections.dtype)

        hidden_states = self.run_stack("encoder", rows, positions.repeat(batch_size), compute_attention)
        return BaseModelOutput(last_hidden_state=hidden_states.unflatten(0, (batch_size, -1))[:, :source_length])

    def project_source(self, encoder_states: Tensor) -> Tensor:
        """Map `[tokens, hidden]` to the cross-attention keys and values, `[tokens, layers, 2, heads, head_size]`."""
        token_count = len(encoder_states)
        padding = -token_count % _SOURCE_LENGTH_MULTIPLE
        padded_states = nn.functional.pad(encoder_states.to(self.linears.hidden_dtype), (0, 0, 0, padding))
        projections = self.linears.functions["source"](padded_states)[:token_count]
        return projections.view(token_count, -1, 2, *self.get_head_shape("decoder"))

    def run_stack(
        self,
        stack_name: StackName,
        embeddings: Tensor,
        positions: Tensor,
        *attention_functions: Callable[[int, Tensor], Tensor],
    ) -> Tensor:
        """Run the encoder or the decoder.

        Args:
            stack_name: the stack to run.
            embeddings: `[rows, hidden]`.
            positions: `[rows]`, the position of each token in its sequence.
            *attention_functions: self-attention, and for the decoder cross-attention. Each takes a layer index and the
                concatenated projections of the rows, and returns `[rows, heads * head_size]`.

        Returns:
            `[rows, hidden]`, in the dtype of `embeddings`.
        """
        functions = self.linears.functions
        hidden_states = self.prepare_input(stack_name, embeddings.to(self.linears.hidden_dtype), positions)
        for layer_index, layer in enumerate(self.layers[stack_name]):
            cores: list[RowFunction] = [
                *(partial(function, layer_index) for function in attention_functions),
                layer.activation,
            ]
            for index, (sublayer, core) in enumerate(zip(layer.sublayers, cores, strict=True)):
                prefix = f"{stack_name}.{layer_index}.{index}"
                update = functions[f"{prefix}.output"](core(functions[f"{prefix}.input"](hidden_states)))
                # In an fp16 T5, the feed-forward block's fp32 output promotes the hidden states.
                hidden_states = update.add_(hidden_states) if update.dtype is torch.float32 else update + hidden_states
                if sublayer.output_norm is not None:
                    hidden_states = sublayer.output_norm(hidden_states)
        return self.finish_output(stack_name, hidden_states).to(embeddings.dtype)

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        """Apply the output projection: `[batch, target, hidden]` to `[batch, target, vocab]`."""
        rows = hidden_states.flatten(0, 1).to(self.linears.hidden_dtype)
        return self.linears.functions["logits"](rows).unflatten(0, hidden_states.shape[:2])
