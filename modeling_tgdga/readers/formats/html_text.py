"""Extract the visible text of HTML, without building a tree."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...errors import InputError
from .document_tables import Cell, TableFormatter, copy_spanning_cell, parse_span

MAX_ELEMENT_DEPTH = 2000  # the parser scans all open elements for each unmatched end tag
_MAX_TABLE_DEPTH = 20  # each level copies the text of the tables within it
_MAX_QUOTE_DEPTH = 100
_CHUNK_CHARACTERS = 2**15
_INVISIBLE_TAGS = frozenset({"title", "script", "style", "template", "svg"})
_BLOCK_TAG_PATTERN = re.compile(
    r"p|div|h[1-6r]|li|[oud]l|d[dt]|t[dhr]|table|pre|blockquote|section|article|header|footer|main|aside|nav|address"
    r"|figure|(?:fig)?caption|details|summary|center"
)
_SPACED_TAG_PATTERN = re.compile(r"p|h[1-6r]|table|blockquote")
_HIDDEN_STYLE_PATTERN = re.compile(r"(?i)display\s*+:\s*+none")
_WHITESPACE_PATTERN = re.compile(r"\s+")


def extract_html_paragraphs(text: str, format_table: TableFormatter, is_email: bool = False) -> list[str]:
    """Return the paragraphs of an HTML page or fragment. See `HtmlScanner` for the arguments and the error."""
    return HtmlScanner(format_table, is_email).extract_paragraphs(text)


@dataclass
class _Table:
    """An open table. `spanning_cells` maps a column to a cell that spans further rows, and to their count."""

    outer_paragraphs: list[str]
    quote_depth: int
    rows: list[list[Cell]] = field(default_factory=list)
    has_header: bool = False
    spanning_cells: dict[int, tuple[Cell, int]] = field(default_factory=dict)

    def add_cell(self, is_header: bool, attributes: Mapping[str, str]) -> Cell:
        if not self.rows:
            self.rows.append([])
        row = self.rows[-1]
        while len(row) in self.spanning_cells:
            column = len(row)
            spanning_cell, row_count = self.spanning_cells.pop(column)
            if row_count > 1:
                self.spanning_cells[column] = (spanning_cell, row_count - 1)
            row.append(copy_spanning_cell(spanning_cell))
        if len(self.rows) == 1:
            self.has_header = is_header  # the last cell decides, since the first may label its row
        cell: Cell = []
        if (row_span := parse_span(attributes.get("rowspan"))) > 1:
            self.spanning_cells[len(row)] = (cell, row_span - 1)
        row += [cell] + [[]] * (parse_span(attributes.get("colspan")) - 1)
        return cell


class HtmlScanner:
    """An lxml parser target that collects the visible text and measures the page.

    Args:
        format_table: Converts each table to paragraphs.
        is_email: Whether to write the text as the plain-text part of an email would: lines in a `blockquote` start with
            `>`, and an empty paragraph stands for vertical space.
        excluded_tags: Visible elements to leave out.
    """

    def __init__(self, format_table: TableFormatter, is_email: bool = False, excluded_tags: Collection[str] = ()):
        self.element_count = 0
        self.max_attribute_count = 0
        self._format_table = format_table
        self._is_email = is_email
        self._excluded_tags = _INVISIBLE_TAGS.union(excluded_tags)
        self._depth = 0
        self._excluded_depth = 0  # the depth of the outermost open element that is excluded
        self._quote_depth = 0
        self._preformatted_depth = 0
        self._tables: list[_Table] = []
        self._table_depth = 0
        self._paragraphs: list[str] = []
        self._fragments: list[str] = []

    def extract_paragraphs(self, text: str) -> list[str]:
        """Parse `text`, and return its paragraphs, in which a line break is `\\n`.

        Raises:
            InputError: If the elements are nested deeper than `MAX_ELEMENT_DEPTH`.
        """
        import lxml.etree  # slow to import

        parser = lxml.etree.HTMLParser(target=self, encoding="utf-8", huge_tree=True)
        # An exception in the target stops the parser only at the end of a chunk.
        for start in range(0, len(text) + 1, _CHUNK_CHARACTERS):
            parser.feed(text[start : start + _CHUNK_CHARACTERS].encode(errors="replace"))
        return parser.close()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_ELEMENT_DEPTH:
            raise InputError(f"The HTML is nested too deeply: the limit is {MAX_ELEMENT_DEPTH:,} levels.")
        # trafilatura expands a cell to all positions that it spans.
        self.element_count += parse_span(attributes.get("colspan")) * parse_span(attributes.get("rowspan")) or 1
        self.max_attribute_count = max(self.max_attribute_count, len(attributes))
        if self._excluded_depth:
            return
        if tag in self._excluded_tags or (self._is_email and _HIDDEN_STYLE_PATTERN.search(attributes.get("style", ""))):
            self._excluded_depth = self._depth
            return
        self._finish_paragraph(tag)
        self._quote_depth += tag == "blockquote" and self._is_email
        self._preformatted_depth += tag == "pre"
        self._table_depth += tag == "table"
        if tag == "br":
            self._fragments.append("\n")
        elif self._table_depth > _MAX_TABLE_DEPTH:
            return
        elif tag == "table":
            self._tables.append(_Table(self._paragraphs, self._quote_depth))
        elif tag == "tr" and self._tables:
            self._tables[-1].rows.append([])
        elif tag in ("td", "th") and self._tables:
            self._paragraphs = self._tables[-1].add_cell(tag == "th", attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._excluded_depth:
            if self._depth < self._excluded_depth:
                self._excluded_depth = 0
            return
        self._finish_paragraph(tag)
        self._quote_depth -= tag == "blockquote" and self._is_email
        self._preformatted_depth -= tag == "pre"
        if tag == "table" and self._table_depth <= _MAX_TABLE_DEPTH:
            table = self._tables.pop()
            self._paragraphs = table.outer_paragraphs
            for paragraph in self._format_table(table.rows, table.has_header):
                self._add_paragraph(paragraph)
        self._table_depth -= tag == "table"

    def data(self, text: str) -> None:
        if not self._excluded_depth:
            self._fragments.append(text if self._preformatted_depth else _WHITESPACE_PATTERN.sub(" ", text))

    def close(self) -> list[str]:
        self._finish_paragraph("div")
        return self._paragraphs

    def _finish_paragraph(self, tag: str) -> None:
        if not _BLOCK_TAG_PATTERN.fullmatch(tag):
            return
        text = "".join(self._fragments).strip(" ")
        self._fragments.clear()
        paragraph = "\n".join(" ".join(line.split()) for line in text.removesuffix("\n").split("\n"))
        if not self._is_email:
            paragraph = paragraph.strip()
        if paragraph or (self._is_email and text):
            self._add_paragraph(paragraph)
        if self._is_email and _SPACED_TAG_PATTERN.fullmatch(tag):
            self._add_paragraph("")

    def _add_paragraph(self, paragraph: str) -> None:
        # The quotations around a table are marked when it ends.
        if depth := self._quote_depth - (self._tables[-1].quote_depth if self._tables else 0):
            prefix = ">" * min(depth, _MAX_QUOTE_DEPTH) + " "
            paragraph = prefix + paragraph.replace("\n", f"\n{prefix}")
        self._paragraphs.append(paragraph)
