"""Render a result as a Word document."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..utils.escaping import replace_control_characters
from .layout import ACTION_ITEM_COLUMNS, Layout, Line

if TYPE_CHECKING:
    from docx.document import Document

_COLUMN_WIDTH_FRACTIONS = (0.22, 0.56, 0.22)  # of `ACTION_ITEM_COLUMNS`


def render_docx(layout: Layout) -> bytes:
    """Return `layout` as the content of a `.docx` file, formatted with Word's built-in styles."""
    import docx  # slow to import

    document = docx.Document()
    properties = document.core_properties  # the template's values describe python-docx
    properties.author = ""
    properties.comments = ""
    properties.created = datetime.now(UTC)
    properties.modified = datetime.now(UTC)

    def add_paragraph(text: str, style: str | None = None) -> None:
        document.add_paragraph(replace_control_characters(text), style)

    add_paragraph(layout.title, "Title")
    for block in layout.blocks:
        if block.heading:
            add_paragraph(block.heading, "Heading 1")
        if block.location:
            add_paragraph(block.location, "Caption")
        if block.paragraph is not None:
            add_paragraph(block.paragraph)
        elif block.type == "action_item":
            _add_action_items(document, block.lines)
        else:
            for line in block.lines:
                add_paragraph(line.text, "List Bullet")
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _add_action_items(document: "Document", lines: Sequence[Line]) -> None:
    table = document.add_table(rows=0, cols=len(ACTION_ITEM_COLUMNS), style="Light List Accent 1")
    table_width = sum(column.width for column in table.columns)
    for column, fraction in zip(table.columns, _COLUMN_WIDTH_FRACTIONS, strict=True):
        column.width = round(fraction * table_width)  # a row that is added later copies it
    for texts in (ACTION_ITEM_COLUMNS, *(line.cells for line in lines)):
        for cell, text in zip(table.add_row().cells, texts, strict=True):
            cell.text = replace_control_characters(text)
