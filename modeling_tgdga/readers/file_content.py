"""Identify the type of a file, read it within the limit of that type, and extract the text of a formatted one."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from striprtf.striprtf import rtf_to_text

from ..errors import InputError
from ..utils.files import get_format_suffix
from .encodings import decode_text, find_declared_charset
from .files import CHUNK_SIZE, InputFile, decode_prefix, open_binary, read_text_bytes
from .formats.document_tables import format_rows_as_lines, format_rows_as_sentences
from .formats.docx import extract_docx_paragraphs
from .formats.html_text import extract_html_paragraphs
from .formats.mime import is_mime
from .formats.pdf import extract_pdf_paragraphs
from .json_parsing import is_json
from .limits import MAX_CLUSTER_CHARACTERS, MAX_CONTAINER_BYTES, MAX_SERIALIZED_CHARACTERS, check_length, check_size

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
# The atomic group keeps a failing match from trying other ends of a comment.
_HTML_START_PATTERN = re.compile(r"(?is)\s*+(?:<\?xml[^>]*+>\s*+)?(?><!--.*?-->\s*)*<(?:!doctype html|html)\b")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


class FileType(Enum):
    """How the bytes of a file are parsed."""

    TEXT = auto()
    JSON = auto()
    HTML = auto()
    RTF = auto()
    PDF = auto()
    DOCX = auto()
    MIME = auto()


class FileContent(NamedTuple):
    """A file that has been read.

    Args:
        name: Its name in messages.
        suffix: Its lowercase suffix, without `.gz`.
        file_type: Its type.
        data: The bytes of a PDF, DOCX or MIME file, and otherwise empty.
        text: The decoded content of any other file.
    """

    name: str
    suffix: str
    file_type: FileType
    data: bytes = b""
    text: str = ""

    def extract_paragraphs(self, is_transcript: bool) -> list[str] | None:
        """Remove the formatting of a PDF, DOCX, RTF or HTML file.

        Args:
            is_transcript: Whether the file is read as a conversation, in which a table row is a line, not a sentence.

        Returns:
            The paragraphs, in which a line break is `\\n`, or `None` for another file type.

        Raises:
            InputError: If the file is corrupt, encrypted, scanned or too large.
        """
        format_table = format_rows_as_lines if is_transcript else format_rows_as_sentences
        match self.file_type:
            case FileType.PDF:
                return extract_pdf_paragraphs(self.data, self.name, is_transcript)
            case FileType.DOCX:
                return extract_docx_paragraphs(self.data, self.name, format_table)
            case FileType.HTML:
                return extract_html_paragraphs(self.text, format_table)
            case FileType.RTF:
                return rtf_to_text(self.text, errors="replace").split("\n")
        return None


def read_content(file: InputFile, max_characters: int) -> FileContent:
    """Read a file. Its first bytes determine the type, and its suffix does only if they are inconclusive.

    Args:
        file: A file, which may be gzipped, or `-` for standard input.
        max_characters: The length limit of plain text. Types with markup or embedded files have higher limits.

    Returns:
        The content.

    Raises:
        InputError: If the file exceeds its limit, or is binary and of no supported type.
        OSError: If the file cannot be opened.
    """
    name = str(file)
    suffix = get_format_suffix(Path(name))
    with open_binary(file) as stream:
        prefix = stream.read(CHUNK_SIZE)
        file_type = _detect_file_type(prefix, name, suffix)
        if file_type in (FileType.PDF, FileType.DOCX, FileType.MIME):
            buffer = io.BytesIO()
            while prefix:
                buffer.write(prefix)
                check_size(buffer.tell(), MAX_CONTAINER_BYTES, name)
                prefix = stream.read(CHUNK_SIZE)
            return FileContent(name, suffix, file_type, data=buffer.getvalue())
        if file_type is not FileType.TEXT:
            max_characters = MAX_CLUSTER_CHARACTERS if file_type is FileType.HTML else MAX_SERIALIZED_CHARACTERS
        data = read_text_bytes(stream, prefix, name, max_characters)
    is_markup = file_type is FileType.HTML or data.startswith(b"<?xml")
    text = decode_text(data, name, find_declared_charset(data) if is_markup else None)
    check_length(len(text), max_characters, name)
    return FileContent(name, suffix, file_type, text=text)


@contextmanager
def add_file_name_to_errors(file: InputFile) -> Iterator[None]:
    """Prefix the message of an `InputError` in the block with the name of `file`, unless it starts with that name."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith(str(file)):
            error.args = (f"{file}: {error}",)
        raise


def _detect_file_type(prefix: bytes, name: str, suffix: str) -> FileType:
    if prefix.startswith(_OLE_SIGNATURE):
        raise InputError(
            f"{name} is a password-protected Office file, or has a binary Office format such as .doc, .xls or .msg; "
            "save it as .docx, .csv or .eml, without a password."
        )
    if prefix.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in prefix[:1024]):
        return FileType.PDF
    if prefix.startswith(b"PK\x03\x04"):
        return FileType.DOCX
    text = decode_prefix(prefix)
    if text.lstrip().startswith("{\\rtf"):
        return FileType.RTF
    if is_mime(text):
        return FileType.MIME
    if suffix in _HTML_SUFFIXES or _HTML_START_PATTERN.match(text):
        return FileType.HTML
    if suffix in (".pdf", ".docx") and not text.strip():
        raise InputError(f"{name} is empty.")
    return FileType.JSON if is_json(text) else FileType.TEXT
