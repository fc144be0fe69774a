"""Directories and zip files with JSON chats: Telegram, Messenger, Instagram and Google Chat."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from ...errors import InputError
from ..archives import Archive
from ..json_parsing import check_value_count, decode_json
from .json_chats import find_chats, select_chat
from .json_messages import parse_chat, parse_messages
from .transcript import DEFAULT_READ_OPTIONS, ReadOptions, Transcript

_CHAT_FILE_PATTERN = re.compile(r"(?:result|messages|message_\d+)\.json")


def read_json_export(archive: Archive, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript | None:
    """Read the chat files of one directory in an export.

    Args:
        archive: The directory or zip file.
        options: The choices that override detection. `chat` names a directory if there are several.

    Returns:
        The transcript, or `None` if `archive` has no such file.

    Raises:
        AmbiguousInputError: If the export has several chats, and `chat` selects none.
        InputError: If a file is malformed or too large.
    """
    directories = defaultdict(list)
    for member in archive.members:
        if _CHAT_FILE_PATTERN.fullmatch(member.name):
            directories[member.parent].append(member)
    if not directories:
        return None
    chat_files = list(directories.values())[select_chat([path.name for path in directories], options.chat)]
    values = list(decode_members(archive, chat_files).values())
    # Messenger divides a long chat among numbered files, and its reader sorts the messages.
    chats = [chat for value in values for chat in find_chats(value)]
    if len(values) == 1 or not chats:
        return parse_messages(values[0], options)
    messages = [message for chat in chats for message in chat.messages]
    return parse_chat(chats[0]._replace(messages=messages), options, is_file=True)


def decode_members(archive: Archive, members: Sequence[PurePosixPath]) -> dict[PurePosixPath, Any]:
    """Decode JSON files, to which the limits apply in total.

    Raises:
        InputError: If a file is invalid, or the files exceed a limit.
    """
    texts = archive.read_members(members)
    check_value_count(texts.values())
    values = {}
    for member in members:
        try:
            values[member] = decode_json(texts.pop(member))
        except InputError as error:
            raise InputError(f"{archive.path}/{member}: {error}") from error
    return values
