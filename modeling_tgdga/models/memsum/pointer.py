"""The decoder hops over the encoded tokens. The first updates the output head's input, and the last copies."""

import torch
from torch import Tensor, nn

from ..configuration_utils import ZERO_INIT_GAIN
from ..layers.copy_distribution import PointerOutput
from .configuration_memsum import MemSumConfig

_MASK_VALUE = torch.finfo(torch.float32).min


class MemSumPointerEncoder(nn.Module):
    """Projects the encoder's states once per hop. The values of a hop are the keys of the next."""

    def __init__(self, config: MemSumConfig) -> None:
        super().__init__()
        hidden_size = config.get_text_config().hidden_size
        self.width = config.pointer_size
        self.norm = nn.LayerNorm(hidden_size)
        self.projections = nn.Linear(hidden_size, max(config.decoder_hops, 2) * self.width, bias=False)

    def forward(self, hidden_states: Tensor) -> Tensor:
        """Map `[batch, source, hidden]` to `[batch, source, hops, width]`."""
        return self.projections(self.norm(hidden_states)).unflatten(-1, (-1, self.width))


class MemSumPointer(nn.Module):
    """The decoder of Mem2Seq (Madotto et al. 2018), with a soft sentinel, masking, scaling and coverage.

    The last hop adds three weighted cues to the score of each source token: the backbone's log-probability of that
    token, whether it continues the last generated token, and its coverage.
    """

    def __init__(self, config: MemSumConfig) -> None:
        super().__init__()
        hidden_size = config.get_text_config().hidden_size
        width = config.pointer_size
        self.hop_count = config.decoder_hops
        self.query = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, width))
        self.read_output = nn.Linear(width, hidden_size, bias=False)
        self.residual_gate = nn.Parameter(torch.empty(hidden_size))
        self.cue_weights = nn.Parameter(torch.empty(3))
        self.sentinel = nn.Linear(width, 1, bias=False)
        self.sentinel_bias = nn.Parameter(torch.empty(1))

    def run_hops(self, hidden_states: Tensor, keys: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Run the hops that precede the copy attention.

        Args:
            hidden_states: `[batch, target, hidden]`, the decoder's output.
            keys: `[batch, source, hops, width]`.
            mask: `[batch, source]`.

        Returns:
            `hidden_states` plus the gated output of the first hop, and the last hop's `[batch, target, width]` query.
        """
        queries = [self.query(hidden_states)]
        for hop_index in range(max(self.hop_count - 1, 1)):
            attention = _compute_scores(queries[-1], keys[:, :, hop_index], mask).softmax(-1)
            queries.append(queries[-1] + attention.to(keys.dtype) @ keys[:, :, hop_index + 1])
        update = ZERO_INIT_GAIN * self.residual_gate * self.read_output(queries[1] - queries[0])
        return hidden_states + update.to(hidden_states.dtype), queries[self.hop_count - 1]

    def compute_copy_attention(
        self,
        query: Tensor,
        keys: Tensor,
        mask: Tensor,
        source_log_probs: Tensor,
        continuation_mask: Tensor,
        coverage: Tensor | None,
    ) -> PointerOutput:
        """Run the last hop.

        Args:
            query: `[batch, target, width]`, from `run_hops`.
            keys: `[batch, source, hops, width]`.
            mask: `[batch, source]`.
            source_log_probs: `[batch, target, source]`, the backbone's log-probability of each source token.
            continuation_mask: `[batch, target, source]`, from `compute_continuation_mask`.
            coverage: `[batch, source]`, the attention summed over the preceding positions, if any.

        Returns:
            The attention, the sentinel's gate and the updated coverage.
        """
        log_prob_weight, continuation_weight, coverage_weight = ZERO_INIT_GAIN * self.cue_weights.float()
        cues = log_prob_weight * source_log_probs + continuation_weight * continuation_mask
        scores = _compute_scores(query, keys[:, :, self.hop_count - 1], mask, cues)
        # Coverage sums the attention before the coverage penalty, so that all positions are computed in parallel.
        unpenalized_attention = scores.softmax(-1)
        cumulative_attention = unpenalized_attention.cumsum(1)
        if coverage is not None:
            cumulative_attention = cumulative_attention + coverage[:, None]
        scores = scores - coverage_weight * (cumulative_attention - unpenalized_attention).clamp(0, 1) * mask[:, None]
        sentinel_score = self.sentinel(query) + ZERO_INIT_GAIN * self.sentinel_bias.float()
        gate = sentinel_score - scores.logsumexp(-1, keepdim=True)
        return PointerOutput(scores.softmax(-1), gate, cumulative_attention[:, -1])


def _compute_scores(query: Tensor, keys: Tensor, mask: Tensor, cues: Tensor | float = 0.0) -> Tensor:
    """Return masked, scaled dot-product scores as `[batch, target, source]` in fp32."""
    return ((query @ keys.mT).float() * keys.shape[-1] ** -0.5 + cues).masked_fill(~mask[:, None], _MASK_VALUE)
