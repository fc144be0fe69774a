"""Read the documents of a cluster from files and directories."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from ..utils.files import is_generated_output
from .archives import is_archive, open_archive
from .file_content import FileContent, FileType, add_file_name_to_errors, read_content
from .files import InputFile
from .formats.duc import parse_sgml
from .formats.email_headers import match_header
from .formats.email_threads import Message, split_lines
from .formats.emails import build_email_documents, split_emails, split_pasted_thread
from .formats.json_documents import parse_json_documents
from .formats.markdown import parse_markdown
from .formats.mime import parse_mime
from .formats.transcript import OmissionReason
from .formats.web_pages import extract_article
from .limits import MAX_CLUSTER_CHARACTERS, MAX_SERIALIZED_CHARACTERS, check_length

logger = logging.getLogger(__name__)

# Each takes the text and the lowercase suffix of a file. A file that none accepts is one plain-text document.
_TEXT_PARSERS: tuple[Callable[[str, str], list[str] | None], ...] = (parse_json_documents, parse_sgml, parse_markdown)
_SYSTEM_FILE_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})


def read_documents(files: Sequence[InputFile]) -> list[str]:
    """Read documents from files.

    Args:
        files: Files, directories and zip files. A directory contributes all files below it, except hidden files, the
            assets of saved web pages and the outputs of this package.

    Returns:
        The text of each document, without markup.

    Raises:
        InputError: If a file is binary, malformed, encrypted or scanned, or the documents exceed
            `MAX_CLUSTER_CHARACTERS`.
        OSError: If a path cannot be read.
    """
    documents: list[str] = []
    threads: dict[int, list[Message]] = {}  # by document index; merged across files, since a reply quotes the others
    character_count = email_character_count = 0
    for file in _iterate_files(files):
        with add_file_name_to_errors(file):
            parts = _parse_content(read_content(file, MAX_CLUSTER_CHARACTERS))
        for part in parts:
            if isinstance(part, str):
                character_count += len(part)
            else:
                threads[len(documents)] = part
                email_character_count += sum(len(line) for message in part for line in message.lines)
            documents.append(part if isinstance(part, str) else "")
        check_length(character_count, MAX_CLUSTER_CHARACTERS, "The cluster")
        check_length(email_character_count, MAX_SERIALIZED_CHARACTERS, "The text of the emails")
    for index, document in zip(threads, build_email_documents(list(threads.values())), strict=True):
        documents[index] = document
    return documents


def _parse_content(content: FileContent) -> Sequence[str | list[Message]]:
    if content.file_type is FileType.MIME:
        emails = parse_mime(content.data, content.name)
        threads = [list(split_emails([email])) for email in emails]
        omissions = (omission for messages in threads for message in messages for omission in message.omissions)
        if names := [omission.text for omission in omissions if omission.reason is OmissionReason.ATTACHMENT]:
            logger.warning("The attachments of %s are not read: %s.", content.name, ", ".join(names[:10]))
        return threads
    if content.file_type is FileType.HTML:
        return ["\n\n".join(extract_article(content.text))]
    paragraphs = content.extract_paragraphs(is_transcript=False)
    if paragraphs is not None:
        text = "\n\n".join(filter(None, map(str.strip, paragraphs)))
        if not text:
            logger.warning("%s has no text.", content.name)
        return [text]
    for parse in _TEXT_PARSERS:
        documents = parse(content.text, content.suffix)
        if documents is not None:
            return documents
    # Unlike a conversation, a document that merely contains an email is not split.
    first_lines = split_lines(content.text[:5000].lstrip())
    header = match_header(first_lines, 0) if first_lines else None
    messages = split_pasted_thread(content.text) if header or content.suffix == ".eml" else None
    return [messages or content.text]


def _iterate_files(files: Sequence[InputFile]) -> Iterator[InputFile]:
    for file in files:
        if isinstance(file, Path) and file.is_dir():
            yield from _iterate_files(list(_iterate_entries(file)))
        elif is_archive(file):
            with open_archive(file) as archive:
                yield from archive.iterate_files([member for member in archive.members if not _is_hidden(member)])
        else:
            yield file


def _iterate_entries(directory: Path) -> Iterator[Path]:
    for entry in sorted(directory.iterdir()):
        if _is_ignored(entry):
            continue
        if entry.is_file() and is_generated_output(entry):
            logger.warning("%s is an output of tgdga, and is not read as a document.", entry)
        else:
            yield entry


def _is_hidden(path: PurePosixPath) -> bool:
    # Word's lock file for an open document starts with `~$`.
    return any(part.startswith((".", "~$")) or part.lower() in _SYSTEM_FILE_NAMES for part in path.parts)


def _is_ignored(entry: Path) -> bool:
    if _is_hidden(PurePosixPath(entry.name)):
        return True
    if entry.is_fifo() or (entry.is_symlink() and entry.is_dir()):  # these can block or form a cycle
        return True
    # A browser saves the images and scripts of `page.html` in `page_files`.
    page_name = entry.name.removesuffix("_files")
    return page_name != entry.name and any(
        (entry.parent / f"{page_name}{suffix}").is_file() for suffix in (".html", ".htm")
    )
