"""Read the text layer of a PDF file with pypdf."""

import io
import logging
import math
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

from ...errors import InputError
from ..limits import MAX_CLUSTER_CHARACTERS, MAX_SERIALIZED_CHARACTERS, check_length, check_size
from .page_layout import PageLine, join_page_lines

if TYPE_CHECKING:
    from pypdf import PageObject

logger = logging.getLogger(__name__)

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# What a font without a Unicode mapping yields.
_UNMAPPED_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd]")
_SYMBOL_BULLET_PATTERN = re.compile(r"^[\uf000-\uf8ff]")
_MARGIN_FRACTION = 0.15
_MAX_UNMAPPED_FRACTION = 0.2
_MAX_SCANNED_PAGE_CHARACTERS = 40  # a scanner may add a stamp, such as its name or a page number


def extract_pdf_paragraphs(data: bytes, name: str, is_transcript: bool) -> list[str]:
    """Extract the paragraphs of a PDF file. Pages whose text is not readable are named in a logged warning.

    Args:
        data: The bytes of the file.
        name: Its name in messages.
        is_transcript: See `join_page_lines`.

    Returns:
        The output of `join_page_lines`.

    Raises:
        InputError: If the file is corrupt, needs a password, has no text layer, or is too large when decompressed.
    """
    import pypdf  # slow to import

    pages = []
    unreadable_page_numbers = []
    character_count = corrupt_page_count = 0
    try:
        for number, page in enumerate(_iterate_pages(data, name), 1):
            lines = _extract_lines(page)
            text = "".join(line.text for line in lines)
            character_count += len(text)
            check_length(character_count, MAX_CLUSTER_CHARACTERS, name)
            is_scanned = not text or (len(text) <= _MAX_SCANNED_PAGE_CHARACTERS and bool(page.images.keys()))
            is_garbled = len(_UNMAPPED_PATTERN.findall(text)) > _MAX_UNMAPPED_FRACTION * len(text)
            is_corrupt = _has_corrupt_content(page)
            corrupt_page_count += is_corrupt
            if is_scanned or is_garbled or is_corrupt:
                unreadable_page_numbers.append(number)
            pages.append([] if is_garbled or is_corrupt else list(map(_clean_line, lines)))
    except InputError:
        raise
    except pypdf.errors.FileNotDecryptedError as error:
        raise InputError(f"{name} is an encrypted PDF that needs a password; save a copy without one.") from error
    except pypdf.errors.LimitReachedError as error:
        raise InputError(f"{name} is corrupt, or larger than a limit of the PDF parser: {error}") from error
    except Exception as error:  # pypdf raises built-in exceptions for many malformed objects
        raise InputError(f"{name} is a corrupt PDF file ({error}); export or download it again.") from error
    if corrupt_page_count == len(pages):
        raise InputError(f"{name} is a corrupt PDF file: no page can be decoded; export or download it again.")
    if len(unreadable_page_numbers) == len(pages):
        raise InputError(
            f"{name} has no readable text layer: it is scanned, or its text is drawn as images or in fonts without a "
            "Unicode mapping. Run OCR on it first, for example with OCRmyPDF."
        )
    if unreadable_page_numbers:
        logger.warning(
            "%s: no readable text on %d of %d pages (%s), which are blank, scanned or corrupt.",
            *(name, len(unreadable_page_numbers), len(pages), ", ".join(map(str, unreadable_page_numbers[:20]))),
        )
    return join_page_lines(pages, is_transcript)


def _iterate_pages(data: bytes, name: str) -> Iterator["PageObject"]:
    """Yield the pages within the size limit. pypdf limits each stream, and this limits their sum."""
    import pypdf

    byte_count = 0
    reader = pypdf.PdfReader(io.BytesIO(data))
    if len(reader.pages) < (page_count := cast(Any, reader.root_object["/Pages"])["/Count"]):
        raise pypdf.errors.PdfReadError(f"only {len(reader.pages)} of its {page_count} pages are intact")
    for page in reader.pages:
        contents = page.get_contents()
        byte_count += 0 if contents is None else len(contents.get_data())
        check_size(byte_count, MAX_SERIALIZED_CHARACTERS, f"{name}, decompressed and without its images,")
        yield page


def _has_corrupt_content(page: "PageObject") -> bool:
    """Verify the checksums, which pypdf ignores in order to return whatever it can recover."""
    from pypdf.generic import ArrayObject, StreamObject

    contents = page["/Contents"] if "/Contents" in page else ArrayObject()
    for stream in (item.get_object() for item in (contents if isinstance(contents, ArrayObject) else [contents])):
        if not isinstance(stream, StreamObject):
            return True
        if stream.get("/Filter") in ("/FlateDecode", ["/FlateDecode"]):
            try:
                zlib.decompressobj().decompress(stream._data, MAX_SERIALIZED_CHARACTERS)
            except zlib.error:
                return True
    return False


def _extract_lines(page: "PageObject") -> list[PageLine]:
    lines: list[PageLine] = []
    fragments: list[PageLine] = []
    left, bottom, right, top = map(float, page.mediabox[:4])

    def finish_line() -> None:
        if visible_fragments := [fragment for fragment in fragments if fragment.text.strip()]:
            main_fragment = max(visible_fragments, key=lambda fragment: len(fragment.text))  # not a superscript
            lines.append(main_fragment._replace(text="".join(fragment.text for fragment in fragments).strip()))
        fragments.clear()

    def add_fragment(text: str, ctm: Sequence[float], tm: Sequence[float], _: object, font_size: float) -> None:
        # The baseline is measured along the text's own vertical axis, so that a rotated page needs no special case.
        x, y = (tm[4] * ctm[axis] + tm[5] * ctm[axis + 2] + ctm[axis + 4] for axis in (0, 1))
        up_x, up_y = (tm[2] * ctm[axis] + tm[3] * ctm[axis + 2] for axis in (0, 1))
        scale = math.hypot(up_x, up_y) or 1.0
        position, low, high = (y, bottom, top) if abs(up_y) >= abs(up_x) else (x, left, right)
        is_in_margin = min(abs(position - low), abs(high - position)) < _MARGIN_FRACTION * abs(high - low)
        line = PageLine("", (x * up_x + y * up_y) / scale, abs(font_size) * scale or 1.0, is_in_margin)
        for index, part in enumerate(text.split("\n")):
            if index:
                finish_line()
            fragments.append(line._replace(text=part))

    page.extract_text(visitor_text=add_fragment)
    finish_line()
    return lines


def _clean_line(line: PageLine) -> PageLine:
    text = _SYMBOL_BULLET_PATTERN.sub("•", line.text).translate(_LIGATURES)
    return line._replace(text=_UNMAPPED_PATTERN.sub(" ", text).strip())
