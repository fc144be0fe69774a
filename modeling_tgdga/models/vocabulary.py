"""The text of a tokenizer's tokens, and the word frequencies that their order implies."""

from transformers import PreTrainedTokenizerBase

_MAX_RANK_RATIO = 4


def get_token_texts(tokenizer: PreTrainedTokenizerBase) -> list[str]:
    """Return the text that each token appends to the preceding text.

    Args:
        tokenizer: a tokenizer with a `tokenizers` backend.

    Returns:
        One string per token id, including any leading space. A special token has the empty string.
    """
    backend = tokenizer.backend_tokenizer
    # Decoding strips the leading space of the first token, so each token is decoded after a prefix.
    prefix_ids = backend.encode("a", add_special_tokens=False).ids
    prefix_length = len(backend.decode(prefix_ids))
    texts = backend.decode_batch([[*prefix_ids, token_id] for token_id in range(len(tokenizer))])
    return [text[prefix_length:] for text in texts]


def find_common_words(token_texts: list[str]) -> set[str]:
    """Find the words of a vocabulary that are not usually names.

    Args:
        token_texts: the result of `get_token_texts`. BART and T5 order their token ids by descending frequency.

    Returns:
        The lowercase single-token words whose capitalized form is not much more frequent.
    """
    ranks = {text[1:]: rank for rank, text in enumerate(token_texts) if text[:1] == " " and text[1:].isalpha()}
    return {
        word
        for word, rank in ranks.items()
        if word.islower() and rank < _MAX_RANK_RATIO * ranks.get(word.capitalize(), len(token_texts))
    }
