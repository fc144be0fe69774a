"""The layout of a batch of clusters as words, slots and documents, and its n-gram statistics. Nothing is trainable."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from .configuration_memsum import QUERY, SENTENCE, SLOT_TYPES
from .lexicon import ROW_BIT_SHIFT, Lexicon, compute_ngram_keys, compute_segment_sum, find_run_starts

NGRAM_FEATURE_COUNT = 7
SLOT_FEATURE_COUNT = 8 + len(SLOT_TYPES)
# Features are clamped to the sizes in the training data, so that a much larger cluster stays in distribution.
_MAX_DOCUMENT_COUNT = 10
_MAX_SLOT_POSITION = 60
_MAX_WORD_COUNT = 2000


class NgramStatistics(NamedTuple):
    """The distinct n-grams of one order in a batch."""

    keys: Tensor  # [ngrams], sorted
    word_ngram: Tensor  # [words], the index of the n-gram that starts at each word
    is_complete: Tensor  # [words], false if the slot ends before that n-gram does
    document_counts: Tensor  # [ngrams], the number of documents that contain each n-gram
    features: Tensor  # [words, NGRAM_FEATURE_COUNT]

    @property
    def row_indices(self) -> Tensor:
        """`[ngrams]`, the row of each n-gram."""
        return self.keys >> ROW_BIT_SHIFT


class Slots:
    """Flat index tensors for a batch. An attribute named `a_b` has one element per `a`, which is its `b`.

    For example, `word_slot` is the slot index of each word, and `slot_word_count` the number of words in each slot.
    `column` is an index within a row, and `position` an index within a document.

    Args:
        lexicon: the model's token tables.
        input_ids: `[batch, input]`, from the tokenizer.
        document_ids: `[batch, input]`, from the tokenizer.
        sentence_ids: `[batch, input]`, from the tokenizer. Tokens with the id 0 are excluded.
        slot_type_ids: `[batch, input]`, from the tokenizer.
    """

    def __init__(
        self, lexicon: Lexicon, input_ids: Tensor, document_ids: Tensor, sentence_ids: Tensor, slot_type_ids: Tensor
    ) -> None:
        self.lexicon = lexicon
        self.batch_size = len(input_ids)
        token_indices = (sentence_ids > 0).nonzero(as_tuple=True)
        self.token_row, self.token_column = token_indices
        self.token_ids = input_ids[token_indices]
        token_type = slot_type_ids[token_indices]

        is_document_start = find_run_starts(self.token_row) | find_run_starts(document_ids[token_indices])
        is_slot_start = is_document_start | find_run_starts(sentence_ids[token_indices])
        self.token_slot = is_slot_start.cumsum(0) - 1
        self.slot_start = is_slot_start.nonzero()[:, 0]
        self.slot_token_count = self.token_slot.bincount()
        self.slot_row = self.token_row[is_slot_start]
        self.slot_type = token_type[is_slot_start]
        self.slot_document = is_document_start[is_slot_start].cumsum(0) - 1
        self.slot_column = _compute_segment_offsets(self.slot_row)
        self.slot_position = _compute_segment_offsets(self.slot_document)
        self.document_row = self.token_row[is_document_start]
        self.document_type = token_type[is_document_start]

        self.words = lexicon(self.token_ids, self.token_slot)
        self.word_slot = self.token_slot[self.words.start_indices]
        self.word_row = self.slot_row[self.word_slot]
        self.word_document = self.slot_document[self.word_slot]
        self.word_type = self.slot_type[self.word_slot]

        self.slot_word_count = self.word_slot.bincount().float()
        self.document_word_count = self.word_document.bincount().float()
        self.document_slot_count = self.slot_document.bincount().float()
        is_text_document = (self.document_type == SENTENCE).float()
        self.row_document_count = compute_segment_sum(is_text_document, self.document_row).clamp(min=1)
        self.row_has_query = compute_segment_sum((self.slot_type == QUERY).float(), self.slot_row) > 0

    @cached_property
    def ngrams(self) -> list[NgramStatistics]:
        """The statistics of the unigrams, the bigrams and the trigrams."""
        return [self._count_ngrams(order) for order in (1, 2, 3)]

    def compute_slot_features(self) -> Tensor:
        """Return `[slots, SLOT_FEATURE_COUNT]`: a slot's position, size and type, and the sizes that enclose it."""
        position = self.slot_position.float()
        features = [
            1 / (1 + position),
            position.clamp(max=_MAX_SLOT_POSITION).log1p() / 2,
            position / self.document_slot_count[self.slot_document],
            self.slot_word_count.log() - 3,
            self.slot_word_count.clamp(max=12) / 12,
            self.document_word_count[self.slot_document].clamp(max=_MAX_WORD_COUNT).log() / 2 - 3,
            self.row_document_count[self.slot_row].clamp(max=_MAX_DOCUMENT_COUNT).log(),
            self.row_has_query[self.slot_row].float(),
            *((self.slot_type == slot_type).float() for slot_type in SLOT_TYPES),
        ]
        return torch.stack(features, -1)

    def get_slot_tokens(self, slot_index: int) -> Tensor:
        """Return the tokens of one slot.

        Args:
            slot_index: an index into the slots of the batch.

        Returns:
            Its `[tokens]` ids.
        """
        start = self.slot_start[slot_index]
        return self.token_ids[start : start + self.slot_token_count[slot_index]]

    def pad_rows(self, values: Tensor, padding_value: float = 0.0) -> Tensor:
        """Convert flat `[slots, ...]` values to padded `[batch, max slots per row, ...]`."""
        padded = values.new_full((self.batch_size, int(self.slot_column.max()) + 1, *values.shape[1:]), padding_value)
        return padded.index_put((self.slot_row, self.slot_column), values)

    def compute_row_softmax(self, scores: Tensor) -> Tensor:
        """Normalize `[slots]` scores within each row."""
        return self.pad_rows(scores, torch.finfo(scores.dtype).min).softmax(-1)[self.slot_row, self.slot_column]

    def _count_ngrams(self, order: int) -> NgramStatistics:
        keys, is_complete = compute_ngram_keys(self.words.hashes, self.word_slot, self.word_row, order)
        keys, word_ngram = keys.unique(return_inverse=True)
        # A pair is a distinct combination of an n-gram and a document.
        pairs, word_pair = (word_ngram * len(self.document_row) + self.word_document).unique(return_inverse=True)
        word_indices = torch.arange(len(word_ngram), device=word_ngram.device)
        pair_first_word = torch.full_like(pairs, len(word_indices)).scatter_reduce(0, word_pair, word_indices, "amin")
        pair_count = word_pair.bincount().float()
        pair_is_text = (self.word_type[pair_first_word] == SENTENCE).float()

        def aggregate_documents(pair_values: Tensor | float) -> Tensor:
            return compute_segment_sum(pair_values * pair_is_text, word_ngram[pair_first_word], len(keys))

        document_counts = aggregate_documents(1.0)
        cluster_size = self.row_document_count[self.word_row]
        pair_lead_score = 1 / (1 + self.slot_position[self.word_slot[pair_first_word]])
        pair_frequency = pair_count / self.document_word_count[self.word_document[pair_first_word]]
        lead_score = aggregate_documents(pair_lead_score)[word_ngram] / cluster_size
        frequency = aggregate_documents(pair_frequency)[word_ngram] / cluster_size
        query_count = compute_segment_sum((self.word_type == QUERY).float(), word_ngram)[word_ngram]
        features = [
            pair_count[word_pair].clamp(max=30).log(),
            document_counts[word_ngram].clamp(max=_MAX_DOCUMENT_COUNT).log1p(),
            2 * (document_counts[word_ngram] - pair_is_text[word_pair]) / (cluster_size - 1).clamp(min=1),
            2 * lead_score.sqrt(),
            (500 * frequency).log1p(),
            (pair_first_word[word_pair] == word_indices).float(),
            2 * query_count.clamp(max=1),
        ]
        masked_features = torch.stack(features, -1) * is_complete[:, None]
        return NgramStatistics(keys, word_ngram, is_complete, document_counts, masked_features)


def _compute_segment_offsets(segment_ids: Tensor) -> Tensor:
    """Return the index of each element within its segment, for sorted `segment_ids`."""
    return torch.arange(len(segment_ids), device=segment_ids.device) - torch.searchsorted(segment_ids, segment_ids)
