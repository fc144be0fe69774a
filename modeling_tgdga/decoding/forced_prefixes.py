"""A logits processor that starts each row's output with its own tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import LogitsProcessor


class ForcedPrefixes(LogitsProcessor):
    """Unlike `decoder_input_ids`, the prefixes may differ in length, and the model still scores their tokens.

    Args:
        prefixes: for each input, the token ids that follow the start token. It may be empty.
    """

    def __init__(self, prefixes: Sequence[Sequence[int]]) -> None:
        self._prefixes = prefixes

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        position = input_ids.shape[1] - 1
        beam_count = len(scores) // len(self._prefixes)
        for index, prefix in enumerate(self._prefixes):
            if position < len(prefix):
                rows = slice(index * beam_count, (index + 1) * beam_count)
                scores[rows] = -torch.inf
                scores[rows, prefix[position]] = 0
        return scores
