"""Tables with one message or segment per row."""

import io
import itertools
import re
from collections.abc import Sequence

from ...errors import InputError
from ..delimited import Header, RawRecord, iterate_raw_records, unquote_cell
from ..fields import compact_field_name, normalize_field_name
from ..message_fields import infer_message_fields
from .discord import is_discord_notice
from .entries import build_transcript
from .message_records import TableRow, infer_conversation_fields, parse_message_records, select_chat_records
from .record_shapes import expand_speaker_keys
from .table_headers import detect_table_layout
from .table_rows import RowRepairer
from .transcript import DEFAULT_READ_OPTIONS, ConversationFormat, Omission, OmissionReason, ReadOptions, Transcript
from .whisper import is_segment_list, parse_segments

_FORMAT_NAME = "table"
_MAX_INFERENCE_ROWS = 10_000
_DISCORD_COLUMN_NAMES = ["authorid", "author", "date", "content"]
_DECORATION_PATTERN = re.compile(r"```\w*+|(?:\|[\s:]*+-|:?---)[-|\s:]*+")  # a Markdown code fence or rule


def parse_table(text: str, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript | None:
    """Parse a table that is delimited by commas, semicolons, tabs or vertical bars.

    Args:
        text: The table. Lines above the header are metadata. Without a header, the columns are named by number.
        options: The choices that override detection.

    Returns:
        The transcript, or `None` if `text` is not a table.

    Raises:
        AmbiguousInputError: If the table has several chats, or several columns could be the text or the speaker.
        InputError: If the table has no text column, or is a dataset.
    """
    layout = detect_table_layout(text, options)
    if layout is None:
        return None
    header, has_header, title_lines = layout
    body = itertools.islice(io.StringIO(text.lstrip("\ufeff"), newline=None), header.line_index, None)
    records = []
    for record in iterate_raw_records(body, header.delimiter, False, header.line_index):
        if isinstance(record, InputError):
            raise record
        records.append(record)
    omissions = [Omission(OmissionReason.METADATA, line.strip()) for line in title_lines if line.strip()]
    names = _make_unique([unquote_cell(cell).strip() for cell in records[0].cells] if has_header else header.names)
    message_records = []
    for record in records:
        line = header.delimiter.join(record.cells).strip()
        if _DECORATION_PATTERN.fullmatch(line) or (has_header and _is_header(record, header)):
            omissions.append(Omission(OmissionReason.METADATA, line))
        elif any(unquote_cell(cell).strip() for cell in record.cells):
            message_records.append(record)
    transcript = _parse_rows(message_records, names, header.delimiter, options)
    return transcript._replace(omissions=[*omissions, *transcript.omissions])


TABLE_FORMAT = ConversationFormat((_FORMAT_NAME,), parse_table)


def _parse_rows(records: Sequence[RawRecord], names: list[str], delimiter: str, options: ReadOptions) -> Transcript:
    if not records:
        return build_transcript([], _FORMAT_NAME)
    regular_records = [record for record in records if len(record.cells) == len(names)] or records
    sample_rows = _build_rows(regular_records[:_MAX_INFERENCE_ROWS], names)
    has_speaker_columns = expand_speaker_keys(sample_rows) is not sample_rows and not options.text_column
    if has_speaker_columns and len(regular_records) == len(records):
        exchanges = expand_speaker_keys(_build_rows(records, names))
        return parse_message_records(exchanges, infer_message_fields(exchanges, options), _FORMAT_NAME)
    fields = infer_conversation_fields(sample_rows, options)
    if not fields.text:
        raise InputError(f"The table has no text column among {names!r:.300}; name that column `text`.", "text_column")
    repairer = RowRepairer(names, delimiter, fields, records)
    rows = select_chat_records([repairer.build_row(record) for record in records], fields, options.chat)
    notices = []
    if list(map(compact_field_name, names[:4])) == _DISCORD_COLUMN_NAMES:
        notices = [row[names[3]] for row in rows if is_discord_notice(row.get(names[3], ""))]
        rows = [row for row in rows if not is_discord_notice(row.get(names[3], ""))]
    parse_rows = parse_segments if is_segment_list(rows, fields) else parse_message_records
    transcript = parse_rows(rows, fields, _FORMAT_NAME)
    omissions = [Omission(OmissionReason.SYSTEM_MESSAGE, notice) for notice in notices]
    return transcript._replace(omissions=[*transcript.omissions, *omissions])


def _build_rows(records: Sequence[RawRecord], names: Sequence[str]) -> list[TableRow]:
    return [TableRow(zip(names, map(unquote_cell, record.cells), strict=False)) for record in records]


def _is_header(record: RawRecord, header: Header) -> bool:
    """Concatenated exports repeat the header."""
    if len(record.cells) != len(header.names):
        return False
    cells = zip(record.cells, header.names, strict=True)
    return all(normalize_field_name(unquote_cell(cell)) == name for cell, name in cells)


def _make_unique(names: Sequence[str]) -> list[str]:
    """Give an unnamed column its number, and add the number to a repeated name, as in `Text (3)`."""
    unique_names: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or str(number)
        while name in unique_names:
            name = f"{name} ({number})"
        unique_names[name] = None
    return list(unique_names)
