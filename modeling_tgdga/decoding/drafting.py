"""Guess the next tokens from n-grams of the input, of the output so far, and of example outputs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

DraftExamples = tuple[tuple[int, ...], ...]  # typical output sequences, each beginning with the start token

# A token that followed a context in `count` of `total` cases has a probability of about `count / (total + smoothing)`.
_SMOOTHING_BY_CONTEXT_LENGTH = {3: 0.6, 2: 1.0, 1: 1.8}
_MAX_CONTEXT_LENGTH = max(_SMOOTHING_BY_CONTEXT_LENGTH)
_MAX_DRAFT_LENGTH = 5
# A step of up to this many rows is bound by reading the weights, so it has room for unlikely tokens.
_MEMORY_BOUND_ROW_COUNT = 10
_MIN_PROBABILITY = 0.03
_MIN_COMPUTE_BOUND_PROBABILITY = 0.55


class DraftToken(NamedTuple):
    probability: float  # that the model generates this token and those before it in the draft
    token_id: int


class _NgramTable:
    def __init__(self, sequences: Iterable[Sequence[int]] = ()) -> None:
        self._counts: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for sequence in sequences:
            self.add_ngrams(sequence, 1)

    def add_ngrams(self, token_ids: Sequence[int], start: int) -> None:
        """Count the n-grams that end in `token_ids[start:]`."""
        for index in range(start, len(token_ids)):
            for length in range(1, min(index, _MAX_CONTEXT_LENGTH) + 1):
                self._counts[tuple(token_ids[index - length : index])][token_ids[index]] += 1

    def iterate_candidates(self, context: tuple[int, ...]) -> Iterator[DraftToken]:
        """Yield the most frequent successor of each suffix of `context`."""
        for length, smoothing in _SMOOTHING_BY_CONTEXT_LENGTH.items():
            if length <= len(context) and (counts := self._counts.get(context[-length:])):
                ((token_id, count),) = counts.most_common(1)
                yield DraftToken(count / (counts.total() + smoothing), token_id)


class Drafter:
    """Drafts continuations of the output for one input.

    Args:
        source_ids: the input's tokens.
        examples: outputs whose fixed parts, such as tags, are likely to recur.
    """

    def __init__(self, source_ids: Sequence[int], examples: DraftExamples = ()) -> None:
        self._output_table = _NgramTable()
        self._tables = (_build_example_table(examples), _NgramTable([source_ids]), self._output_table)
        self._counted_length = 1

    def iterate_tokens(self, token_ids: Sequence[int]) -> Iterator[DraftToken]:
        """Yield the likeliest continuation of `token_ids`, which must extend those of the previous call."""
        self._output_table.add_ngrams(token_ids, self._counted_length)
        self._counted_length = len(token_ids)
        context = tuple(token_ids[-_MAX_CONTEXT_LENGTH:])
        probability = 1.0
        while candidates := [candidate for table in self._tables for candidate in table.iterate_candidates(context)]:
            best_candidate = max(candidates)
            probability *= best_candidate.probability
            yield DraftToken(probability, best_candidate.token_id)
            context = (*context, best_candidate.token_id)[-_MAX_CONTEXT_LENGTH:]


def plan_drafts(drafters: Sequence[Drafter], sequences: Sequence[Sequence[int]], max_length: int) -> list[list[int]]:
    """Select the draft tokens of one step whose expected saving exceeds the cost of verifying them.

    Args:
        drafters: one for each input of the batch.
        sequences: the tokens so far of each input.
        max_length: the maximum length of a sequence with its draft.

    Returns:
        The possibly empty draft of each input.
    """
    spare_row_count = _MEMORY_BOUND_ROW_COUNT - len(sequences)
    min_probability = _MIN_PROBABILITY if spare_row_count > 0 else _MIN_COMPUTE_BOUND_PROBABILITY
    candidates = []
    for row, (drafter, token_ids) in enumerate(zip(drafters, sequences, strict=True)):
        tokens = takewhile(lambda token: token.probability >= min_probability, drafter.iterate_tokens(token_ids))
        draft_length = max(min(_MAX_DRAFT_LENGTH, max_length - len(token_ids)), 0)
        candidates += [(token, row) for token in islice(tokens, draft_length)]
    drafts: list[list[int]] = [[] for _ in sequences]
    # Probabilities decrease along a draft, so this order selects a prefix of each.
    for rank, (token, row) in enumerate(sorted(candidates, reverse=True)):
        if rank < spare_row_count or token.probability >= _MIN_COMPUTE_BOUND_PROBABILITY:
            drafts[row].append(token.token_id)
    return drafts


@lru_cache(4)
def _build_example_table(examples: DraftExamples) -> _NgramTable:
    return _NgramTable(examples)
