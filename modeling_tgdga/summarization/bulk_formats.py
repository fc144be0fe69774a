"""The output formats of a bulk run. Each encodes one row as one line, so that a run can resume at any line."""

import csv
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from ..errors import InputError
from ..schema.results import SummaryResult
from ..utils.escaping import escape_cell
from ..utils.files import check_output_suffix, get_format_suffix

OutputRow = Mapping[str, object]

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_COLUMN_NAMES = ("id", "summary_text", "truncated", "error")
_DETAIL_KEYS = ("sources", "unsupported", "support_score", "quoted")


class RowFormat(Protocol):
    """Encodes and decodes lines, which exclude their line terminator. `header` is empty if the format has none."""

    header: bytes

    def encode_id(self, row_id: object) -> str:
        """Return the text that stands for `row_id` in a line."""

    def encode_row(self, row: OutputRow) -> bytes:
        """Return the line for `row`."""

    def decode_line(self, line: bytes) -> tuple[str, bool] | None:
        """Return the encoded id and whether the row is an error, or `None` if `line` is not a complete output row."""

    def is_partial_line(self, line: bytes, is_first_line: bool) -> bool:
        """Return whether `line` can be the start of a row whose write was interrupted."""


class JsonLinesFormat:
    """One JSON object per line, with `id` as its first key."""

    header = b""

    def encode_id(self, row_id: object) -> str:
        return json.dumps(row_id, ensure_ascii=False, default=str)  # an id from Parquet may be a date

    def encode_row(self, row: OutputRow) -> bytes:
        return json.dumps(row, ensure_ascii=False, default=str).encode(errors="backslashreplace")

    def decode_line(self, line: bytes) -> tuple[str, bool] | None:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            return None
        if not (isinstance(row, dict) and "id" in row and ("summary_text" in row or row.keys() == {"id", "error"})):
            return None
        return self.encode_id(row["id"]), "summary_text" not in row

    def is_partial_line(self, line: bytes, is_first_line: bool) -> bool:
        row_start = b'{"id": '
        return row_start.startswith(line[: len(row_start)])


class DelimitedFormat:
    """CSV or TSV. A line break in a cell becomes a space, and an apostrophe precedes what would be a formula."""

    def __init__(self, delimiter: str) -> None:
        self._delimiter = delimiter
        self.header = delimiter.join(_COLUMN_NAMES).encode()

    def encode_id(self, row_id: object) -> str:
        return _format_cell(row_id)

    def encode_row(self, row: OutputRow) -> bytes:
        buffer = io.StringIO()
        cells = [_format_cell(row.get(name, "")) for name in _COLUMN_NAMES]
        csv.writer(buffer, delimiter=self._delimiter, lineterminator="").writerow(cells)
        return buffer.getvalue().encode(errors="backslashreplace")

    def decode_line(self, line: bytes) -> tuple[str, bool] | None:
        try:
            row_id, summary_text, _, error = next(csv.reader([line.decode()], delimiter=self._delimiter, strict=True))
        except (ValueError, csv.Error):
            return None
        return row_id, bool(error and not summary_text)

    def is_partial_line(self, line: bytes, is_first_line: bool) -> bool:
        return not is_first_line  # a row follows the header


def select_row_format(path: Path | None, include_details: bool) -> RowFormat:
    """Select the format that the suffix of `path` declares. The default is JSON Lines.

    Args:
        path: the output file, or `None` for standard output.
        include_details: whether the rows have nested fields.

    Returns:
        The format.

    Raises:
        InputError: if the suffix declares an unsupported format, or a flat one while `include_details` is set.
    """
    if path is None:
        return JsonLinesFormat()
    check_output_suffix(path, (*_JSON_LINES_SUFFIXES, *_DELIMITERS), "output")
    delimiter = _DELIMITERS.get(get_format_suffix(path))
    if delimiter is None:
        return JsonLinesFormat()
    if include_details:
        raise InputError(f"{path} cannot hold the nested fields of a JSON result; use the suffix .jsonl.", "output")
    return DelimitedFormat(delimiter)


def remove_details(result: SummaryResult) -> OutputRow:
    """Return the summary, the minutes without their citations, `answered`, and `truncated` if it is true."""
    fields: dict[str, object] = {"summary_text": result["summary_text"]}
    if result["truncated"]:
        fields["truncated"] = True
    if "decisions" in result:
        fields["topic"] = result["topic"]
        fields["decisions"] = list(map(_remove_line_details, result["decisions"]))
        fields["action_items"] = list(map(_remove_line_details, result["action_items"]))
    if "answered" in result:
        fields["answered"] = result["answered"]
    return fields


def _remove_line_details(line: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in line.items() if key not in _DETAIL_KEYS}


def _format_cell(value: object) -> str:
    return escape_cell(json.dumps(value) if isinstance(value, bool) else str(value))
