"""Select the slots that the backbone encodes, by greedy budgeted coverage of the salient n-grams.

Selection is a loop over small arrays, so it runs in NumPy, which is faster at that than torch on any device.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .configuration_memsum import QUERY, SENTENCE, TRIPLE
from .lexicon import compute_segment_sum
from .slots import Slots

_NGRAM_WEIGHTS = (1.0, 2.5)  # of a unigram and a bigram
_SLOT_OVERHEAD = 4  # tokens added to the cost of each slot, which penalizes fragments
_HEADING_COST_FACTOR = 1.5  # for a slot without sentence-final punctuation
_MAX_TITLE_TOKEN_COUNT = 25  # A heading this short is a title, which the decoder would merge into the next sentence.
_MIN_GAIN_RATIO = 0.6  # Selection stops if the best slot that fits has less than this fraction of the best gain.
_OVERSIZED_LENGTH_RATIO = 10  # A document is oversized at this multiple of the mean length of the others.
_OVERSIZED_COST_FACTOR = 5  # applies once oversized documents have used one document's fraction of the budget
_MAX_CANDIDATE_COUNT = 200  # from the oversized documents, and as many from the others


class NgramValues(NamedTuple):
    """The value of covering the n-grams of one order."""

    first_value: Tensor  # [ngrams], the value of the first occurrence
    decay: Tensor  # [ngrams], the factor by which each occurrence reduces the value of the next


class _Candidates(NamedTuple):
    """The slots of one row that may be selected, and their n-gram occurrences."""

    token_counts: np.ndarray  # [candidates]
    costs: np.ndarray  # [candidates]
    is_oversized: np.ndarray  # [candidates]
    occurrence_candidate: np.ndarray  # [occurrences]
    occurrence_ngram: np.ndarray  # [occurrences]
    ngram_values: np.ndarray  # [ngrams]
    ngram_decays: np.ndarray  # [ngrams]


def compute_learned_values(expected_counts: Sequence[Tensor]) -> list[NgramValues]:
    """Value the k-th occurrence of an n-gram by the probability that the summary has at least k.

    For a geometric count with mean `e`, that probability is `(e / (1 + e)) ** k`.

    Args:
        expected_counts: `[ngrams]` means `e`, for unigrams and for bigrams.

    Returns:
        The values of the unigrams and of the bigrams.
    """
    probabilities = [counts / (1 + counts) for counts in expected_counts]
    return [
        NgramValues(weight * probability, probability)
        for weight, probability in zip(_NGRAM_WEIGHTS, probabilities, strict=True)
    ]


def compute_frequency_values(slots: Slots) -> list[NgramValues]:
    """Value the first occurrence of an n-gram by its document frequency. This baseline needs no training.

    Args:
        slots: the batch.

    Returns:
        The values of the unigrams and of the bigrams.
    """
    return [
        NgramValues((ngrams.document_counts - 0.9).clamp(min=0), torch.zeros_like(ngrams.document_counts))
        for ngrams in slots.ngrams[:2]
    ]


def select_covering_slots(
    slots: Slots, values: Sequence[NgramValues], token_budgets: Tensor, max_token_count: int
) -> list[list[int]]:
    """Select the slots of each row.

    Args:
        slots: the batch.
        values: the values of the unigrams and of the bigrams.
        token_budgets: `[batch]`, the number of tokens to select. The best slot is selected even if it exceeds that.
        max_token_count: the limit on the selected tokens and the query together.

    Returns:
        The slot indices of each row in encoding order: the query, then the selected slots grouped by document.
    """
    selector = _SlotSelector(slots, values)
    return [
        selector.select_row(row_index, token_budget, max_token_count)
        for row_index, token_budget in enumerate(token_budgets.tolist())
    ]


class _SlotSelector:
    """Holds the layout of a batch and its n-gram values as NumPy arrays. Unigrams and bigrams share one index."""

    def __init__(self, slots: Slots, values: Sequence[NgramValues]) -> None:
        unigrams, bigrams, _ = slots.ngrams
        self.ngram_values, self.ngram_decays = (_to_numpy(torch.cat(orders)) for orders in zip(*values, strict=True))
        self.word_ngrams = _to_numpy(torch.stack([unigrams.word_ngram, bigrams.word_ngram + len(unigrams.keys)], -1))
        self.is_complete = _to_numpy(torch.stack([unigrams.is_complete, bigrams.is_complete], -1))
        self.word_slot = _to_numpy(slots.word_slot)
        self.slot_row = _to_numpy(slots.slot_row)
        self.slot_type = _to_numpy(slots.slot_type)
        self.slot_document = _to_numpy(slots.slot_document)
        self.slot_position = _to_numpy(slots.slot_position)
        self.token_counts = _to_numpy(slots.slot_token_count)
        self.document_counts = slots.row_document_count.tolist()
        self.is_heading = _to_numpy(_find_headings(slots))
        self.is_oversized = _to_numpy(_find_oversized_slots(slots))
        self.costs = (self.token_counts + _SLOT_OVERHEAD) * np.where(self.is_heading, _HEADING_COST_FACTOR, 1.0)
        word_values = (self.ngram_values[self.word_ngrams] * self.is_complete).sum(-1)
        self.initial_gains = np.bincount(self.word_slot, word_values) / self.costs

    def select_row(self, row_index: int, token_budget: float, max_token_count: int) -> list[int]:
        """Return the query and the selected slots of one row, in encoding order."""
        is_in_row = self.slot_row == row_index
        query_slots = np.flatnonzero(is_in_row & (self.slot_type == QUERY))
        candidate_slots = self._find_candidates(np.flatnonzero(is_in_row & (self.slot_type != QUERY)))
        word_indices, order_indices = np.nonzero(np.isin(self.word_slot, candidate_slots)[:, None] & self.is_complete)
        ngram_indices, occurrence_ngram = np.unique(self.word_ngrams[word_indices, order_indices], return_inverse=True)
        candidates = _Candidates(
            token_counts=self.token_counts[candidate_slots],
            costs=self.costs[candidate_slots],
            is_oversized=self.is_oversized[candidate_slots],
            occurrence_candidate=np.searchsorted(candidate_slots, self.word_slot[word_indices]),
            occurrence_ngram=occurrence_ngram,
            ngram_values=self.ngram_values[ngram_indices],
            ngram_decays=self.ngram_decays[ngram_indices],
        )
        token_budget = min(token_budget, max_token_count - self.token_counts[query_slots].sum())
        oversized_budget = 1 / self.document_counts[row_index] * token_budget
        selected_slots = candidate_slots[_select_greedily(candidates, token_budget, oversized_budget)].tolist()
        return [*query_slots.tolist(), *self._sort_by_document(selected_slots, has_query=len(query_slots) > 0)]

    def _find_candidates(self, slot_indices: np.ndarray) -> np.ndarray:
        """Return the sorted indices of the slots with the highest initial gain, without titles."""
        token_counts = self.token_counts[slot_indices]
        is_title = self.is_heading[slot_indices] & (token_counts <= _MAX_TITLE_TOKEN_COUNT)
        # If half of the tokens are in titles, the input is a list or has no punctuation.
        if 2 * token_counts[is_title].sum() < token_counts.sum():
            slot_indices = slot_indices[~is_title]
        ranked_slots = slot_indices[np.argsort(-self.initial_gains[slot_indices], kind="stable")]
        is_oversized = self.is_oversized[ranked_slots]
        groups = [ranked_slots[~is_oversized], ranked_slots[is_oversized]]
        return np.sort(np.concatenate([group[:_MAX_CANDIDATE_COUNT] for group in groups]))

    def _sort_by_document(self, selected_slots: list[int], has_query: bool) -> list[int]:
        """Group slots by document, with the documents in the order of their first selection."""
        ranking_slots = selected_slots
        if not has_query:
            # The document with the earliest selected sentence goes first, so that the summary starts with a lead.
            lead_slot = min(
                selected_slots,
                key=lambda slot: (
                    self.is_heading[slot] or self.slot_type[slot] == TRIPLE,
                    max(self.slot_position[slot], 1),
                ),
            )
            ranking_slots = [lead_slot, *selected_slots]
        document_order = list(dict.fromkeys(self.slot_document[ranking_slots]))
        return sorted(selected_slots, key=lambda slot: (document_order.index(self.slot_document[slot]), slot))


def _select_greedily(candidates: _Candidates, token_budget: float, oversized_budget: float) -> list[int]:
    """Repeatedly select the candidate with the highest marginal value per cost, and return the candidate indices."""
    token_counts = candidates.token_counts
    is_oversized = candidates.is_oversized
    ngram_values = candidates.ngram_values.astype(np.float64)
    # A pair is a distinct combination of a candidate and an n-gram.
    pair_keys = candidates.occurrence_candidate * len(ngram_values) + candidates.occurrence_ngram
    pair_keys, pair_counts = np.unique(pair_keys, return_counts=True)
    pair_candidate, pair_ngram = np.divmod(pair_keys, max(len(ngram_values), 1))
    decays = candidates.ngram_decays[pair_ngram].astype(np.float64).clip(max=0.999)
    remaining_fractions = decays**pair_counts
    value_factors = (1 - remaining_fractions) / (1 - decays)  # the geometric series of a pair's occurrences

    remaining_token_budget = token_budget
    selected: list[int] = []
    while True:
        pair_values = ngram_values[pair_ngram] * value_factors
        gains = np.bincount(pair_candidate, pair_values, len(token_counts)) / candidates.costs
        if token_counts[selected][is_oversized[selected]].sum() >= oversized_budget:
            gains[is_oversized] /= _OVERSIZED_COST_FACTOR
        gains[selected] = -1
        feasible_gains = np.where(token_counts <= remaining_token_budget, gains, -1)
        if feasible_gains.max() < max(_MIN_GAIN_RATIO * gains.max(), 0):
            return selected or [int(gains.argmax())]
        best_candidate = int(feasible_gains.argmax())
        selected.append(best_candidate)
        remaining_token_budget -= token_counts[best_candidate]
        is_covered = pair_candidate == best_candidate
        ngram_values[pair_ngram[is_covered]] *= remaining_fractions[is_covered]


def _find_headings(slots: Slots) -> Tensor:
    """Return a `[slots]` mask of the slots without sentence-final punctuation, which a quotation mark may follow."""
    is_sentence_end = slots.lexicon.is_sentence_end(slots.token_ids)
    last_indices = slots.slot_start + slots.slot_token_count - 1
    return ~(is_sentence_end[last_indices] | is_sentence_end[(last_indices - 1).maximum(slots.slot_start)])


def _find_oversized_slots(slots: Slots) -> Tensor:
    """Return a `[slots]` mask of the slots whose document is oversized."""
    word_counts = slots.document_word_count * (slots.document_type == SENTENCE)
    other_word_counts = compute_segment_sum(word_counts, slots.document_row)[slots.document_row] - word_counts
    other_document_counts = (slots.row_document_count - 1)[slots.document_row]
    return (word_counts * other_document_counts > _OVERSIZED_LENGTH_RATIO * other_word_counts)[slots.slot_document]


def _to_numpy(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True)
