"""The training loss."""

from torch import Tensor, nn

IGNORED_LABEL = -100


def compute_token_loss(
    log_probs: Tensor,
    labels: Tensor,
    auxiliary_loss: Tensor | None = None,
    num_items_in_batch: Tensor | int | None = None,
    label_smoothing: float = 0.0,
) -> Tensor:
    """Compute the mean of the cross-entropy plus the auxiliary loss over the labelled tokens.

    Args:
        log_probs: `[batch, target, vocab]`, the `logits` of a model's output.
        labels: `[batch, target]`, with `IGNORED_LABEL` for padding.
        auxiliary_loss: `[batch, target]`, the `auxiliary_loss` of a model's output.
        num_items_in_batch: the number of labelled tokens in all accumulated batches. Defaults to those in `labels`.
        label_smoothing: the probability mass that the target distribution spreads uniformly over the vocabulary.

    Returns:
        The scalar loss.
    """
    is_labelled = labels != IGNORED_LABEL
    loss = nn.functional.nll_loss(log_probs.flatten(0, 1), labels.flatten(), reduction="sum")
    if label_smoothing:
        uniform_loss = -(log_probs.mean(-1) * is_labelled).sum()
        loss = (1 - label_smoothing) * loss + label_smoothing * uniform_loss
    if auxiliary_loss is not None:
        loss = loss + (auxiliary_loss * is_labelled).sum()
    return loss / (is_labelled.sum().clamp(min=1) if num_items_in_batch is None else num_items_in_batch)
