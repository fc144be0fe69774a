"""The messages of one Slack channel, from an export, slackdump or the Web API."""

import re
import reprlib
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ...errors import InputError
from ..fields import Record, get_record, get_records, get_string
from ..limits import MAX_CONVERSATION_CHARACTERS, check_length
from .entities import decode_entities
from .entries import FORWARDED_SPEAKER, Entry, build_entry, join_passages
from .names import MAX_NAME_CHARACTERS
from .slack_content import get_attachment_text, get_message_text, join_distinct_texts
from .transcript import Omission, OmissionReason

_EVENT_SUBTYPE_PATTERN = re.compile(
    r"(?:channel|group|huddle|sh_room|reminder|app_conversation)_\w++|bot_(?:add|remove|enable|disable)"
    r"|(?:un)?pinned_item|message_(?:changed|replied)|joiner_notification\w*+|ekm_access_denied"
)
_DELETION_SUBTYPES = ("tombstone", "message_deleted")
_FOREIGN_SPEAKER_KEYS = ("speaker", "author", "sender", "from", "name", "role")
_TIMESTAMP_PATTERN = re.compile(r"\d++\.\d{6}")
_REFERENCE_PATTERN = re.compile(r"<([@#!]|(?=https?:|mailto:|tel:))([^<>|]++)(?:\|([^<>]*+))?>")


def is_slack_message(message: Record) -> bool:
    """Return whether `message` has Slack's `ts`, and neither the type nor the speaker field of another format."""
    if "ts" not in message or any(key in message for key in _FOREIGN_SPEAKER_KEYS):
        return False
    if message.keys().isdisjoint(("text", "subtype", "blocks", "attachments", "files")):
        return False
    return message.get("type") == "message" or bool(_TIMESTAMP_PATTERN.fullmatch(get_string(message, "ts")))


def get_display_name(user: Record) -> str:
    """Return the name in a user record or a profile. A deactivated user has a real name only in `profile`."""
    profile = get_record(user, "profile")
    names = (get_string(record, key) for key in ("real_name", "display_name") for record in (user, profile))
    return (next(filter(None, names), "") or get_string(user, "name"))[:MAX_NAME_CHARACTERS]


def iterate_slack_entries(
    messages: Sequence[Record], directory_names: Mapping[str, str] | None = None
) -> Iterator[Entry]:
    """Parse the messages of one channel.

    Args:
        messages: The message records, in any order.
        directory_names: The names of users and channels by id. They override the profiles in `messages`.

    Yields:
        The entries in chronological order, except that replies follow the first message of their thread. A shared
        message is a turn of its author.

    Raises:
        InputError: If a timestamp or a text has the wrong type, or the texts are too long.
    """
    replies = [
        {"thread_ts": message.get("ts"), **reply}
        for message in messages
        for reply in get_records(message, "slackdump_thread_replies")
    ]
    messages = sorted([*messages, *replies], key=_get_sort_key)
    profile_names = {
        get_string(message, "user", "bot_id"): name
        for message in messages
        if (name := get_display_name(get_record(message, "user_profile") or get_record(message, "bot_profile")))
    }
    parser = _MessageParser(ChainMap(directory_names or {}, profile_names))  # type: ignore[arg-type]
    previous_identity = None
    for message in messages:
        if not isinstance(message.get("text") or "", str):
            raise InputError(f"The `text` of a Slack message must be a string, got {reprlib.repr(message['text'])}.")
        # slackdump has a reply that was also sent to the channel both in the channel and in its thread.
        identity = [message.get(key) for key in ("ts", "user", "text", "attachments", "blocks")]
        if identity == previous_identity:
            yield Omission(OmissionReason.REPETITION, get_string(message, "text"))
        else:
            yield from parser.iterate_entries(message)
        previous_identity = identity


class _MessageParser:
    """Resolves the ids of speakers and references, and bounds the text that the names add."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names
        self._name_character_count = 0

    def iterate_entries(self, message: Record) -> Iterator[Entry]:
        """Yield the entry of `message`, followed by those of the messages and links that it shares."""
        subtype = get_string(message, "subtype")
        text = get_message_text(message)
        if subtype in _DELETION_SUBTYPES or _EVENT_SUBTYPE_PATTERN.fullmatch(subtype):
            is_deleted = subtype in _DELETION_SUBTYPES
            yield Omission(OmissionReason.DELETED_MESSAGE if is_deleted else OmissionReason.SYSTEM_MESSAGE, text)
            return
        time = _parse_timestamp(message["ts"]).replace(microsecond=0).isoformat()
        attachment_texts = []
        shared_entries = []
        for attachment in get_records(message, "attachments"):
            attachment_text = get_attachment_text(attachment)
            if attachment.get("is_share") or attachment.get("is_msg_unfurl"):
                author = self._names.get(get_string(attachment, "author_id"))
                author = author or get_string(attachment, "author_name", "author_subname") or FORWARDED_SPEAKER
                shared_entries.append(build_entry(author, self._resolve_text(attachment_text), time, True))
            elif attachment.get("from_url") or attachment.get("original_url"):  # a link preview
                shared_entries.append(Omission(OmissionReason.ATTACHMENT, attachment_text))
            else:
                attachment_texts.append(attachment_text)
        text = self._resolve_text(join_distinct_texts(text, join_passages(attachment_texts)))
        if text.strip() or not shared_entries:
            yield build_entry(self._get_speaker(message), text, time, "files" in message or "attachments" in message)
        yield from shared_entries

    def _get_speaker(self, message: Record) -> str:
        user_id = get_string(message, "user") or get_string(get_record(message, "comment"), "user")
        bot_id = get_string(message, "bot_id")
        user_name = self._names.get(user_id) if user_id else None
        return user_name or get_string(message, "username") or self._names.get(bot_id) or user_id or bot_id

    def _resolve_text(self, text: str) -> str:
        return decode_entities(_REFERENCE_PATTERN.sub(self._resolve_reference, text))

    def _resolve_reference(self, reference: re.Match[str]) -> str:
        sigil, target, label = reference.groups()
        if sigil == "!":  # a date, a user group, or everyone
            return label if label and target.startswith("date^") else "@" + (label or target).lstrip("@")
        name = (self._names.get(target) if sigil else None) or label or target
        self._name_character_count += len(name)
        check_length(self._name_character_count, MAX_CONVERSATION_CHARACTERS, "The conversation")
        return f"#{name}" if sigil == "#" else name


def _get_sort_key(message: Record) -> tuple[datetime, datetime]:
    return _parse_timestamp(message.get("thread_ts") or message.get("ts")), _parse_timestamp(message.get("ts"))


def _parse_timestamp(value: Any) -> datetime:
    try:
        seconds = float(value)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 10**12 else seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError) as error:
        raise InputError(f"The `ts` of a Slack message must be a Unix time, got {reprlib.repr(value):.80}.") from error
