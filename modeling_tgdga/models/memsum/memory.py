"""The memory network, which predicts how often each n-gram occurs in the summary, and its loss."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from .configuration_memsum import QUERY, TRIPLE, MemSumConfig
from .hops import HOP_CLASSES
from .lexicon import compute_ngram_keys, compute_segment_sum
from .slots import NGRAM_FEATURE_COUNT, SLOT_FEATURE_COUNT, Slots

_MATCH_WINDOW_SIZES = (1, 5, 31)  # in slots
_QUERY_LOGIT = 20  # large enough to make a softmax select or exclude the query
_BASE_SUMMARY_LENGTH = 100  # in tokens
_LENGTH_LOSS_WEIGHT = 0.1
_EPSILON = 1e-9


class Salience(NamedTuple):
    """The memory's predictions for a batch."""

    rates: list[Tensor]  # [ngrams] for unigrams and for bigrams: the expected occurrences per summary token
    log_length: Tensor  # [batch], the logarithm of the summary's token count
    hop_attentions: Tensor  # [slots, hops]


class ReferenceCounts(NamedTuple):
    """The memory's training targets for a batch."""

    counts: list[Tensor]  # [ngrams] for unigrams and for bigrams: the occurrences in the reference summary
    length: Tensor  # [batch], in tokens


class MemSumMemory(nn.Module):
    """Encodes every slot, runs the hops, and predicts n-gram rates and the summary length.

    A hop updates the controller from the slot vectors, and also propagates its attention through shared words. The
    latter finds exact matches, which small vectors cannot represent: the next hop sees which slots share informative
    words with those just attended to. The first hop matches the query, or without one the start of each document.
    """

    def __init__(self, config: MemSumConfig) -> None:
        super().__init__()
        term_size = config.term_size
        width = config.memory_size
        hop_count = config.memory_hops
        self.embedding = nn.Embedding(config.get_text_config().vocab_size, term_size)
        self.word = nn.Sequential(nn.Linear(term_size + 4 * NGRAM_FEATURE_COUNT, width), nn.ReLU())
        self.informativeness = nn.Linear(width, 1)
        self.slot = nn.Sequential(nn.Linear(2 * width + 2 * term_size + SLOT_FEATURE_COUNT, width), nn.ReLU())
        self.context = nn.Sequential(nn.Linear(4 * width, width), nn.ReLU(), nn.LayerNorm(width))
        self.seed = nn.Linear(2 * width, width)
        self.matches = nn.ModuleList(nn.Linear(2 * len(_MATCH_WINDOW_SIZES), width) for _ in range(hop_count + 1))
        self.projections = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(hop_count + 1))
        self.hops = nn.ModuleList(HOP_CLASSES[config.hop_kind](width) for _ in range(hop_count))
        self.verdict = nn.Sequential(nn.Linear(2 * width + 1, width), nn.ReLU(), nn.Linear(width, width + 2))
        self.word_input = nn.Linear(width + 1, width)
        self.unigram = nn.Linear(width, 1, bias=False)
        self.bigram = nn.Linear(width, 2, bias=False)
        self.cluster = nn.Sequential(nn.Linear(2 * width + 2, width), nn.ReLU(), nn.Linear(width, 3))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Follow the model to another device but stay in fp32, because rounding would change the selected slots."""

        def apply_preserving_dtype(tensor: Tensor) -> Tensor:
            converted = fn(tensor)
            return converted if converted.dtype == tensor.dtype else tensor.to(converted.device)

        return super()._apply(apply_preserving_dtype, recurse)

    def resize_embedding(self, vocab_size: int) -> None:
        """Truncate or extend the word embeddings. New rows are the mean of the existing ones.

        Args:
            vocab_size: the new number of token ids.
        """
        weight = self.embedding.weight.detach()
        new_rows = weight.mean(0).expand(max(vocab_size - len(weight), 0), -1)
        is_frozen = not self.embedding.weight.requires_grad
        self.embedding = nn.Embedding.from_pretrained(torch.cat([weight[:vocab_size], new_rows]), freeze=is_frozen)

    def forward(self, slots: Slots) -> Salience:
        """Predict the salience of the n-grams of `slots`."""
        unigrams, bigrams, trigrams = slots.ngrams
        # For each word: itself, the bigrams that start and end at it, and the trigram that is centered on it.
        features = [unigrams.features, bigrams.features, bigrams.features.roll(1, 0), trigrams.features.roll(1, 0)]
        word_states = self.word(torch.cat([self.embedding(slots.words.stem_ids), *features], -1))
        word_weights = self.informativeness(word_states)[:, 0].sigmoid()
        slot_states = self._encode_slots(slots, word_states, word_weights)

        is_query = (slots.slot_type == QUERY).float()
        # All documents have the same prior mass, whatever their length.
        prior = -slots.document_slot_count[slots.slot_document].log() - _QUERY_LOGIT * is_query
        cluster_state = compute_segment_sum(slots.compute_row_softmax(prior)[:, None] * slot_states, slots.slot_row)
        query_state = compute_segment_sum(is_query[:, None] * slot_states, slots.slot_row)
        initial_state = self.seed(torch.cat([cluster_state, query_state], -1))

        state = initial_state
        attention = slots.compute_row_softmax(_QUERY_LOGIT * is_query - slots.slot_position.float())
        hop_attentions = []
        for hop_index, hop in enumerate(self.hops):
            _, slot_matches = _compute_word_matches(slots, attention, word_weights)
            slot_states = slot_states + self.matches[hop_index](slot_matches)
            keys = self.projections[hop_index](slot_states)
            values = self.projections[hop_index + 1](slot_states)
            attention, state = hop(state, initial_state, keys, values, prior + slot_matches[:, 0], slots)
            hop_attentions.append(attention)
        word_matches, slot_matches = _compute_word_matches(slots, attention, word_weights)
        slot_states = slot_states + self.matches[-1](slot_matches)

        row_slot_count = compute_segment_sum(torch.ones_like(attention), slots.slot_row)
        relative_attention = (attention * row_slot_count[slots.slot_row]).log1p()
        slot_features = torch.cat([slot_states, slot_states * state[slots.slot_row], relative_attention[:, None]], -1)
        # Per word, from its slot: a unigram score, a bigram score, and a bias of the word's hidden state.
        slot_outputs = self.verdict(slot_features)[slots.word_slot]
        word_features = torch.cat([word_states, word_matches[:, None]], -1)
        hidden_states = (self.word_input(word_features) + slot_outputs[:, 2:]).relu()
        first_word_scores, second_word_scores = self.bigram(hidden_states).unbind(-1)
        unigram_scores = self.unigram(hidden_states)[:, 0] + slot_outputs[:, 0]
        bigram_scores = first_word_scores + second_word_scores.roll(-1) + slot_outputs[:, 1]

        row_word_count = compute_segment_sum(slots.document_word_count, slots.document_row)
        sizes = torch.stack([row_word_count.clamp(max=6000) / 1000, slots.row_document_count.clamp(max=8)], -1)
        cluster_outputs = self.cluster(torch.cat([cluster_state, state, sizes.log()], -1))
        rates = [
            _compute_ngram_rates(slots, order_index, scores, cluster_outputs[:, order_index].sigmoid())
            for order_index, scores in enumerate((unigram_scores, bigram_scores))
        ]
        log_length = cluster_outputs[:, 2] + math.log(_BASE_SUMMARY_LENGTH)
        return Salience(rates, log_length, torch.stack(hop_attentions, -1))

    def _encode_slots(self, slots: Slots, word_states: Tensor, word_weights: Tensor) -> Tensor:
        """Return `[slots, width]` states from each slot's words, boundary tokens, features and neighboring slots."""
        boundary_indices = torch.stack([slots.slot_start, slots.slot_start + slots.slot_token_count - 1], -1)
        weighted_sum = compute_segment_sum(word_states * word_weights[:, None], slots.word_slot)
        features = [
            compute_segment_sum(word_states, slots.word_slot) / slots.slot_word_count[:, None],
            weighted_sum / (compute_segment_sum(word_weights, slots.word_slot)[:, None] + 1),
            self.embedding(slots.lexicon.stems[slots.token_ids[boundary_indices]]).flatten(1),
            slots.compute_slot_features(),
        ]
        slot_states = self.slot(torch.cat(features, -1))
        has_previous = ((slots.slot_position > 0) & (slots.slot_type != TRIPLE))[:, None]
        previous_states = slot_states.roll(1, 0) * has_previous
        next_states = (slot_states * has_previous).roll(-1, 0)
        document_states = compute_segment_sum(slot_states, slots.slot_document) / slots.document_slot_count[:, None]
        context = [slot_states, previous_states, next_states, document_states[slots.slot_document]]
        return self.context(torch.cat(context, -1))


def count_reference_ngrams(slots: Slots, reference_ids: Tensor, text_mask: Tensor) -> ReferenceCounts:
    """Count the occurrences of each cluster's unigrams and bigrams in its reference summary.

    Args:
        slots: the batch.
        reference_ids: `[batch, target]`.
        text_mask: `[batch, target]`, false for special tokens and padding.

    Returns:
        The counts and the reference lengths.
    """
    token_row = text_mask.nonzero()[:, 0]
    counts = [torch.zeros_like(ngrams.document_counts) for ngrams in slots.ngrams[:2]]
    if len(token_row):
        words = slots.lexicon(reference_ids[text_mask], token_row)
        word_row = token_row[words.start_indices]
        for order, (ngrams, ngram_counts) in enumerate(zip(slots.ngrams, counts, strict=False), 1):
            keys, is_complete = compute_ngram_keys(words.hashes, word_row, word_row, order)
            indices = torch.searchsorted(ngrams.keys, keys).clamp(max=len(ngrams.keys) - 1)
            ngram_counts.index_add_(0, indices, (is_complete & (ngrams.keys[indices] == keys)).float())
    return ReferenceCounts(counts, text_mask.sum(1).clamp(min=1))


def compute_salience_loss(
    slots: Slots, salience: Salience, reference: ReferenceCounts, length_budget: Tensor | None
) -> Tensor:
    """Compute the geometric negative log-likelihood of the reference's n-gram counts, plus the log-length error.

    Args:
        slots: the batch.
        salience: the memory's predictions.
        reference: the result of `count_reference_ngrams`.
        length_budget: `[batch]`. Rows with a budget have no length error, because their length was imposed.

    Returns:
        The `[batch]` loss per reference token.
    """
    loss = _LENGTH_LOSS_WEIGHT * (salience.log_length - reference.length.log()).abs()
    if length_budget is not None:
        loss = loss * (length_budget == 0)
    for ngrams, rates, counts in zip(slots.ngrams, salience.rates, reference.counts, strict=False):
        expected_counts = rates * reference.length[ngrams.row_indices] + _EPSILON
        ngram_losses = (counts + 1) * expected_counts.log1p() - counts * expected_counts.log()
        row_losses = compute_segment_sum(ngram_losses * (rates > 0), ngrams.row_indices, slots.batch_size)
        loss = loss + row_losses / reference.length
    return loss


def _compute_word_matches(slots: Slots, attention: Tensor, word_weights: Tensor) -> tuple[Tensor, Tensor]:
    """Return the attention on other occurrences of each word, as `[words]` and pooled to `[slots, 2 * windows]`."""
    word_unigram = slots.ngrams[0].word_ngram
    word_attention = attention[slots.word_slot]
    other_attention = compute_segment_sum(word_attention, word_unigram)[word_unigram] - word_attention
    word_matches = (10 * other_attention.clamp(0, 1)).log1p()
    slot_matches = compute_segment_sum(word_matches * word_weights, slots.word_slot)
    padded_matches = slots.pad_rows(slot_matches / (slots.slot_word_count + 4).sqrt())[:, None]
    windows = [nn.functional.avg_pool1d(padded_matches, size, 1, size // 2) for size in _MATCH_WINDOW_SIZES]
    window_matches = torch.cat(windows, 1).mT[slots.slot_row, slots.slot_column]
    max_matches = slots.pad_rows(window_matches).amax(1)[slots.slot_row]
    return word_matches, torch.cat([window_matches, window_matches / (max_matches + 0.01)], -1)


def _compute_ngram_rates(slots: Slots, order_index: int, scores: Tensor, row_rate: Tensor) -> Tensor:
    """Distribute `[batch]` rates over the n-grams by `[words]` scores. The mass of each document saturates at 1."""
    ngrams = slots.ngrams[order_index]
    mass = (scores - 3).clamp(-30, 30).exp() * (ngrams.is_complete & (slots.word_type != QUERY))
    mass = mass / (1 + compute_segment_sum(mass, slots.word_document)[slots.word_document])
    row_scale = row_rate / (compute_segment_sum(mass, slots.word_row) + _EPSILON)
    return compute_segment_sum(mass * row_scale[slots.word_row], ngrams.word_ngram)
