"""Render a result as Markdown, with a GitHub-style table of action items."""

from collections.abc import Iterable

from ..utils.escaping import escape_markdown
from .layout import ACTION_ITEM_COLUMNS, Layout


def render_markdown(layout: Layout) -> str:
    """Return `layout` as Markdown, in which no text of the result acts as markup."""
    parts = [f"# {escape_markdown(layout.title)}"]
    for block in layout.blocks:
        if block.heading:
            parts.append(f"## {escape_markdown(block.heading)}")
        if block.location:
            parts.append(f"*{escape_markdown(block.location)}*")
        if block.paragraph is not None:
            parts.append(escape_markdown(block.paragraph))
        elif block.type == "action_item":
            header_rows = [_format_row(ACTION_ITEM_COLUMNS), _format_row("---" for _ in ACTION_ITEM_COLUMNS)]
            rows = [_format_row(map(escape_markdown, line.cells)) for line in block.lines]
            parts.append("\n".join([*header_rows, *rows]))
        else:
            parts.append("\n".join(f"- {escape_markdown(line.text)}" for line in block.lines))
    return "\n\n".join(parts) + "\n"


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
