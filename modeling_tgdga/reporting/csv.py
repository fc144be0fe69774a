"""Render a result as CSV, for a spreadsheet or a task tracker."""

import csv
import io

from ..schema.results import Citation
from ..utils.escaping import escape_cell, replace_control_characters
from .layout import Layout, Line

_COLUMN_NAMES = ("type", "text", "owner", "due", "sources")
_ROW_TYPES = {"minutes": ("decision", "action_item"), "answer": ("answer",), "summary": ("summary", "section")}


def render_csv(layout: Layout) -> str:
    """Return a row for each decision and action item of minutes, or for each sentence of any other result."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(_COLUMN_NAMES)
    for block in layout.blocks:
        if block.type not in _ROW_TYPES[layout.type]:
            continue
        for line in block.lines or [Line(block.paragraph or "")]:
            sources = ", ".join(dict.fromkeys(map(_format_citation, line.sources)))
            cells = (block.type, line.text, line.owner, line.due, sources)
            writer.writerow(escape_cell(replace_control_characters(cell)) for cell in cells)
    return buffer.getvalue()


def _format_citation(citation: Citation) -> str:
    if "turn" in citation:
        return f"turn {citation['turn']}"
    return citation["triple"] if "triple" in citation else f"document {citation['document']}"
