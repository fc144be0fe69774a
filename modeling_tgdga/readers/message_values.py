"""Convert the value of a message field, which may be a scalar, a list or a nested record, to a string."""

import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ..nlp.normalization import normalize_text
from .fields import (
    PERSON_NAME_FIELD_NAMES,
    SECONDARY_TEXT_FIELD_NAMES,
    SPEAKER_FIELD_NAMES,
    TEXT_FIELD_NAMES,
    Record,
    compact_field_name,
    get_string,
)
from .formats.document_tables import format_rows_as_lines
from .formats.html_text import extract_html_paragraphs

_MAX_DEPTH = 4
_NESTED_TEXT_NAMES = (*TEXT_FIELD_NAMES, *SECONDARY_TEXT_FIELD_NAMES)
_NESTED_SPEAKER_NAMES = (*PERSON_NAME_FIELD_NAMES, "profile", *SPEAKER_FIELD_NAMES, "label", "email", "application")
# Content parts of chat-completion APIs that are not addressed to the other party.
_INTERNAL_PART_PATTERN = re.compile(r".*(?:tool|function|thinking|reasoning|thought).*")
_NUMBER_PATTERN = re.compile(r"\d{1,20}+(?:\.\d{1,20}+)?(?:[Ee][+-]?\d\d?)?")
_GROUP_SEPARATOR_PATTERN = re.compile(r"(?<=\d) (?=\d{3}\b)")
_MIN_UNIX_TIME = 10**8  # 1973. A smaller number is an offset or an index.
_MAX_UNIX_TIME = 10**10


def extract_text(value: object, separator: str = " ", depth: int = 0) -> str:
    """Extract the text of a string, a number, a list of parts or a nested record.

    Args:
        value: The value of a text field.
        separator: Joins the parts of a list, unless the spaces are parts of their own.
        depth: The nesting level of `value`.

    Returns:
        The unnormalized text, without tool calls and images. It is empty for `None` and NaN.
    """
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return "" if value != value else str(value)
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(value, list | tuple):
        parts = [extract_text(part, separator, depth + 1) for part in value]
        return ("" if " " in parts else separator).join(parts)
    if not isinstance(value, Mapping):
        return ""
    fields = compact_fields(value)
    content_type = get_string(fields, "type", "contenttype")
    if _INTERNAL_PART_PATTERN.fullmatch(content_type[:50]) or fields.get("thought") is True:
        return ""
    texts = (extract_text(fields[name], separator, depth + 1) for name in _NESTED_TEXT_NAMES if name in fields)
    text = next(filter(None, texts), "")
    return " ".join(extract_html_paragraphs(text, format_rows_as_lines)) if content_type == "html" else text


def extract_speaker(value: object, depth: int = 0) -> str:
    """Extract the label of a string, a number or a user record.

    Args:
        value: The value of a speaker field.
        depth: The nesting level of `value`.

    Returns:
        The normalized label. A user record gives its name if it has one, and otherwise its id.

    Raises:
        InputError: If the label contains an unpaired surrogate.
    """
    if isinstance(value, bool) or depth > _MAX_DEPTH:
        return ""
    if isinstance(value, str | int | float):
        return normalize_text(extract_text(value))
    if isinstance(value, list) and len(value) == 1:
        return extract_speaker(value[0], depth + 1)
    if not isinstance(value, Mapping):
        return ""
    fields = compact_fields(value)
    full_name = f"{get_string(fields, 'firstname', 'givenname')} {get_string(fields, 'lastname', 'familyname')}"
    names = [name for name in (*_NESTED_SPEAKER_NAMES, *fields) if name in fields and name not in ("id", "type")]
    labels = (extract_speaker(fields[name], depth + 1) for name in dict.fromkeys(names))
    return normalize_text(full_name) or next(filter(None, labels), "") or normalize_text(get_string(fields, "id"))


def compact_fields(record: Record) -> dict[str, object]:
    """Return a copy of `record` with `compact_field_name` applied to its keys."""
    return {compact_field_name(name): value for name, value in record.items()}


def parse_number(value: object) -> float | None:
    """Return a non-negative number, which may be a string as a spreadsheet writes it, or else `None`."""
    if isinstance(value, str):
        text = _GROUP_SEPARATOR_PATTERN.sub("", unicodedata.normalize("NFKC", value[:60])).replace(",", ".").strip()
        value = float(text) if _NUMBER_PATTERN.fullmatch(text) else None
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e21:
        return float(value)
    return None


def format_time(value: object) -> str:
    """Return a Unix time in seconds, milliseconds or microseconds as ISO 8601, and another scalar as it is written."""
    if isinstance(value, Mapping):
        value = value.get("$date")  # MongoDB's Extended JSON
    number = parse_number(value) or 0
    for units_per_second in (1, 10**3, 10**6):
        if _MIN_UNIX_TIME <= number / units_per_second < _MAX_UNIX_TIME:
            return datetime.fromtimestamp(math.floor(number / units_per_second), UTC).isoformat()
    if value is None or isinstance(value, Mapping | list | tuple) or value != value:
        return ""
    return normalize_text(str(value))


def parse_standard_time(time: str) -> datetime | None:
    """Parse ISO 8601 or RFC 2822, taking a missing offset as UTC. Any other string gives `None`."""
    if time[4:5] == "-" or time[3:5] == ", ":
        with suppress(ValueError, OverflowError):
            parsed_time = datetime.fromisoformat(time) if time[4] == "-" else parsedate_to_datetime(time)
            return parsed_time if parsed_time.tzinfo else parsed_time.replace(tzinfo=UTC)
    return None
