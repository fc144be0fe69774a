"""Stream the records of JSON, CSV and Parquet files.

Each reader yields an `InputError` for an invalid record and continues. It raises only if the remainder of the file
cannot be read.
"""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..readers.delimited import MAX_HEADER_LINE, Header, find_header, iterate_records
from ..readers.fields import ID_COLUMN_NAMES, SPEAKER_FIELD_NAMES, SUMMARY_COLUMN_NAMES, TEXT_FIELD_NAMES
from ..readers.files import CHUNK_SIZE, iterate_line_fragments, join_fragments, open_text, parse_json_line
from ..readers.json_parsing import decode_json, skip_separator, split_json_array
from ..readers.limits import MAX_SERIALIZED_CHARACTERS
from ..utils.files import get_format_suffix

Record = dict[str, Any] | InputError

_CSV_DELIMITERS = ",;\t"
_OTHER_COLUMN_NAMES = frozenset(
    (*ID_COLUMN_NAMES, *SUMMARY_COLUMN_NAMES, *SPEAKER_FIELD_NAMES, *TEXT_FIELD_NAMES, "prediction", "summary text")
)
_MAX_PADDED_COLUMNS = 256  # bounds the work for a short row under a wide header
_PARQUET_BATCH_SIZE = 64
_LIST_CELL_PATTERN = re.compile(r"""\[\s*+[\["'{].*\]""", re.DOTALL)
_LITERAL_TOKEN_PATTERN = re.compile(r"""'[^'\\]*+(?:\\.[^'\\]*+)*+'?|"[^"\\]*+(?:\\.[^"\\]*+)*+"?|\S""", re.DOTALL)
_MAX_LITERAL_TOKENS = 500_000  # Python's parser needs several hundred bytes for each token


def decode_json_record(text: str | InputError) -> Record:
    """Return the object in `text`, or the error that prevents decoding it."""
    if isinstance(text, InputError):
        return text
    try:
        return parse_json_line(text)
    except InputError as error:
        return error


def is_json_array_file(path: Path) -> bool:
    """Return whether `path` starts as a JSON array. A `.jsonl` file must also be invalid as JSON Lines."""
    with open_text(path) as file:
        head = file.read(CHUNK_SIZE)
    first_line, _, remainder = head[skip_separator(head) :].partition("\n")
    is_first_of_several_rows = first_line.rstrip().endswith("]") and skip_separator(remainder) < len(remainder)
    return first_line.startswith("[") and not (get_format_suffix(path) == ".jsonl" and is_first_of_several_rows)


def read_json_records(path: Path) -> Iterator[Record]:
    """Yield the elements of the JSON array in `path`."""
    with open_text(path) as file:
        head = file.read(CHUNK_SIZE)
        chunks = itertools.chain([head[skip_separator(head) :]], iter(partial(file.read, CHUNK_SIZE), ""))
        elements = join_fragments(split_json_array(chunks))
        yield from map(decode_json_record, filter(None, elements))


def read_csv_header(path: Path, known_names: Collection[str]) -> Header:
    """Find the header of a CSV file.

    Args:
        path: The file.
        known_names: The normalized names of the input column and the explicit columns.

    Returns:
        The line with the most known names, or else the first line that is neither blank nor Excel's `sep=` directive.
    """

    def score_names(names: list[str]) -> float:
        if not any(names) or names[0].startswith("sep="):
            return 0
        return 0.5 + 2 * len(set(names).intersection(known_names)) + len(set(names) & _OTHER_COLUMN_NAMES)

    with open_text(path) as file:
        lines = list(itertools.islice(iterate_line_fragments(file), MAX_HEADER_LINE))
    return find_header(lines, _CSV_DELIMITERS, score_names) or Header(0, ",", [])


def read_csv_records(path: Path, header: Header) -> Iterator[Record]:
    """Yield the non-blank rows of `path` below `header`. An empty cell is `None`, and a list literal is decoded."""
    with open_text(path) as file:
        fragments = itertools.islice(iterate_line_fragments(file), header.line_index, None)
        is_strict = header.delimiter != "\t"  # TSV has no quoting rules, although Excel quotes some cells
        records = iterate_records(fragments, header.delimiter, is_strict, header.line_index)
        rows = (cells for cells in records if isinstance(cells, InputError) or "".join(cells).strip())
        names = next(rows, [])
        if isinstance(names, InputError):
            raise names
        duplicate_names = [name for name, count in Counter(names).items() if name and count > 1]
        if duplicate_names:
            raise InputError(f"The header has two columns named {duplicate_names[0]!r}; rename one.")
        for cells in rows:
            if isinstance(cells, InputError):
                yield cells
            elif cells not in (names, ["```"]):  # a repeated header, or the end of a code fence
                yield _build_csv_record(names, cells)


def read_parquet_records(path: Path) -> Iterator[Record]:
    """Yield the rows of the Parquet file `path`."""
    import pyarrow.parquet  # slow to import

    try:
        with path.open("rb") as stream:
            parquet_file = pyarrow.parquet.ParquetFile(stream)
            for group_index in range(parquet_file.num_row_groups):
                group = parquet_file.metadata.row_group(group_index)
                # The metadata has the uncompressed size of a row group, but not of a single row.
                if group.total_byte_size > group.num_rows * MAX_SERIALIZED_CHARACTERS:
                    message = (
                        f"The rows of this row group exceed the limit of {MAX_SERIALIZED_CHARACTERS:,} bytes each."
                    )
                    yield from itertools.repeat(InputError(message), group.num_rows)
                    continue
                for batch in parquet_file.iter_batches(_PARQUET_BATCH_SIZE, row_groups=[group_index]):
                    yield from (_convert_arrow_row(batch.slice(index, 1)) for index in range(batch.num_rows))
    except pyarrow.ArrowException as error:
        raise InputError(f"The file is not valid Parquet: {error}") from error


def _convert_arrow_row(batch: Any) -> Record:
    try:
        return batch.to_pylist()[0]
    except (ValueError, OverflowError) as error:  # invalid UTF-8, or a date outside Python's range
        return InputError(f"The row cannot be decoded: {error}.")


def _build_csv_record(names: Sequence[str], cells: Sequence[str]) -> Record:
    if any(map(str.strip, cells[len(names) :])):
        return InputError(f"The row has {len(cells)} cells for {len(names)} columns; quote the cells with delimiters.")
    try:
        return dict.fromkeys(names[:_MAX_PADDED_COLUMNS]) | dict(zip(names, map(_parse_cell, cells), strict=False))
    except InputError as error:
        return error


def _parse_cell(text: str) -> object:
    """Decode a list of documents or turns that is written as JSON or as a Python literal."""
    if not _LIST_CELL_PATTERN.fullmatch(text):
        return text or None
    with suppress(InputError):
        return decode_json(text)
    if next(itertools.islice(_LITERAL_TOKEN_PATTERN.finditer(text), _MAX_LITERAL_TOKENS, None), None):
        raise InputError(f"A list in a cell exceeds the limit of {_MAX_LITERAL_TOKENS:,} tokens; use JSON Lines.")
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text)
    return text
