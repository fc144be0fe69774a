"""Extract the text of a Word document, as it reads with all tracked changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

from ...errors import InputError
from ..archives import open_archive
from ..files import CHUNK_SIZE, MemoryFile
from ..limits import MAX_CONTAINER_BYTES, MAX_SERIALIZED_CHARACTERS, check_size
from .document_tables import Cell, TableFormatter, copy_spanning_cell, parse_span

_Element = Any  # of lxml, which has no type annotations
_TRUE_VALUES = ("", "1", "true", "on")
_CHARACTERS_BY_TAG = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# `Fallback` repeats a text box for older programs, `pPr` defines tab stops, and `rt` is a phonetic guide.
_EXCLUDED_TAGS = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "rt"})


def extract_docx_paragraphs(data: bytes, name: str, format_table: TableFormatter) -> list[str]:
    """Extract the body, text boxes and notes, without headers, footers, comments, hidden text or table of contents.

    Args:
        data: The bytes of a zip file.
        name: Its name in messages.
        format_table: Converts each table to paragraphs.

    Returns:
        The paragraphs, including empty ones. A line break is `\\n`.

    Raises:
        InputError: If the file is corrupt, too large when it is decompressed, or not a Word document.
    """
    _check_package(data, name)
    from docx.oxml.parser import parse_xml  # slow to import
    from docx.package import Package

    try:
        main_part = Package.open(io.BytesIO(data)).main_document_part
        roots = [main_part.element if hasattr(main_part, "element") else parse_xml(main_part.blob)]
        for relationship in main_part.rels.values():
            if relationship.reltype.endswith(("/footnotes", "/endnotes")):
                roots.append(parse_xml(relationship.target_part.blob))
    except Exception as error:  # python-docx lets the errors of lxml, zipfile and its own lookups through
        raise InputError(f"{name} is a corrupt Word document; open it in Word and save it again.") from error
    return [paragraph for root in roots for paragraph in _iterate_paragraphs(root, format_table)]


def _check_package(data: bytes, name: str) -> None:
    """Enforce the size limits, since python-docx decompresses every part at once."""
    with open_archive(MemoryFile(name, data)) as archive:
        if not any(member.parts[:1] == ("word",) for member in archive.sizes):
            raise InputError(f"{name} is a binary file, and not a Word document; save it as .docx, .pdf, .csv or text.")
        xml_size = sum(size for member, size in archive.sizes.items() if member.suffix in (".xml", ".rels"))
        check_size(xml_size, MAX_SERIALIZED_CHARACTERS, f"{name}, without its images,")
        check_size(sum(archive.sizes.values()), MAX_CONTAINER_BYTES, name)
        for member in archive.sizes:  # a size that is understated fails the checksum
            with archive.open_member(member) as stream:
                while stream.read(CHUNK_SIZE):
                    pass


def _iterate_paragraphs(parent: _Element, format_table: TableFormatter) -> Iterator[str]:
    fragments: list[str] = []
    for element in _iterate_descendants(parent, {"p", "tbl"}):
        if _get_tag(element) == "tbl":
            yield from format_table(*_read_table(element, format_table))
            continue
        text_boxes = []
        for child in _iterate_descendants(element, {"t", "txbxContent", *_CHARACTERS_BY_TAG}):
            tag = _get_tag(child)
            if tag == "txbxContent":
                text_boxes.append(child)
            else:
                fragments.append(_CHARACTERS_BY_TAG.get(tag) or child.text or "")
        if element.find("{*}pPr/{*}rPr/{*}del") is None:  # a deleted paragraph mark joins two paragraphs
            yield "".join(fragments)
            fragments.clear()
        for text_box in text_boxes:
            yield from _iterate_paragraphs(text_box, format_table)
    if fragments:
        yield "".join(fragments)


def _read_table(table: _Element, format_table: TableFormatter) -> tuple[list[list[Cell]], bool]:
    rows: list[list[Cell]] = []
    for row_element in _iterate_descendants(table, {"tr"}):
        row: list[Cell] = [[]] * parse_span(_get_property(row_element, "trPr/gridBefore"), 0)
        for cell_element in _iterate_descendants(row_element, {"tc"}):
            cell = list(filter(None, _iterate_paragraphs(cell_element, format_table)))
            is_merged = _get_property(cell_element, "tcPr/vMerge") not in (None, "restart")
            if is_merged and not cell and rows and len(row) < len(rows[-1]):
                cell = copy_spanning_cell(rows[-1][len(row)])
            row += [cell] + [[]] * (parse_span(_get_property(cell_element, "tcPr/gridSpan")) - 1)
        rows.append(row)
    return rows, _get_property(table, "tr/trPr/tblHeader") in _TRUE_VALUES


def _iterate_descendants(parent: _Element, tags: set[str]) -> Iterator[_Element]:
    """Yield the outermost visible elements with one of `tags`, through content controls, links and insertions."""
    for element in parent.iterchildren("*"):
        tag = _get_tag(element)
        if tag in _EXCLUDED_TAGS or _is_hidden(element, tag):
            continue
        if tag in tags:
            yield element
        else:
            yield from _iterate_descendants(element, tags)


def _is_hidden(element: _Element, tag: str) -> bool:
    if tag == "r":
        return _get_property(element, "rPr/vanish") in _TRUE_VALUES
    if tag == "tr":
        return _get_property(element, "trPr/del") is not None
    return tag == "sdt" and _get_property(element, "sdtPr/docPartObj/docPartGallery") == "Table of Contents"


def _get_tag(element: _Element) -> str:
    return element.tag.rpartition("}")[2]


def _get_property(element: _Element, path: str) -> str | None:
    """Return the `val` attribute of the element at `path`, `""` if it has none, or `None` if there is no element."""
    match = element.find("{*}" + path.replace("/", "/{*}"))
    return None if match is None else match.get(match.tag.rpartition("}")[0] + "}val", "")
