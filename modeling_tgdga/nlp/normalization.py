"""Normalize Unicode, whitespace and quotes."""

import re
import unicodedata

from ..errors import InputError

# Zero-width and directional marks, and ANSI color codes.
INVISIBLE_PATTERN = re.compile(r"[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]|\x1b\[[\d;]*+m")
_SURROGATE_PATTERN = re.compile(r"[\ud800-\udfff]")
# NFC sorts combining marks in quadratic time, so a long run of possible marks is normalized in blocks.
_MARK_BLOCK_PATTERN = re.compile(r"([^\w\x00-\x7f]{64})")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def normalize_text(text: str) -> str:
    """Apply NFC, remove invisible marks and collapse whitespace.

    Args:
        text: Any text.

    Returns:
        One line without leading or trailing whitespace. The other characters keep their order.

    Raises:
        InputError: If `text` contains an unpaired surrogate, such as half of a truncated emoji.
    """
    if not text.isascii():
        surrogate = _SURROGATE_PATTERN.search(text)
        if surrogate:
            raise InputError(
                f"The text contains the unpaired surrogate U+{ord(surrogate[0]):04X} at index {surrogate.start()}; "
                "remove it."
            )
        text = "".join(unicodedata.normalize("NFC", block) for block in _MARK_BLOCK_PATTERN.split(text))
    return " ".join(INVISIBLE_PATTERN.sub("", text).split())


def normalize_for_model(text: str) -> str:
    """Apply `normalize_text` and straighten curly quotes, each of which is two tokens for BART.

    Args:
        text: Any text.

    Returns:
        The text as a tokenizer receives it.

    Raises:
        InputError: If `text` contains an unpaired surrogate.
    """
    return normalize_text(text).translate(_STRAIGHT_QUOTES)
