"""The three hop types of the memory.

Each takes the controller's `[batch, width]` current and initial states, `[slots, width]` keys and values, and a
`[slots]` prior that is added to the attention scores. It returns the `[slots]` attention and the next state.
"""

import torch
from torch import Tensor, nn

from .lexicon import compute_segment_sum
from .slots import Slots

_EPISODE_LENGTH = 16  # The attention GRU runs over this many slots. The gates of all others are near zero.


class PlainHop(nn.Module):
    """`p = softmax(q . m)`, `o = sum of p_i c_i`, `q' = q + o` (Sukhbaatar et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(
        self, state: Tensor, initial_state: Tensor, keys: Tensor, values: Tensor, prior: Tensor, slots: Slots
    ) -> tuple[Tensor, Tensor]:
        scores = (state[slots.slot_row] * keys).sum(-1) * keys.shape[-1] ** -0.5
        attention = slots.compute_row_softmax(scores + prior)
        return attention, self.update_state(state, compute_segment_sum(attention[:, None] * values, slots.slot_row))

    def update_state(self, state: Tensor, memory_output: Tensor) -> Tensor:
        """Compute `q'` from `q` and `o`."""
        return state + memory_output


class GatedHop(PlainHop):
    """`T = sigmoid(W q + b)`, `q' = T o + (1 - T) q` (Liu and Perez 2017)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.gate = nn.Linear(width, width)

    def update_state(self, state: Tensor, memory_output: Tensor) -> Tensor:
        return state.lerp(memory_output, self.gate(state).sigmoid())


class DynamicHop(nn.Module):
    """Gates from `[f*q; f*m; |f-q|; |f-m|]` drive a GRU to `c`; then `m' = ReLU(W [m; c; q])` (Xiong et al. 2016)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(4 * width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))
        self.fact = nn.Linear(width, 2 * width)
        self.context = nn.Linear(width, 2 * width, bias=False)
        self.update = nn.Linear(3 * width, width)

    def forward(
        self, state: Tensor, initial_state: Tensor, keys: Tensor, values: Tensor, prior: Tensor, slots: Slots
    ) -> tuple[Tensor, Tensor]:
        question = initial_state[slots.slot_row]
        memory = state[slots.slot_row]
        features = torch.cat([keys * question, keys * memory, (keys - question).abs(), (keys - memory).abs()], -1)
        attention = slots.compute_row_softmax(self.score(features)[:, 0] + prior)

        gates = slots.pad_rows(attention)
        episode_indices = gates.argsort(dim=-1, descending=True, stable=True)[:, :_EPISODE_LENGTH].sort().values
        facts = self.fact(slots.pad_rows(values).take_along_dim(episode_indices[..., None], 1))
        gates = nn.functional.normalize(gates.gather(1, episode_indices), p=1)
        context = torch.zeros_like(state)
        for fact, gate in zip(facts.unbind(1), gates.unbind(1), strict=True):
            fact_reset, fact_candidate = fact.chunk(2, -1)
            context_reset, context_candidate = self.context(context).chunk(2, -1)
            candidate = (fact_candidate + (fact_reset + context_reset).sigmoid() * context_candidate).tanh()
            context = context.lerp(candidate, gate[:, None])
        return attention, self.update(torch.cat([state, context, initial_state], -1)).relu()


HOP_CLASSES = {"plain": PlainHop, "gated": GatedHop, "dynamic": DynamicHop}
