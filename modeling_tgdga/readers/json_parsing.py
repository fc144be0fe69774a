"""Decode JSON within the limits on value count and nesting depth."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import InputError
from .limits import MAX_JSON_DEPTH, MAX_JSON_VALUES

_DECODER = json.JSONDecoder()
# Copied JSON can have a Markdown code fence or comment lines around its top-level values.
_SEPARATOR_PATTERN = re.compile(r"(?:[\s\ufeff]++|```\w*+|//.*+)*+")
_JSON_START_PATTERN = re.compile(_SEPARATOR_PATTERN.pattern + r"""(?:\[\s*+)?\{\s*+["']""")
# A bracket, a comma, or a string. The end of a chunk can cut a string, even inside an escape sequence.
_TOKEN_PATTERN = re.compile(r'[\[\]{},]|"[^"\\]*+(?:\\.[^"\\]*+)*(?:"|(?P<cut_escape>\\?)\Z)', re.DOTALL)
_DEPTH_MESSAGE = f"The JSON is nested too deeply: the limit is {MAX_JSON_DEPTH} levels."


def is_json(text: str) -> bool:
    """Return whether `text` starts with a JSON object or an array of objects."""
    return bool(_JSON_START_PATTERN.match(text))


def check_value_count(texts: Iterable[str]) -> None:
    """Bound the memory that decoding `texts` needs.

    Raises:
        InputError: If `texts` have more than `MAX_JSON_VALUES` commas and opening brackets, one of which precedes
            every nested value.
    """
    if sum(text.count(character) for text in texts for character in ",[{") > MAX_JSON_VALUES:
        raise InputError(f"The JSON exceeds the limit of {MAX_JSON_VALUES:,} values (commas and brackets); split it.")


def decode_json_sequence(text: str) -> list[Any]:
    """Decode consecutive JSON values, as in JSON Lines.

    Args:
        text: Zero or more JSON values, separated by whitespace, code fences or `//` comments.

    Returns:
        The decoded values.

    Raises:
        InputError: If `text` is invalid or exceeds a limit.
    """
    check_value_count([text])
    values = []
    offset = skip_separator(text, 0)
    while offset < len(text):
        try:
            value, offset = _DECODER.raw_decode(text, offset)
        except RecursionError as error:
            raise InputError(_DEPTH_MESSAGE) from error
        except ValueError as error:  # a syntax error, or an integer with too many digits
            raise InputError(f"The text is not valid JSON ({error}).") from error
        if not isinstance(value, dict | list):
            raise InputError(f"Expected a JSON object or array, got {value!r:.40}.")
        values.append(value)
        offset = skip_separator(text, offset)
    _check_depth(values)
    return values


def decode_json(text: str) -> dict[str, Any] | list[Any]:
    """Decode exactly one JSON object or array.

    Args:
        text: The serialized value.

    Returns:
        The decoded value.

    Raises:
        InputError: If `text` is anything else, or exceeds a limit.
    """
    values = decode_json_sequence(text)
    if len(values) != 1:
        raise InputError(f"Expected one JSON object or array, got {len(values)}.")
    return values[0]


def split_json_array(chunks: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Split a streamed JSON array at its top-level commas, without decoding the elements.

    Args:
        chunks: Consecutive slices of a text that starts with `[` after optional whitespace.

    Yields:
        A fragment of an element, and whether the fragment is the last of that element.

    Raises:
        InputError: If the array is not closed, or if other text follows it.
    """
    depth = 0
    is_closed = False
    string_prefix = ""  # reopens a string that the previous chunk cut
    for chunk in chunks:
        text = string_prefix + chunk
        start = len(string_prefix)
        string_prefix = ""
        for token in _TOKEN_PATTERN.finditer(text):
            if is_closed:
                break
            symbol = text[token.start()]
            if token["cut_escape"] is not None:
                string_prefix = '"' + token["cut_escape"]
            elif symbol in "[{":
                depth += 1
                start = token.end() if depth == 1 else start
            elif depth == 1 and symbol in ",]":
                yield text[start : token.start()], True
                start = token.end()
                is_closed = symbol == "]"
            elif depth > 1 and symbol in "]}":
                depth -= 1
        if not is_closed:
            yield text[start:], False
        elif skip_separator(text, start) < len(text):
            raise InputError("The text is not valid JSON: other text follows the array. Name JSON Lines `.jsonl`.")
    if not is_closed:
        raise InputError("The text is not valid JSON: the array is not closed.")


def skip_separator(text: str, offset: int = 0) -> int:
    """Return the offset after the whitespace, code fences and comments at `offset`."""
    match = _SEPARATOR_PATTERN.match(text, offset)
    return match.end() if match else offset


def _check_depth(containers: list[Any]) -> None:
    for _ in range(MAX_JSON_DEPTH):
        containers = [
            child
            for container in containers
            for child in (container.values() if isinstance(container, dict) else container)
            if isinstance(child, dict | list)
        ]
        if not containers:
            return
    raise InputError(_DEPTH_MESSAGE)
