"""Convert the tables of HTML, Markdown and DOCX files to paragraphs."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from ..limits import MAX_CLUSTER_CHARACTERS, check_length

Cell = list[str]  # its paragraphs
# Takes the rows, and whether the file marks the first one as a header.
TableFormatter = Callable[[Sequence[Sequence[Cell]], bool], list[str]]

_MAX_SPAN = 64
_MAX_HEADER_CHARACTERS = 60
_MAX_DATA_CELL_CHARACTERS = 500
# A digit that is not part of a year, a quarter or a half-year.
_VALUE_PATTERN = re.compile(r"(?<![\dQH])(?!(?:19|20)\d\d\b)\d")


def format_rows_as_sentences(rows: Sequence[Sequence[Cell]], has_header: bool) -> list[str]:
    """Write each row as a sentence that is intelligible alone, such as `Item: date; Plan: 1 June; Now: 18 August.`

    Args:
        rows: The cells of each row.
        has_header: Whether the file marks the first row as a header. Otherwise it is one if it has three or more short
            labels.

    Returns:
        The sentences. A table that only lays out a page gives the paragraphs of its cells.

    Raises:
        InputError: If the repeated headers make the text exceed `MAX_CLUSTER_CHARACTERS`.
    """
    texts = _join_cells(rows)
    cell_lengths = (len(text) for row in texts for text in row)
    if _is_single_column(texts) or (not has_header and max(cell_lengths) > _MAX_DATA_CELL_CHARACTERS):
        return list_cell_paragraphs(rows, has_header)
    sentences = []
    character_count = 0
    for sentence in _iterate_sentences(texts, has_header):
        character_count += len(sentence)
        check_length(character_count, MAX_CLUSTER_CHARACTERS, "A table")
        sentences.append(sentence if sentence.endswith((".", "!", "?")) else f"{sentence}.")
    return sentences


def format_rows_as_lines(rows: Sequence[Sequence[Cell]], has_header: bool) -> list[str]:
    """Write each row as a line of tab-separated cells, for the conversation formats. See `TableFormatter`."""
    texts = _join_cells(rows)
    return list_cell_paragraphs(rows, has_header) if _is_single_column(texts) else ["\t".join(row) for row in texts]


def list_cell_paragraphs(rows: Sequence[Sequence[Cell]], has_header: bool) -> list[str]:
    """Return the paragraphs of all cells, in reading order. See `TableFormatter`."""
    return [paragraph for row in rows for cell in row for paragraph in cell]


def parse_span(value: str | None, default: int = 1) -> int:
    """Return the number of rows or columns in the attribute `value`, or `default` if it is missing or malformed."""
    return min(int(value), _MAX_SPAN) if value and value.isdecimal() and len(value) < 5 else default


def copy_spanning_cell(cell: Cell) -> Cell:
    """Return what `cell` contributes to a further row that it spans: its text if that is a label, or else nothing."""
    return cell if len(cell) == 1 and len(cell[0]) <= _MAX_HEADER_CHARACTERS else []


def _join_cells(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    texts = ([" ".join(" ".join(cell).split()) for cell in row] for row in rows)
    return [row for row in texts if any(row)]


def _is_single_column(rows: Sequence[Sequence[str]]) -> bool:
    return all(sum(map(bool, row)) <= 1 for row in rows)


def _iterate_sentences(rows: list[list[str]], has_header: bool) -> Iterator[str]:
    header: Sequence[str] = ()
    is_first_row = True
    for index, row in enumerate(rows):
        values = list(filter(None, row))
        if len(values) == 1 and row[0]:  # a title or a subheading that spans the table
            yield values[0]
            continue
        if is_first_row and index + 1 < len(rows) and _is_header(row, has_header):
            header = [label.rstrip(": ") for label in row]
        elif header:
            pairs = zip(itertools.chain(header, itertools.repeat("")), row, strict=False)
            yield "; ".join(f"{label}: {value}" if label else value for label, value in pairs if value)
        else:
            yield (
                f"{values[0].rstrip(': ')}: {values[1]}" if len(values) == 2 else "; ".join(values).replace(":; ", ": ")
            )
        is_first_row = False


def _is_header(row: Sequence[str], is_marked: bool) -> bool:
    if max(map(len, row)) > _MAX_HEADER_CHARACTERS:
        return False
    has_labels = not any(_VALUE_PATTERN.search(text) or text.endswith((":", ".")) for text in row)
    return is_marked or (len(row) >= 3 and has_labels)
