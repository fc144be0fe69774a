"""Apply the logits processors of a call, and select the best next tokens of each beam."""

import copy
from collections.abc import Sequence

import torch
import transformers
from torch import Tensor
from transformers import (
    LogitsProcessor,
    MinLengthLogitsProcessor,
    NoRepeatNGramLogitsProcessor,
    SuppressTokensAtBeginLogitsProcessor,
)

from .name_guard import NameGuard
from .top_k import find_top_tokens

# The output of these for a row does not depend on its index or on other rows. That of a subclass might.
_ROW_INDEPENDENT_CLASSES = (
    MinLengthLogitsProcessor,
    NoRepeatNGramLogitsProcessor,
    SuppressTokensAtBeginLogitsProcessor,
    transformers.MinNewTokensLengthLogitsProcessor,
    transformers.RepetitionPenaltyLogitsProcessor,
    transformers.SequenceBiasLogitsProcessor,
    transformers.NoBadWordsLogitsProcessor,
    transformers.SuppressTokensLogitsProcessor,
    transformers.ForcedBOSTokenLogitsProcessor,
    transformers.ForcedEOSTokenLogitsProcessor,
)


def is_row_independent(processors: Sequence[LogitsProcessor]) -> bool:
    """Return whether a search with `processors` may split, reorder and remove the rows of its batch."""
    other_processors, _ = _split_final_guard(processors)
    return all(type(processor) in _ROW_INDEPENDENT_CLASSES for processor in other_processors)


class LogitsProcessorChain:
    """The logits processors of one search batch.

    Args:
        processors: all processors of the call, in order.
    """

    def __init__(self, processors: Sequence[LogitsProcessor]) -> None:
        self.is_row_independent = is_row_independent(processors)
        self.processors, self.guard = _split_final_guard(processors)
        if self.is_row_independent:
            # Some initialize tables on their first call, which batches in different threads must not share.
            self.processors = [copy.copy(processor) for processor in self.processors]

    def select_top_tokens(
        self, input_indices: Sequence[int], token_ids: Tensor, scores: Tensor, count: int
    ) -> tuple[Tensor, Tensor]:
        """Apply the processors, and select at least `count` tokens for each beam.

        Args:
            input_indices: the index of each input among all inputs of the call.
            token_ids: `[inputs * beams, target]`, the tokens so far.
            scores: `[inputs * beams, vocab]`. Only those of tokens that a processor bans may be overwritten.
            count: the number of tokens that the search can use.

        Returns:
            The scores and the ids of the selected tokens.
        """
        for processor in self.processors:
            # The first three are applied in place. Their `__call__` would copy all scores at every step.
            if type(processor) is MinLengthLogitsProcessor:
                if token_ids.shape[1] < processor.min_length:
                    scores[:, processor.eos_token_id] = -torch.inf
            elif type(processor) is SuppressTokensAtBeginLogitsProcessor:
                if token_ids.shape[1] == processor.begin_index:
                    scores[:, processor.begin_suppress_tokens] = -torch.inf
            elif type(processor) is NoRepeatNGramLogitsProcessor:
                _ban_repeated_ngrams(token_ids, scores, processor.ngram_size)
            else:
                scores = processor(token_ids, scores if self.is_row_independent else scores.clone())
        if self.guard is None:
            return find_top_tokens(scores, count)
        return self.guard.select_top_tokens(input_indices, token_ids, scores, count)


def _split_final_guard(processors: Sequence[LogitsProcessor]) -> tuple[list[LogitsProcessor], NameGuard | None]:
    """Separate a `NameGuard` in the last position, which can be told the input of each row."""
    if processors and type(processors[-1]) is NameGuard:
        return list(processors[:-1]), processors[-1]
    return list(processors), None


def _ban_repeated_ngrams(token_ids: Tensor, scores: Tensor, ngram_size: int) -> None:
    length = token_ids.shape[1]
    if length >= ngram_size:
        ngrams = token_ids.unfold(1, ngram_size, 1)
        prefixes = token_ids[:, None, length + 1 - ngram_size :]
        rows, positions = (ngrams[..., :-1] == prefixes).all(-1).nonzero().unbind(1)
        scores[rows, ngrams[rows, positions, -1]] = -torch.inf
