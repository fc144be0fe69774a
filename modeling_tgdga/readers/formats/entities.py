"""Decode HTML character references."""

import html
import re

_OVERLONG_REFERENCE_PATTERN = re.compile(r"&(?=#[0-9]{100})")


def decode_entities(text: str) -> str:
    """Apply `html.unescape`, but keep overlong numeric references, for which it raises `ValueError`."""
    return html.unescape(_OVERLONG_REFERENCE_PATTERN.sub("&amp;", text))
