"""The pointer-generator mixture of a vocabulary distribution and a copy distribution."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

_PROBABILITY_FLOOR = 1e-15


class PointerOutput(NamedTuple):
    """The output of a pointer for a span of target positions.

    Attributes:
        attention: `[batch, target, source]`, the copy attention `a`.
        gate: `[batch, target, 1]`, the logit of `p_gen`.
        coverage: `[batch, source]`, the attention summed up to and including the last position.
        overlap: `[batch, target]`, `sum_i min(a_i, cov_i)`, if the model has a coverage loss.
    """

    attention: Tensor
    gate: Tensor
    coverage: Tensor
    overlap: Tensor | None = None

    @property
    def copy_probability(self) -> Tensor:
        """`1 - p_gen`, as `[batch, target]`."""
        return (-self.gate[..., 0].float()).sigmoid()


def compute_continuation_mask(source_ids: Tensor, decoder_input_ids: Tensor) -> Tensor:
    """Mark the source tokens whose predecessor equals the decoder's input, so that copying them continues a span.

    Args:
        source_ids: `[batch, source]`.
        decoder_input_ids: `[batch, target]`.

    Returns:
        A boolean `[batch, target, source]` tensor.
    """
    return nn.functional.pad(source_ids[:, None, :-1] == decoder_input_ids[..., None], (1, 0))


def mix_copy_distribution(vocabulary_log_probs: Tensor, attention: Tensor, gate: Tensor, source_ids: Tensor) -> Tensor:
    """Compute `log(p_gen P_vocab(w) + (1 - p_gen) sum of a_i over x_i = w)` (See et al. 2017).

    Only the source tokens leave log space, because a pass over the full vocabulary dominates the cost.

    Args:
        vocabulary_log_probs: `[batch, target, vocab]`, `log P_vocab` in fp32. Overwritten if gradients are disabled.
        attention: `[batch, target, source]` in fp32, normalized over `source`.
        gate: `[batch, target, 1]`, the logit of `p_gen`.
        source_ids: `[batch, source]`, the token `x_i` of each attention weight.

    Returns:
        `[batch, target, vocab]` log-probabilities in fp32.
    """
    gate = gate.float()
    token_ids = source_ids[:, None].expand_as(attention)
    sorted_ids, sort_indices = source_ids.sort(stable=True)
    first_indices = sort_indices.gather(1, torch.searchsorted(sorted_ids, source_ids.contiguous()))
    first_indices = first_indices[:, None].expand_as(attention)
    copy_probs = torch.zeros_like(attention).scatter_add_(-1, first_indices, attention).gather(-1, first_indices)
    vocabulary_probs = vocabulary_log_probs.gather(-1, token_ids).exp()
    mixed_log_probs = (vocabulary_probs * gate.sigmoid() + copy_probs * (-gate).sigmoid() + _PROBABILITY_FLOOR).log()
    log_p_gen = nn.functional.logsigmoid(gate)
    if not torch.is_grad_enabled():
        return vocabulary_log_probs.add_(log_p_gen).scatter_(-1, token_ids, mixed_log_probs)
    # All occurrences of a token scatter the same value, so only the first may receive the gradient.
    is_first = first_indices == torch.arange(token_ids.shape[-1], device=token_ids.device)
    mixed_log_probs = mixed_log_probs.where(is_first, mixed_log_probs.detach())
    return (vocabulary_log_probs + log_p_gen).scatter_(-1, token_ids, mixed_log_probs)
