"""SGML and XML documents, and the directory layout of DUC and TAC releases."""

import re
from pathlib import Path

from .entities import decode_entities

_SGML_START_PATTERN = re.compile(r"(?i)\s*+(?><[?!][^>]*+>\s*+)*<(?:DOC|DOCSTREAM)[ >]")
_DOCUMENT_TAG_PATTERN = re.compile(r"(?i)<DOC(?: [^<>]*+)?>")
# Some newspapers store the lead paragraph outside `TEXT`.
_BODY_TAG_PATTERN = re.compile(r"(?i)<(/?)(?:TEXT|LP|LEADPARA)>")
_PARAGRAPH_BREAK_PATTERN = re.compile(r"(?i)</?[PS]\b[^<>]*+>|\n\s*\n|\n(?=\t|   )")
_TAG_PATTERN = re.compile(r"</?[A-Za-z][^<>]*+>")
_INLINE_TAG_PATTERN = re.compile(
    r"(?i)</?(?:[abiu]|em|strong|span|su[bp]|emphasis|link|x?ref|bold|italic)(?: [^<>]*+)?>"
)
_OTHER_MARKUP_PATTERN = re.compile(r"<[?!][^<>]*+>")
_CDATA_MARK_PATTERN = re.compile(r"<!\[CDATA\[|\]\]>")
_IDENTIFIER_PATTERN = re.compile(r"(?i)<DOC(?:NO|ID)>[^<]*+")
_TOPIC_NAME_PATTERN = re.compile(r"(?i)d\d{2,5}[a-z]{0,2}(?:-[ab])?")


def parse_sgml(text: str, suffix: str) -> list[str] | None:
    """Return the prose of each `DOC` element, or all text of other XML, or `None` if `text` is neither.

    DUC and TAC files have no fixed `suffix`.
    """
    is_sgml = bool(_SGML_START_PATTERN.match(text))
    if is_sgml and _BODY_TAG_PATTERN.search(text):
        return [_extract_prose(document) for document in _DOCUMENT_TAG_PATTERN.split(text)[1:]]
    if (is_sgml or suffix == ".xml" or text.startswith("<?xml")) and text.rstrip().endswith(">"):
        return [_extract_prose(text)]
    return None


def find_duc_topics(path: Path) -> list[Path]:
    """Find the topics of a DUC or TAC release.

    Args:
        path: The release directory or its `docs` directory.

    Returns:
        The sorted topic directories, or an empty list for another layout. The reference summaries in `models` are
        never included.
    """
    root = path / "docs" if (path / "docs").is_dir() else path
    directories = sorted(entry for entry in root.glob("[!.]*") if entry.is_dir())
    return directories if all(_TOPIC_NAME_PATTERN.fullmatch(directory.name) for directory in directories) else []


def _extract_prose(document: str) -> str:
    parts = _BODY_TAG_PATTERN.split(document)
    body = "\n\n".join(content for slash, content in zip(parts[1::2], parts[2::2], strict=True) if not slash)
    if len(parts) == 1:  # without a body element, each element is a paragraph
        body = _INLINE_TAG_PATTERN.sub("", _CDATA_MARK_PATTERN.sub("", document))
        body = _OTHER_MARKUP_PATTERN.sub("\n\n", _TAG_PATTERN.sub("\n\n", _IDENTIFIER_PATTERN.sub("", body)))
    paragraphs = (decode_entities(_TAG_PATTERN.sub("", part)) for part in _PARAGRAPH_BREAK_PATTERN.split(body))
    return "\n\n".join(" ".join(re.sub("``|''", '"', text).split()) for text in paragraphs if text.strip())
