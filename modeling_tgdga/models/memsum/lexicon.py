"""Recover words and n-grams from token ids, so that the model can count those that documents and references share.

Tensors are flat: the `tokens` of all rows lie on one axis, and so do their `words`, `slots`, `documents` and `ngrams`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from ..vocabulary import get_token_texts

# The values of `Lexicon.kinds`.
_NON_WORD = 0
_WORD_START = 1
_WORD_CONTINUATION = 2
_SENTENCE_END = 3

_HASH_MODULUS = 2**31 - 1
_HASH_MULTIPLIER = 1_000_003
_NGRAM_HASH_BITS = 42
ROW_BIT_SHIFT = _NGRAM_HASH_BITS + 1  # An n-gram key holds its row index above this bit.


class Words(NamedTuple):
    """The words of a flat token sequence."""

    hashes: Tensor  # [words], equal for words with the same stem
    stem_ids: Tensor  # [words], the token id that represents the stem of the first token
    start_indices: Tensor  # [words], the index of the first token
    token_word: Tensor  # [tokens], the index of the word that contains or precedes each token
    is_word_token: Tensor  # [tokens], false for punctuation


class Lexicon(nn.Module):
    """Per-token lookup tables. Until `fill_tables` is called, every token is a separate word.

    Args:
        vocab_size: the number of token ids.

    Attributes:
        stems: `[vocab]`, the lowest token id with the same Porter stem.
        kinds: `[vocab]`, whether a token starts a word, continues one, ends a sentence or does none of these.
    """

    stems: Tensor
    kinds: Tensor

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.register_buffer("stems", torch.arange(vocab_size, dtype=torch.int32))
        self.register_buffer("kinds", torch.full((vocab_size,), _WORD_START, dtype=torch.int8))

    @property
    def is_filled(self) -> bool:
        """Whether the tables were filled from a tokenizer."""
        return bool((self.kinds != _WORD_START).any())

    def fill_tables(self, tokenizer: PreTrainedTokenizerBase) -> None:
        """Compute both tables from the texts of a vocabulary.

        Args:
            tokenizer: the backbone's tokenizer.
        """
        from nltk.stem.porter import PorterStemmer  # Slow to import, and not needed for a saved model.

        stemmer = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)
        token_id_by_stem: dict[str, int] = {}
        stem_ids = self.stems.tolist()
        token_types = [_NON_WORD] * len(self.kinds)
        for token_id, text in enumerate(get_token_texts(tokenizer)[: len(token_types)]):
            if "\ufffd" in text:  # The token has only some of a character's bytes.
                token_types[token_id] = _WORD_START if text[0] == " " else _WORD_CONTINUATION
                continue
            stem = text.strip()
            if any(map(str.isalnum, text)):
                token_types[token_id] = _WORD_CONTINUATION if text[0].isalnum() else _WORD_START
                stem = stemmer.stem(stem)
            elif set(text) & set(".!?…"):
                token_types[token_id] = _SENTENCE_END
            stem_ids[token_id] = token_id_by_stem.setdefault(stem, token_id)
        self.stems.copy_(self.stems.new_tensor(stem_ids))
        self.kinds.copy_(self.kinds.new_tensor(token_types))

    def resize_tables(self, vocab_size: int) -> None:
        """Truncate or extend both tables. Each new token is a separate word.

        Args:
            vocab_size: the new number of token ids.
        """
        defaults = Lexicon(vocab_size).to(self.stems.device)
        self.stems = torch.cat([self.stems[:vocab_size], defaults.stems[len(self.stems) :]])
        self.kinds = torch.cat([self.kinds[:vocab_size], defaults.kinds[len(self.kinds) :]])

    def is_sentence_end(self, token_ids: Tensor) -> Tensor:
        """Return whether each of `token_ids` is sentence-final punctuation."""
        return self.kinds[token_ids] == _SENTENCE_END

    def forward(self, token_ids: Tensor, segment_ids: Tensor) -> Words:
        """Find the words in `[tokens]` ids. No word spans two segments, and each segment has at least one word."""
        token_types = self.kinds[token_ids]
        stem_ids = self.stems[token_ids].long()
        is_word_token = (token_types == _WORD_START) | (token_types == _WORD_CONTINUATION)
        is_segment_start = find_run_starts(segment_ids)
        is_word_start = (token_types == _WORD_START) | (is_word_token & (is_segment_start | ~is_word_token.roll(1)))
        segment_indices = is_segment_start.cumsum(0) - 1
        word_counts = compute_segment_sum(is_word_start.float(), segment_indices)
        is_word_start |= is_segment_start & (word_counts[segment_indices] == 0)

        start_indices = is_word_start.nonzero()[:, 0]
        token_word = (is_word_start.cumsum(0) - 1).clamp(min=0)
        offsets = torch.arange(len(token_ids), device=token_ids.device) - start_indices[token_word]
        token_hashes = (stem_ids + 1 + offsets * len(self.stems)) * _HASH_MULTIPLIER % _HASH_MODULUS
        token_hashes = token_hashes * token_hashes % _HASH_MODULUS * is_word_token
        hashes = compute_segment_sum(token_hashes, token_word) % _HASH_MODULUS
        return Words(hashes, stem_ids[start_indices], start_indices, token_word, is_word_token)


def find_run_starts(ids: Tensor) -> Tensor:
    """Return a boolean mask of the first element of each run of equal values in `[n]` ids."""
    return ids.diff(prepend=ids[:1] - 1) != 0


def compute_segment_sum(values: Tensor, segment_ids: Tensor, segment_count: int | None = None) -> Tensor:
    """Sum `[n, ...]` values by their `[n]` segment ids to `[segments, ...]`."""
    if segment_count is None:
        segment_count = int(segment_ids.max()) + 1
    return values.new_zeros(segment_count, *values.shape[1:]).index_add(0, segment_ids, values)


def compute_ngram_keys(word_hashes: Tensor, word_slot: Tensor, word_row: Tensor, order: int) -> tuple[Tensor, Tensor]:
    """Hash the n-gram that starts at each word.

    Args:
        word_hashes: `[words]`, from `Words.hashes`.
        word_slot: `[words]`, the slot index of each word.
        word_row: `[words]`, the row index of each word.
        order: the number of words per n-gram.

    Returns:
        `[words]` keys, which differ between rows, and a `[words]` mask of the n-grams that end within their slot. All
        other n-grams of a row have the same key.
    """
    ngram_hashes = word_hashes
    for offset in range(1, order):
        ngram_hashes = (ngram_hashes * _HASH_MULTIPLIER + word_hashes.roll(-offset)) % 2**_NGRAM_HASH_BITS
    last_indices = torch.arange(len(word_hashes), device=word_hashes.device) + order - 1
    is_complete = (last_indices < len(word_hashes)) & (word_slot.roll(1 - order) == word_slot)
    return (word_row << ROW_BIT_SHIFT) + (ngram_hashes + 1) * is_complete, is_complete
