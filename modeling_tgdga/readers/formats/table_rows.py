"""Align the cells of a table row with the columns, when its text has unquoted delimiters or line breaks."""

from collections.abc import Sequence

from ...errors import InputError
from ..delimited import RawRecord, unquote_cell
from ..message_fields import MessageFields, is_name, is_time
from .message_records import TableRow


class RowRepairer:
    """Builds rows in which no word of the text is lost to another column.

    Args:
        names: The unique column names.
        delimiter: The field delimiter.
        fields: The inferred columns, which include a text column.
        records: All records of the table.
    """

    def __init__(
        self, names: Sequence[str], delimiter: str, fields: MessageFields, records: Sequence[RawRecord]
    ) -> None:
        self._names = names
        self._delimiter = delimiter
        self._text_index = names.index(fields.text[0])
        self._speaker_index = names.index(fields.speaker[0]) if fields.speaker else None
        self._speakers = {
            self._get_speaker(record.cells) for record in records if len(record.cells) > self._text_index
        } - {""}
        self._time_names = {*fields.time, *fields.end_time, *fields.get_keys("time", "timestamp", "date")}

    def build_row(self, record: RawRecord) -> TableRow:
        """Map the cells of `record` to the columns.

        Args:
            record: A record that is not blank.

        Returns:
            The row. A line that is not a row, such as the second line of an unquoted text, becomes a text alone.

        Raises:
            InputError: If a quoted text contains what looks like the row of a known speaker.
        """
        cells = record.cells
        if self._is_text_line(cells):
            return TableRow({self._names[self._text_index]: self._delimiter.join(cells)})
        if len(cells) > self._text_index:
            self._check_quoted_lines(record)
            cells = self._merge_text_cells(self._merge_leading_cells(cells))
        values = (
            unquote_cell(cell).replace("\\|", "|") if self._delimiter == "|" else unquote_cell(cell) for cell in cells
        )
        return TableRow(zip(self._names, values, strict=False))

    def _get_speaker(self, cells: Sequence[str]) -> str:
        index = self._speaker_index
        return unquote_cell(cells[index]).strip() if index is not None and index < len(cells) else ""

    def _is_text_line(self, cells: Sequence[str]) -> bool:
        speaker = self._get_speaker(cells)
        if len(cells) <= self._text_index:
            return speaker not in self._speakers or any(map(str.strip, cells[(self._speaker_index or 0) + 1 :]))
        if self._text_index == 0 or not cells[1].startswith(" ") or cells[0].lstrip().startswith('"'):
            return False
        # The first delimiter is followed by a space, as in a sentence.
        if self._names[0] in self._time_names:
            return bool(cells[0].strip()) and not any(map(str.isdecimal, cells[0])) and not is_time(",".join(cells[:3]))
        return self._speaker_index == 0 and len(speaker.split()) > 2 and (speaker[0].islower() or not is_name(speaker))

    def _check_quoted_lines(self, record: RawRecord) -> None:
        if self._speaker_index is None:
            return
        for line in record.cells[self._text_index].split("\n")[1:]:
            cells = line.split(self._delimiter)
            has_row_form = len(cells) > max(self._text_index, self._speaker_index, 1) and cells[1][:1] != " "
            if has_row_form and cells[self._speaker_index] in self._speakers:
                raise InputError(
                    f"The quoted text at line {record.line_number} contains the row {line!r:.60}. Check for an "
                    "unclosed quote."
                )

    def _merge_leading_cells(self, cells: list[str]) -> list[str]:
        """Rejoin a date or a name before the text, such as `Mar 4, 2025` or `Li, Ana`, if the row has excess cells."""
        cells = list(cells)
        for index in range(self._text_index):
            if len(cells) <= len(self._names) or cells[index].startswith(" ") or not cells[index + 1].startswith(" "):
                continue
            merged_cell = self._delimiter.join(cells[index : index + 2])
            is_date = self._names[index] in self._time_names and is_time(merged_cell)
            is_full_name = index == self._speaker_index and cells[index + 1].istitle() and is_name(merged_cell)
            next_cell = cells[index + 2] if index + 2 < len(cells) else " "
            if (is_date or is_full_name) and not next_cell.startswith(" "):
                cells[index : index + 2] = [merged_cell]
        return cells

    def _merge_text_cells(self, cells: list[str]) -> list[str]:
        """Give the text the excess cells, and the following cells that continue a sentence or are not a time."""
        start = self._text_index
        cell_count = len(cells)
        while cell_count > len(self._names) and not cells[cell_count - 1].strip():
            cell_count -= 1
        end = start + 1 + max(cell_count - len(self._names), 0)
        if start + 1 < len(self._names) and not cells[start].lstrip().startswith('"'):
            while end < cell_count and self._is_text_continuation(cells[start], cells[end]):
                end += 1
        return [*cells[:start], self._delimiter.join(cells[start:end]), *cells[end:]]

    def _is_text_continuation(self, text_cell: str, cell: str) -> bool:
        next_name = self._names[self._text_index + 1]
        if not cell.strip() or not text_cell.strip():
            return False
        if next_name in self._time_names:
            return any(map(str.isalpha, cell)) and not (is_time(unquote_cell(cell)) and ":" in cell)
        is_padded_row = text_cell.startswith(" ") or self._text_index == 0
        return cell.startswith(" ") and not is_padded_row and self._text_index + 1 != self._speaker_index
