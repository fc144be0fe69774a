"""Slack exports with several files: a workspace, an Enterprise Grid organization, or one channel."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from ...errors import InputError
from ...nlp.normalization import normalize_text
from ...schema.conversation import Turn
from ..archives import Archive
from ..fields import Record, get_string
from ..limits import MAX_CONVERSATION_CHARACTERS, check_length
from .entries import build_transcript
from .json_chats import select_chat
from .json_exports import decode_members
from .names import MAX_NAME_CHARACTERS
from .slack import get_display_name, iterate_slack_entries
from .transcript import DEFAULT_READ_OPTIONS, Omission, ReadOptions, Transcript

_DAY_FILE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d\.json")
# The directory of a direct message is named by its id, and that of a group message starts with `mpdm-`.
_PRIVATE_DIRECTORY_PATTERN = re.compile(r"[DG](?=[A-Z]*+\d)[A-Z\d]{7,}|mpdm-.*")
_USER_FILES = ("org_users.json", "users.json")
_CHANNELS_FILE = "channels.json"
_PRIVATE_CHANNEL_FILES = ("dms.json", "mpims.json", "groups.json")
_PRIVATE_FLAGS = ("is_private", "is_im", "is_mpim")


def read_slack_export(archive: Archive, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript | None:
    """Read a workspace export or one of its channel directories.

    Args:
        archive: The directory or zip file.
        options: `chat` selects one channel.

    Returns:
        The turns of one channel after another, or `None` if `archive` is not a Slack export.

    Raises:
        InputError: If a file is malformed, the export is too large, or no channel has the name in `chat`.
    """
    members = archive.members
    day_files = [member for member in members if _DAY_FILE_PATTERN.fullmatch(member.name)]
    if not day_files:
        return None
    if options.chat:
        directories = list(dict.fromkeys(member.parent for member in day_files))
        directory = directories[select_chat([path.name for path in directories], options.chat.removeprefix("#"))]
        day_files = [member for member in day_files if member.parent == directory]
    manifest_names = (*_USER_FILES, _CHANNELS_FILE, *_PRIVATE_CHANNEL_FILES)
    manifest_files = [member for member in members if member.name in manifest_names]
    values = decode_members(archive, [*manifest_files, *day_files])
    channels: dict[PurePosixPath, list[Record]] = defaultdict(list)
    for member in day_files:
        messages = values[member]
        if not (isinstance(messages, list) and all(isinstance(item, dict) and "ts" in item for item in messages)):
            return None
        channels[member.parent] += messages
    manifests: dict[str, list[Record]] = defaultdict(list)
    for member in manifest_files:
        records = values[member]
        if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
            raise InputError(f"{archive.path}/{member} must be a JSON list of objects.")
        manifests[member.name] += records
    return _merge_channels(channels, manifests)


def _merge_channels(channels: Mapping[PurePosixPath, list[Record]], manifests: dict[str, list[Record]]) -> Transcript:
    users = [user for name in _USER_FILES for user in manifests[name] if "id" in user]
    names = {get_string(user, "id"): get_display_name(user) for user in users}
    names |= {
        get_string(channel, "id"): get_string(channel, "name")[:MAX_NAME_CHARACTERS]
        for channel in manifests[_CHANNELS_FILE]
        if "id" in channel
    }
    private_records = [record for name in _PRIVATE_CHANNEL_FILES for record in manifests[name]]
    private_records += [record for record in manifests[_CHANNELS_FILE] if any(map(record.get, _PRIVATE_FLAGS))]
    private_names = _collect_directory_names(private_records)
    listed_names = _collect_directory_names(manifests[_CHANNELS_FILE])

    def is_private(directory: PurePosixPath) -> bool:
        name = normalize_text(directory.name)
        if name.lower() in private_names or _PRIVATE_DIRECTORY_PATTERN.fullmatch(name):
            return True
        # `channels.json` lists every public channel, so a directory that it omits is not known to be public.
        return bool(listed_names) and name.lower() not in listed_names

    turns: list[Turn] = []
    omissions: list[Omission] = []
    private_indices: set[int] = set()
    character_count = 0
    for directory, messages in channels.items():
        channel = build_transcript(iterate_slack_entries(messages, names), "slack")
        character_count += sum(len(turn.text) for turn in channel.turns)
        check_length(character_count, MAX_CONVERSATION_CHARACTERS, "The conversation")
        if len(channels) > 1 and is_private(directory):
            private_indices.update(range(len(turns), len(turns) + len(channel.turns)))
        turns += channel.turns
        omissions += channel.omissions
    return Transcript(turns, frozenset(private_indices), "slack", omissions)


def _collect_directory_names(channels: Sequence[Record]) -> set[str]:
    """Return the lowercase names and ids of `channels`, either of which can name a directory."""
    return {normalize_text(get_string(channel, key)).lower() for channel in channels for key in ("id", "name")} - {""}
