"""Top-k selection over a large vocabulary."""

import torch
from torch import Tensor

_BLOCK_SIZE = 128


def find_top_tokens(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Compute `scores.topk(count)`, searching only the `count` blocks of tokens with the highest maxima.

    Args:
        scores: `[rows, vocab]`.
        count: the number of tokens to select, which is limited to the vocabulary size.

    Returns:
        The `[rows, count]` scores in descending order, and their token ids.
    """
    vocab_size = scores.shape[1]
    block_count = vocab_size // _BLOCK_SIZE
    if block_count <= count:
        return scores.topk(min(count, vocab_size))
    top_blocks = scores.unfold(1, _BLOCK_SIZE, _BLOCK_SIZE).amax(-1).topk(count).indices
    block_ids = (top_blocks[..., None] * _BLOCK_SIZE + torch.arange(_BLOCK_SIZE, device=scores.device)).flatten(1)
    remainder_ids = torch.arange(block_count * _BLOCK_SIZE, vocab_size, device=scores.device).expand(len(scores), -1)
    candidate_ids = torch.cat([block_ids, remainder_ids], 1)
    top_scores, candidate_indices = scores.gather(1, candidate_ids).topk(count)
    return top_scores, candidate_ids.gather(1, candidate_indices)
