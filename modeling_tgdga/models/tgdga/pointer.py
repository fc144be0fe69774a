"""The topic-guided pointer with coverage."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..layers.copy_distribution import PointerOutput
from .configuration_tgdga import TGDGAConfig
from .graph import build_membership_mask, compute_masked_mean


class PointerSource(NamedTuple):
    """The pointer's inputs that are constant across decoding steps."""

    keys: Tensor  # [batch, source, width]
    topic: Tensor  # [batch, width]
    mask: Tensor  # [batch, source]


class TGDGAPointerEncoder(nn.Module):
    """Computes the keys `W_h h_i` and the topic vector `t`: the mean key of the topic words, or zero without any."""

    def __init__(self, config: TGDGAConfig) -> None:
        super().__init__()
        hidden_size = config.get_text_config().hidden_size
        self.norm = nn.LayerNorm(hidden_size)
        self.key = nn.Linear(hidden_size, config.pointer_size, bias=False)

    def forward(self, hidden_states: Tensor, topic_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Map `[batch, source, hidden]` and `[batch, source]` to `[batch, source, width]` and `[batch, width]`."""
        keys = self.key(self.norm(hidden_states))
        topic_mask = build_membership_mask(topic_ids)
        topic_word_keys = compute_masked_mean(topic_mask, keys)
        return keys, compute_masked_mean(topic_mask.any(-1)[:, None], topic_word_keys)[:, 0]


class TGDGAPointer(nn.Module):
    """`e_i = v . tanh(W_h h_i + W_s s + w_c cov_i + W_t t + b) + u z_i` and `p_gen = sigmoid(w . [c; s; y; t] + b)`.

    `z_i`, the backbone's logit for source token `i`, is not in the paper. With it, an untrained pointer already prefers
    the tokens that the backbone would generate, so the gate does not saturate before the attention is trained. With
    the recurrent backbone, `z_i` instead indicates whether token `i` continues the last generated token.
    """

    def __init__(self, config: TGDGAConfig) -> None:
        super().__init__()
        hidden_size = config.get_text_config().hidden_size
        width = config.pointer_size
        self.topic_in_gate = config.topic_in_gate
        self.query = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, width))
        self.topic_query = nn.Linear(width, width, bias=False) if config.topic_in_attention else None
        self.coverage_vector = nn.Parameter(torch.empty(width))
        self.score_vector = nn.Parameter(torch.empty(width))
        self.logit_weight = nn.Parameter(torch.empty(1))
        self.gate_input = nn.Linear(hidden_size, width, bias=False)
        self.gate = nn.Linear((3 + config.topic_in_gate) * width, 1, bias=False)
        self.gate_bias = nn.Parameter(torch.empty(1))
        # `V [s; c]`, which gives the output head the source context if the decoder has no cross-attention.
        self.output = None if config.backbone_adapter.has_cross_attention else nn.Linear(2 * hidden_size, hidden_size)

    def forward(
        self,
        hidden_states: Tensor,
        embeddings: Tensor,
        source_logits: Tensor,
        source: PointerSource,
        coverage: Tensor | None,
    ) -> PointerOutput:
        """Attend over the source, sequentially in the target positions.

        Args:
            hidden_states: `[batch, target, hidden]`, the decoder's output `s`.
            embeddings: `[batch, target, hidden]`, the decoder's input `y`.
            source_logits: `[batch, target, source]`, the logits `z`.
            source: the keys, the topic vector and the mask.
            coverage: `[batch, source]`, the attention summed over the preceding positions, if any.

        Returns:
            The attention, the gate, the updated coverage and the overlap.
        """
        keys = source.keys
        queries = self.query(hidden_states)
        guided_queries = queries if self.topic_query is None else queries + self.topic_query(source.topic)[:, None]
        priors = self.logit_weight * source_logits.float()
        priors = priors.masked_fill(~source.mask[:, None], torch.finfo(torch.float32).min)
        if coverage is None:
            coverage = torch.zeros_like(priors[:, 0])
        # `tanh(x) = 2 sigmoid(2x) - 1`. The sigmoid is several times faster on a CPU, and the softmax cancels `- 1`.
        coverage_vector = 2 * self.coverage_vector.to(keys.dtype)
        score_vector = 2 * self.score_vector.to(keys.dtype)
        step_attentions = []
        step_overlaps = []
        for query, prior in zip((2 * guided_queries).unbind(1), priors.unbind(1), strict=True):
            features = torch.add(query[:, None], keys, alpha=2)
            features = features.addcmul_(coverage[..., None].to(features.dtype), coverage_vector).sigmoid_()
            step_attention = (features @ score_vector + prior).softmax(-1)
            step_attentions.append(step_attention)
            step_overlaps.append(torch.minimum(step_attention, coverage).sum(-1))
            coverage = coverage + step_attention
        attention = torch.stack(step_attentions, 1)

        gate_features = [attention.to(keys.dtype) @ keys, queries, self.gate_input(embeddings)]
        if self.topic_in_gate:
            gate_features.append(source.topic[:, None].expand_as(queries))
        gate = self.gate(torch.cat(gate_features, -1)) + self.gate_bias
        return PointerOutput(attention, gate, coverage, torch.stack(step_overlaps, 1))
