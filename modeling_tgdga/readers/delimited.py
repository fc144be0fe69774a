"""Find the header and the delimiter of CSV, and split its records.

The `csv` module cannot resume after an unclosed quote, and discards the spaces and quotes that are needed to repair a
row with an unquoted delimiter.
"""

import functools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import InputError
from .fields import normalize_field_name
from .files import check_encoding
from .limits import MAX_SERIALIZED_CHARACTERS, LengthLimitError

MAX_HEADER_LINE = 10  # the lines above the header are a title
_MAX_RECORD_LINES = 1_000_000
_MAX_RESCAN_FACTOR = 8  # keeps the recovery from unclosed quotes linear
_QUOTED_CELL = r' *+"(?:[^"]++|"")*+" *+'
_QUOTED_CELL_PATTERN = re.compile(_QUOTED_CELL)
_ESCAPED_CELL = r' *+"(?:[^"\\]++|\\.)*+" *+'  # older versions of whisper.cpp escape quotes with a backslash
_ESCAPED_CELL_PATTERN = re.compile(_ESCAPED_CELL)


class Header(NamedTuple):
    """The 0-based line index of a header, its delimiter and its normalized column names."""

    line_index: int
    delimiter: str
    names: list[str]


class RawRecord(NamedTuple):
    """The 1-based number of a record's first line, and its cells with their quotes and spaces."""

    line_number: int
    cells: list[str]


def find_header(lines: Sequence[str], delimiters: str, score_names: Callable[[list[str]], float]) -> Header | None:
    """Find the line and the delimiter that give the best column names.

    Args:
        lines: The first lines of the table.
        delimiters: The candidate characters.
        score_names: Rates normalized column names. Zero rejects them.

    Returns:
        The header with the highest score, or `None` if all are rejected. Among equal scores, the first line with
        several columns wins, with its most frequent delimiter.
    """
    header = None
    best_score = (0.0, True)
    for line_index, line in enumerate(lines):
        if not line.strip():
            continue
        valid_line = line.encode(errors="replace").decode().lstrip("\ufeff").rstrip("\r\n")
        for delimiter in sorted(filter(line.count, delimiters), key=line.count, reverse=True) or delimiters[0]:
            names = [normalize_field_name(unquote_cell(cell)) for cell in split_cells(valid_line, delimiter)]
            score = (score_names(names), sum(map(bool, names)) > 1)
            if score > best_score:
                header, best_score = Header(line_index, delimiter, names), score
    return header


def split_cells(text: str, delimiter: str) -> list[str]:
    """Split one record into raw cells. A quote that does not enclose a whole cell is an ordinary character."""
    return _compile_patterns(delimiter).cell.findall(delimiter + text) if '"' in text else text.split(delimiter)


def unquote_cell(cell: str) -> str:
    """Return the content of a raw cell: without its enclosing quotes, or else without leading spaces."""
    if _QUOTED_CELL_PATTERN.fullmatch(cell):
        return cell.strip(" ")[1:-1].replace('""', '"')
    if _ESCAPED_CELL_PATTERN.fullmatch(cell):
        return re.sub(r'\\(["\\])', r"\1", cell.strip(" ")[1:-1])
    return cell.lstrip(" ")


def iterate_records(
    fragments: Iterable[str], delimiter: str, strict: bool = True, skipped_line_count: int = 0
) -> Iterator[list[str] | InputError]:
    """Apply `unquote_cell` to the records of `iterate_raw_records`, which has the same arguments."""
    for record in iterate_raw_records(fragments, delimiter, strict, skipped_line_count):
        yield record if isinstance(record, InputError) else list(map(unquote_cell, record.cells))


def iterate_raw_records(
    fragments: Iterable[str], delimiter: str, strict: bool = True, skipped_line_count: int = 0
) -> Iterator[RawRecord | InputError]:
    """Read CSV records, and continue after an invalid one.

    Args:
        fragments: The lines from the header on, with their endings. A long line may be split into several fragments.
        delimiter: The field delimiter.
        strict: Whether a record with an unclosed or misplaced quote is an error, which then covers the lines up to the
            next one that starts a record. Otherwise its first line is a record, in which that quote is text.
        skipped_line_count: The number of lines before `fragments`, for line numbers.

    Yields:
        Each record, or an error for one that is too long or has invalid quoting or encoding.

    Raises:
        InputError: If so many quotes are unclosed that the recovery would take superlinear time.
    """
    source = _LineSource(iter(fragments), skipped_line_count)
    column_count = 0
    while line := source.read_line():
        line_number = source.line_number
        lines, is_valid = _read_record_lines(source, line, delimiter)
        is_too_long = source.has_exceeded_limit(lines)
        if not is_valid or is_too_long or _has_absorbed_records(lines, delimiter, column_count):
            source.unread_lines(lines[1:])
            lines = [line]
            if strict or is_too_long:
                _skip_to_next_record(source, line, delimiter, column_count)
                yield _build_record_error(line_number, source.line_number, is_too_long)
                continue
        text = "".join(lines).removesuffix("\n")
        try:
            check_encoding(text)
        except InputError as error:
            yield InputError(f"The CSV record at line {line_number} is invalid. {error}")
            continue
        cells = split_cells(text, delimiter)
        column_count = column_count or len(cells)
        yield RawRecord(line_number, cells)


class _Patterns(NamedTuple):
    cell: re.Pattern[str]  # a delimiter and the cell after it
    complete_line: re.Pattern[str]
    open_line: re.Pattern[str]  # ends inside a quoted cell


@functools.cache
def _compile_patterns(delimiter: str) -> _Patterns:
    separator = re.escape(delimiter)
    valid_cell = rf'(?:{_QUOTED_CELL}|(?! *+")[^{separator}]*+)'
    leading_cells = rf"(?:{valid_cell}{separator})*+"
    return _Patterns(
        re.compile(rf"{separator}((?:{_QUOTED_CELL}|{_ESCAPED_CELL})(?={separator}|\Z)|[^{separator}]*+)"),
        re.compile(rf"{leading_cells}{valid_cell}\n?"),
        re.compile(rf'{leading_cells} *+"(?:[^"]++|"")*+'),
    )


class _LineSource:
    """Assembles lines from fragments, and takes back the lines that a failed record has read."""

    def __init__(self, fragments: Iterator[str], line_number: int) -> None:
        self.line_number = line_number
        self._fragments = fragments
        self._unread_lines: deque[str] = deque()
        self._rescan_budget = 2**16

    def read_line(self) -> str:
        """Return the next line, which is truncated soon after the length limit, or `""` at the end."""
        line = self._unread_lines.popleft() if self._unread_lines else self._assemble_line()
        self.line_number += bool(line)
        return line

    def unread_lines(self, lines: Sequence[str]) -> None:
        """Make `lines`, which are the most recently read ones, the next lines."""
        self.line_number -= len(lines)
        self._rescan_budget -= sum(map(len, lines))
        if self._rescan_budget < 0:
            raise InputError(f"The CSV has too many unclosed quotes around line {self.line_number}. Check its quotes.")
        self._unread_lines.extendleft(reversed(lines))

    @staticmethod
    def has_exceeded_limit(lines: Sequence[str]) -> bool:
        """Return whether `lines` are too long for one record."""
        return len(lines) > _MAX_RECORD_LINES or sum(map(len, lines)) > MAX_SERIALIZED_CHARACTERS

    def _assemble_line(self) -> str:
        line_fragments = []
        character_count = 0
        for fragment in self._fragments:
            if character_count <= MAX_SERIALIZED_CHARACTERS:
                line_fragments.append(fragment)
                character_count += len(fragment)
            if fragment.endswith("\n"):
                break
        self._rescan_budget += _MAX_RESCAN_FACTOR * character_count
        return "".join(line_fragments)


def _read_record_lines(source: _LineSource, line: str, delimiter: str) -> tuple[list[str], bool]:
    """Read until no quote is open. Return the lines, and whether their quoting is valid."""
    lines = [line]
    if '"' not in line:
        return lines, True
    patterns = _compile_patterns(delimiter)
    character_count = len(line)
    while patterns.open_line.fullmatch(line):
        is_within_limits = character_count <= MAX_SERIALIZED_CHARACTERS and len(lines) <= _MAX_RECORD_LINES
        if not (is_within_limits and (line := source.read_line())):
            return lines, False
        lines.append(line)
        character_count += len(line)
        line = '"' + line
    return lines, bool(patterns.complete_line.fullmatch(line))


def _has_absorbed_records(lines: Sequence[str], delimiter: str, column_count: int) -> bool:
    """Detect two stray quotes that enclose whole records: the next row number, or all tabs of a row in each line."""
    if len(lines) == 1 or column_count < 2:
        return False
    if delimiter == "\t":
        return all(line.count("\t") == column_count - 1 for line in lines if line.strip())
    first_cell = lines[0].partition(delimiter)[0]
    if not (first_cell.isdecimal() and len(first_cell) < 20):
        return False
    next_row_pattern = re.compile(rf"{int(first_cell) + 1}{re.escape(delimiter)}(?![\d\s])")
    return any(next_row_pattern.match(line) and line.count(delimiter) >= column_count - 1 for line in lines[1:])


def _skip_to_next_record(source: _LineSource, first_line: str, delimiter: str, column_count: int) -> None:
    """Skip the lines that have the wrong number of cells, or a first cell of another form than in `first_line`."""
    patterns = _compile_patterns(delimiter)
    first_cell = first_line.partition(delimiter)[0]
    has_key = bool(re.fullmatch(r'"[^"\s]++"|[^"\s]++', first_cell))
    while line := source.read_line():
        cells = split_cells(line.removesuffix("\n"), delimiter)
        closes_quote = line.count('"') % 2 and line.rstrip().endswith('"') and not cells[0].isdecimal()
        has_all_cells = len(cells) >= column_count and not closes_quote
        has_key_form = " " not in cells[0].strip() and cells[0].isdecimal() == first_cell.isdecimal()
        if (has_all_cells or patterns.open_line.fullmatch(line)) and (has_key_form or not has_key) and line.strip():
            source.unread_lines([line])
            return


def _build_record_error(first_line_number: int, last_line_number: int, is_too_long: bool) -> InputError:
    is_single_line = first_line_number == last_line_number
    location = f"line {first_line_number}" if is_single_line else f"lines {first_line_number} to {last_line_number}"
    if is_too_long:
        return LengthLimitError(
            f"The CSV record at {location} has an unclosed quote, or exceeds the limit of "
            f"{MAX_SERIALIZED_CHARACTERS:,} characters or {_MAX_RECORD_LINES:,} lines."
        )
    return InputError(f'The CSV record at {location} has an unclosed quote, or a quote that is not doubled ("").')
