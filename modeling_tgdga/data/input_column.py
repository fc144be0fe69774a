"""Choose the input column of a dataset row by its name and its content."""

import re
from collections.abc import Mapping
from typing import Any

from ..readers.fields import INPUT_COLUMN_NAMES, TEXT_FIELD_NAMES, UNTYPED_COLUMN_NAMES
from ..readers.formats.transcript import AmbiguousInputError

_CANONICAL_NAMES = ("dialogue", "messages", "documents")
_MAX_LABEL_WORDS = 8
_MAX_LABEL_CHARACTERS = 300
_SENTENCE_PATTERN = re.compile(r": \S|\n\S|[.!?…]\W?$|[。？！]")


def select_input_column(fields: Mapping[str, Any]) -> str | None:
    """Choose among the default input columns. One that holds only a label, such as a file name, yields to a text.

    Args:
        fields: The values of a row by normalized column name.

    Returns:
        The name, or `None` if the input column is missing or empty.

    Raises:
        AmbiguousInputError: If another column has a text of comparable length. `dialogue`, `messages` and `documents`
            are never ambiguous if they have a text.
    """
    names = [name for name in INPUT_COLUMN_NAMES if fields.get(name) is not None]
    has_canonical_column = any(name in fields for name in _CANONICAL_NAMES)
    if has_canonical_column and all(name in UNTYPED_COLUMN_NAMES for name in names):
        return None  # the input is empty in this row, and a column such as `source` is no substitute
    text_names = [name for name in names if not _is_label(fields[name])]
    if not text_names:
        has_empty_column = any(name in fields and name not in names for name in INPUT_COLUMN_NAMES)
        names = [name for name in names if name in _CANONICAL_NAMES or not has_empty_column]
        # A column such as `body` is not read by default, but is the likelier input than a label.
        other_names = [name for name in TEXT_FIELD_NAMES if name not in names and not _is_label(fields.get(name))]
        if names and (other_names or (len(names) > 1 and names[0] not in _CANONICAL_NAMES)):
            raise AmbiguousInputError("Several columns could be the input", names + other_names, "input_column")
        return names[0] if names else None
    name, *other_names = text_names
    if name not in _CANONICAL_NAMES and other_names:
        min_length = len(str(fields[name])) / 2
        rivals = [other for other in other_names if fields[other] != fields[name]]
        if rivals := [other for other in rivals if len(str(fields[other])) >= min_length]:
            raise AmbiguousInputError("Several columns could be the input", [name, *rivals], "input_column")
    return name


def _is_label(value: object) -> bool:
    """Test for a number, or for short strings without sentences or speakers: a title, a file name or a list of URLs."""
    if isinstance(value, list):
        return all(not isinstance(element, list) and _is_label(element) for element in value)
    if not isinstance(value, str):
        return not isinstance(value, Mapping | tuple)
    text = value[: _MAX_LABEL_CHARACTERS + 1].strip()
    is_short = len(text) < _MAX_LABEL_CHARACTERS and len(text.split()) <= _MAX_LABEL_WORDS
    return is_short and not _SENTENCE_PATTERN.search(text)
