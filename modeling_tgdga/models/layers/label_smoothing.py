"""Train the auxiliary loss under an unmodified `Trainer` with label smoothing.

With `label_smoothing_factor`, the Trainer removes `labels` from the inputs and computes its loss from the logits alone,
so layers that only the auxiliary loss reaches would stop learning. This module attaches the auxiliary loss to the
logits' gradient. That is valid only for a cross-entropy, smoothed or not. For any other loss, pass `reference_ids` to
the model and add its `auxiliary_loss` output explicitly, as `tgdga train` does.
"""

from typing import Any

import torch
from torch import Tensor


class _AttachAuxiliaryLoss(torch.autograd.Function):
    """The identity on the log-probabilities, whose backward pass also gives the auxiliary loss a gradient."""

    @staticmethod
    def forward(ctx: Any, log_probs: Tensor, auxiliary_loss: Tensor) -> Tensor:
        ctx.save_for_backward(log_probs)
        return log_probs.view_as(log_probs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        # A smoothed cross-entropy of weight w has the gradient w (p - q), where q is equal for all tokens but the
        # label. So w is the slope between any two other tokens. At most one of three pairs contains the label, and the
        # median discards that pair.
        top_log_probs, top_ids = ctx.saved_tensors[0].topk(6)
        top_gradients = gradient.gather(-1, top_ids)
        top_probs = top_log_probs.exp()
        slopes = (top_gradients[..., :3] - top_gradients[..., 3:]) / (top_probs[..., :3] - top_probs[..., 3:])
        weights = slopes.nan_to_num(0.0, 0.0, 0.0).median(-1).values
        # All labelled tokens have the same weight, so a median over them also removes the rounding error of near ties.
        is_labelled = top_gradients.any(-1)
        weight = weights.masked_fill(~is_labelled, torch.nan).nanmedian().nan_to_num()
        return gradient, weight * is_labelled


def is_label_smoothing_step(reference_ids: Tensor | None, num_items_in_batch: Tensor | int | None) -> bool:
    """Detect a forward pass from which the Trainer removed `labels`.

    Args:
        reference_ids: the `labels` or `reference_ids` of the forward pass.
        num_items_in_batch: the label count, which the Trainer passes only for a batch that had labels.

    Returns:
        Whether the labels were counted but not passed.
    """
    return reference_ids is None and num_items_in_batch is not None


def attach_auxiliary_loss(log_probs: Tensor, auxiliary_loss: Tensor) -> Tensor:
    """Make a cross-entropy on `log_probs` also minimize `auxiliary_loss`.

    Each token's auxiliary loss gets the weight of its cross-entropy, which is inferred from the gradient. That
    accounts for padding, gradient accumulation and fp16 loss scaling.

    Args:
        log_probs: `[batch, target, vocab]`.
        auxiliary_loss: `[batch, target]`.

    Returns:
        A view of `log_probs`.
    """
    return _AttachAuxiliaryLoss.apply(log_probs, auxiliary_loss)
