"""Decode bytes as text."""

import codecs
import logging
import re

import charset_normalizer
import webencodings

from ..errors import InputError

logger = logging.getLogger(__name__)

_UTF16_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DECLARATION_PATTERN = re.compile(rb"(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*+=[\s\"']*+([\w.:-]++)")
_DECLARATION_BYTE_COUNT = 4096
_MAX_NUL_FRACTION = 0.05  # WordPad and fixed-width exports leave a few in text
_CONTROL_PATTERN = re.compile(r"[\x01-\x08\x0e-\x1a]")


def decode_text(data: bytes, name: str, charset: str | None = None) -> str:
    """Decode `data` by its byte order mark, else by `charset`, else as Unicode, else as Windows-1252 with a warning.

    Args:
        data: The content of a file or of a MIME part.
        name: Its name in messages.
        charset: The label that the format declares. It is ignored if it is unknown or `data` is invalid in it.

    Returns:
        The text, with `\\n` line endings.

    Raises:
        InputError: If `data` is binary or has another encoding.
    """
    encodings = [codecs.lookup(detect_unicode_encoding(data))]
    declared_encoding = webencodings.lookup(charset) if charset and "ascii" not in charset.lower() else None
    if declared_encoding and not data.startswith((codecs.BOM_UTF8, *_UTF16_BYTE_ORDER_MARKS)):
        encodings.insert(0, declared_encoding.codec_info)
    for encoding in encodings:  # charset_normalizer ranks cp1252 above UTF-8 for valid texts such as "ok →"
        try:
            text, _ = encoding.decode(data)
            break
        except UnicodeDecodeError:
            continue
    else:
        text = _decode_cp1252(data, name)
    if "\0" in text and (text.count("\0") > max(1, _MAX_NUL_FRACTION * len(text)) or _CONTROL_PATTERN.search(text)):
        raise InputError(f"{name} is a binary file, not text.")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def detect_unicode_encoding(prefix: bytes) -> str:
    """Return the codec for Unicode data. UTF-16 has a byte order mark, or a zero byte in its first character."""
    if prefix.startswith(_UTF16_BYTE_ORDER_MARKS):
        return "utf-16"
    if prefix[:2].count(0) == 1:
        return "utf-16-le" if prefix[0] else "utf-16-be"
    return "utf-8-sig"


def find_declared_charset(markup: bytes) -> str | None:
    """Return the charset in the `meta` element or the XML declaration of `markup`."""
    match = _DECLARATION_PATTERN.search(markup, 0, _DECLARATION_BYTE_COUNT)
    # A declaration that is legible as ASCII is not UTF-16, whatever it says.
    return match[1].decode() if match and not match[1].lower().startswith((b"utf-16", b"unicode")) else None


def _decode_cp1252(data: bytes, name: str) -> str:
    match = None
    # Any valid multi-byte sequence indicates damaged UTF-8.
    if data.decode("utf-8", "ignore").isascii() and not data.startswith(_UTF16_BYTE_ORDER_MARKS):
        match = charset_normalizer.from_bytes(data, cp_isolation=["cp1252"], threshold=1.0).best()
    if match is None:
        raise InputError(f"{name} is binary, or is not valid UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    logger.warning("%s is not UTF-8 or UTF-16, and was decoded as Windows-1252.", name)
    return str(match)
