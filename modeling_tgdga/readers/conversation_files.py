"""Read one conversation from files, exports and uploads."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from ..errors import InputError
from ..schema.conversation import Conversation
from .archives import Archive, is_archive, open_archive
from .conversation import build_conversation, check_turn_lengths, parse_transcript
from .encodings import decode_text
from .file_content import FileContent, FileType, add_file_name_to_errors, read_content
from .files import InputFile, MemoryFile
from .formats.email_threads import Message
from .formats.emails import build_email_transcript, split_emails
from .formats.mime import parse_mime
from .formats.registry import EXPORT_READERS
from .formats.transcript import DEFAULT_READ_OPTIONS, ReadOptions, Transcript
from .joining import join_transcripts
from .limits import MAX_CONVERSATION_CHARACTERS, MAX_SERIALIZED_CHARACTERS, check_length
from .selection import NO_SELECTION, TurnSelection

_CHAT_FILE_PATTERN = re.compile(r"_chat\.txt|(?>.*WhatsApp).*\.txt")
_EMAIL_SUFFIXES = (".eml", ".mbox")


def read_conversation(
    files: InputFile | Sequence[InputFile],
    include_private: bool = False,
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    selection: TurnSelection = NO_SELECTION,
) -> Conversation:
    """Read a conversation.

    Args:
        files: A file, a zip file, the directory of an export or of emails, or the path `-` for standard input. Several
            are one conversation, in the order of their first dates, or in the given order if one has no dates.
        include_private: Whether to keep the direct messages and private channels within a larger Zoom or Slack export.
            Otherwise they are excluded, and counted in a logged warning.
        options: The choices that override detection.
        selection: The names of the speakers, and the time range.

    Returns:
        The normalized turns.

    Raises:
        InputError: If the content is empty, too long, malformed, ambiguous or binary, or `selection` does not apply.
        OSError: If a file cannot be read.
    """
    files = [files] if isinstance(files, Path | MemoryFile) else files
    transcripts = []
    messages: list[Message] = []  # merged across files, since a reply quotes the others
    email_index = 0
    turn_character_count = email_character_count = 0
    for file in files:
        with add_file_name_to_errors(file) if len(files) > 1 else nullcontext():
            for part in _iterate_parts(file, options):
                if isinstance(part, Transcript):
                    transcripts.append(part)
                    turn_character_count += sum(len(turn.text) for turn in part.turns)
                else:
                    email_index = email_index if messages else len(transcripts)
                    messages.append(part)
                    email_character_count += sum(map(len, part.lines))
                check_length(turn_character_count, MAX_CONVERSATION_CHARACTERS, "The conversation")
                check_length(email_character_count, MAX_SERIALIZED_CHARACTERS, "The text of the emails")
    if messages:
        transcripts.insert(email_index, build_email_transcript(messages))
    transcript = join_transcripts(transcripts, selection.date_order)
    if messages or len(transcripts) > 1:
        check_turn_lengths(transcript)
    return selection.apply(build_conversation(transcript, include_private))


def _iterate_parts(file: InputFile, options: ReadOptions) -> Iterator[Transcript | Message]:
    if not is_archive(file):
        yield from _parse_content(read_content(file, MAX_CONVERSATION_CHARACTERS), options)
        return
    with open_archive(file) as archive:
        for read_export in EXPORT_READERS:
            transcript = read_export(archive, options)
            if transcript is not None:
                yield check_turn_lengths(transcript)
                return
        for member_file in _iterate_chat_files(archive, is_directory=isinstance(file, Path) and file.is_dir()):
            yield from _parse_content(read_content(member_file, MAX_CONVERSATION_CHARACTERS), options)


def _iterate_chat_files(archive: Archive, is_directory: bool) -> Iterator[MemoryFile]:
    """Yield the only chat of an archive that is not a multi-file export, or its emails if it has nothing else."""
    members = archive.members
    if members and all(member.suffix.lower() in _EMAIL_SUFFIXES for member in members):
        return archive.iterate_files(members)
    text_files = [member for member in members if member.suffix == ".txt"]
    chat_files = [member for member in text_files if _CHAT_FILE_PATTERN.fullmatch(member.name)]
    if not is_directory:
        chat_files = chat_files or text_files or [member for member in members if member.suffix != ".xml"]
    if len(chat_files) == 1:
        return archive.iterate_files(chat_files, MAX_SERIALIZED_CHARACTERS)
    if is_directory:
        raise InputError(
            f"{archive.path} is not a Slack or WhatsApp export, and has files other than emails. "
            "A directory of documents is read as a cluster.",
            parameter="cluster",
        )
    raise InputError(
        f"{archive.path} is a zip file with {len(members):,} files, and not a chat export; extract the conversation."
    )


def _parse_content(content: FileContent, options: ReadOptions) -> Iterator[Transcript | Message]:
    if content.file_type is FileType.MIME:
        if options.input_format in (None, "email"):
            yield from split_emails(parse_mime(content.data, content.name))
            return
        content = content._replace(text=decode_text(content.data, content.name))
    if content.suffix == ".json" and not options.input_format and content.file_type is not FileType.JSON:
        raise InputError(
            f'{content.name} is not a JSON list of turns, such as [{{"speaker": "Ana", "text": "Hello"}}].'
        )
    paragraphs = content.extract_paragraphs(is_transcript=True)
    # A paragraph with line breaks is one message or cue, so a blank line follows it.
    lines = (f"{paragraph}\n" if "\n" in paragraph else paragraph for paragraph in paragraphs or ())
    yield parse_transcript(content.text if paragraphs is None else "\n".join(lines), options)
