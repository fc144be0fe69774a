"""Recognize a table by its header, or by the form of its rows."""

import io
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..delimited import MAX_HEADER_LINE, Header, RawRecord, find_header, iterate_raw_records, unquote_cell
from ..fields import (
    END_TIME_FIELD_NAMES,
    ID_COLUMN_NAMES,
    INPUT_COLUMN_NAMES,
    SECONDARY_TEXT_FIELD_NAMES,
    SPEAKER_FIELD_NAMES,
    TEXT_FIELD_NAMES,
    TIME_FIELD_NAMES,
    compact_field_name,
    normalize_field_name,
)
from ..message_fields import SAMPLE_SIZE, is_majority, is_name, is_prose, is_time
from .names import is_common_word
from .transcript import ReadOptions

_DELIMITERS = ",;\t|"
_DETECTION_CHARACTERS = 20_000
_TEXT_NAMES = frozenset(TEXT_FIELD_NAMES + SECONDARY_TEXT_FIELD_NAMES + INPUT_COLUMN_NAMES)
_OTHER_NAMES = frozenset(SPEAKER_FIELD_NAMES + TIME_FIELD_NAMES + END_TIME_FIELD_NAMES + ID_COLUMN_NAMES)
_LABELLED_LINE_PATTERN = re.compile(r'[^\s:,;|"#][^:,;|\t"]{0,60}(?:\d:\d\d[^:,;|\t"]{0,60}){0,2}: (.*)')


class TableLayout(NamedTuple):
    """The start of a table.

    Args:
        header: The first line of the table, its delimiter and its column names.
        has_header: Whether that line has the names. Otherwise it is a row, and the names are the column numbers.
        title_lines: The lines above the table.
    """

    header: Header
    has_header: bool
    title_lines: Sequence[str]


def detect_table_layout(text: str, options: ReadOptions) -> TableLayout | None:
    """Detect a table from the start of a text.

    Args:
        text: Any text.
        options: With `input_format` or an explicit column, any text with a delimiter in each row is a table.

    Returns:
        The layout, or `None` if `text` is not a table.
    """
    is_declared = bool(options.input_format or options.text_column or options.speaker_column)
    lines = list(itertools.islice(io.StringIO(text[:_DETECTION_CHARACTERS], newline=None), SAMPLE_SIZE))
    explicit_names = {compact_field_name(name) for name in (options.text_column, options.speaker_column) if name}
    candidate_lines = ["" if _LABELLED_LINE_PATTERN.match(line) else line for line in lines[:MAX_HEADER_LINE]]
    header = find_header(candidate_lines, _DELIMITERS, lambda names: _score_names(names, explicit_names))
    if header:
        is_table = is_declared or _has_table_body(lines, header)
        return TableLayout(header, True, lines[: header.line_index]) if is_table else None
    for delimiter in _DELIMITERS if lines else "":
        if delimiter not in (lines if is_declared else candidate_lines)[0]:
            continue
        rows = _split_rows(lines, delimiter)
        rows = rows[:-1] if len(text) > _DETECTION_CHARACTERS or len(lines) == SAMPLE_SIZE else rows
        width = min(map(len, rows), default=0)
        if width > 1 and _has_unknown_header(rows, delimiter):
            names = [normalize_field_name(unquote_cell(cell)) for cell in rows[0]]
            return TableLayout(Header(0, delimiter, names), True, [])
        # Without a header, tab-separated lines are a text layout.
        if width > 1 and (is_declared or (delimiter in ",;" and _has_speaker_and_text_cells(rows, width))):
            return TableLayout(Header(0, delimiter, [str(number) for number in range(1, width + 1)]), False, [])
    return None


def _split_rows(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    records = iterate_raw_records(lines, delimiter, strict=False)
    return [record.cells for record in records if isinstance(record, RawRecord) and "".join(record.cells).strip()]


def _score_names(names: list[str], explicit_names: set[str]) -> int:
    """Count the known names of a line that has several columns, none of which is a sentence."""
    compact_names = set(map(compact_field_name, filter(None, names)))
    known_names = compact_names & (_TEXT_NAMES | _OTHER_NAMES | explicit_names)
    if len(compact_names) < 2 or not known_names:
        return 0
    if len(known_names) > 1 and not known_names.isdisjoint(_TEXT_NAMES):
        return len(known_names)
    is_plain = all(len(name.split()) <= 3 and (is_name(name) or not name) and not is_time(name) for name in names)
    return len(known_names) * (is_plain and not known_names <= {"role", "user", "who", "from", "person", "time"})


def _has_table_body(lines: Sequence[str], header: Header) -> bool:
    """Reject a line of a chat that resembles a header: speech precedes it, or rows do not follow it."""
    for line in lines[: header.line_index]:
        labelled_line = _LABELLED_LINE_PATTERN.match(line)
        speech = (labelled_line[1] if labelled_line else "").rstrip(f"{header.delimiter} ")
        if speech.endswith(("?", "!", ":")) or (speech.endswith(".") and is_prose(speech)):
            return False
    rows = _split_rows(lines[header.line_index + 1 :], header.delimiter)
    compact_names = list(map(compact_field_name, header.names))
    if compact_names[0] not in _TEXT_NAMES:
        labelled_count = sum(bool(_LABELLED_LINE_PATTERN.match(cells[0])) for cells in rows)
        is_below_labelled_line = any(map(_LABELLED_LINE_PATTERN.match, lines[: header.line_index]))
        if 2 * labelled_count > len(rows) or (labelled_count and is_below_labelled_line):
            return False
    if not rows:
        return header.line_index == 0 and not _TEXT_NAMES.isdisjoint(compact_names)
    if sum(name in _TEXT_NAMES or name in _OTHER_NAMES for name in compact_names) == 1:
        return is_majority(lambda cells: len(cells) == len(header.names), rows)
    return 3 * sum(len(cells) > 1 for cells in rows) >= len(rows)


def _has_unknown_header(rows: Sequence[list[str]], delimiter: str) -> bool:
    """Test for short names that do not recur in their columns, above rows of that width with prose in one column."""
    names, *body = ([unquote_cell(cell).strip() for cell in row] for row in rows)
    if len(body) < 2 or any(len(row) < len(names) or row[1].startswith(" ") for row in rows):
        return False
    if not all(
        is_name(name) and not (is_time(name) or is_common_word(name)) and len(name.split()) < 4 for name in names
    ):
        return False
    columns = list(zip(*body, strict=False))
    if any(name in column for name, column in zip(names, columns, strict=False)):
        return False
    has_number_column = any(all(map(is_time, column)) for column in columns)
    return (has_number_column or delimiter in ",;") and any(is_majority(is_prose, column) for column in columns)


def _has_speaker_and_text_cells(rows: Sequence[list[str]], width: int) -> bool:
    """Test for times or numbers, then a name, then a text."""
    for index in range(width - 1):
        cells = [unquote_cell(row[index]) for row in rows]
        if any(row[index + 1].startswith(" ") for row in rows):
            return False
        if not all(map(is_time, cells)):
            has_text = any(is_prose(unquote_cell(cell)) for row in rows for cell in row[index + 1 :])
            return (
                len(rows) > 1
                and has_text
                and all(cell[:1].isalpha() and (is_name(cell) or cell.endswith(":")) for cell in cells)
            )
    return False
