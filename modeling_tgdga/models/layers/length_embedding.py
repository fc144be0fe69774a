"""Length conditioning: an embedding of the number of tokens that remain in the length budget."""

import torch
from torch import Tensor, nn

from ..configuration_utils import ZERO_INIT_GAIN

_BUCKETS_PER_DOUBLING = 3
_BUCKET_COUNT = 32


class LengthEmbedding(nn.Module):
    """Embeds the remaining token count in logarithmic buckets. Bucket 0 is for rows without a budget."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(_BUCKET_COUNT, hidden_size))

    def forward(self, length_budget: Tensor, positions: Tensor) -> Tensor:
        """Map a `[batch]` budget in tokens (0 for none) and `[target]` positions to `[batch, target, hidden]`."""
        remaining_counts = (length_budget[:, None] - positions).clamp(min=1)
        buckets = (remaining_counts.float().log2() * _BUCKETS_PER_DOUBLING + 1.5).long().clamp(max=_BUCKET_COUNT - 1)
        return ZERO_INIT_GAIN * nn.functional.embedding(buckets * (length_budget[:, None] > 0), self.weight)
