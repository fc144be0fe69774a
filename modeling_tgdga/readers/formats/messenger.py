"""Messenger and Instagram, as exported by Meta's "Download your information"."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..fields import Record, get_record, get_string
from ..message_values import extract_text, format_time, parse_number
from .entries import Entry, build_entry
from .transcript import Omission, OmissionReason

_MEDIA_KEYS = ("photos", "videos", "audio_files", "gifs", "files", "sticker", "share", "media")
_DECOMPOSED_LETTER_PATTERN = re.compile(r"[A-Za-z][\u0300-\u0327]")
_EVENT_TYPES = ("Subscribe", "Unsubscribe", "Call")
# Recent exports have no `type`. Their notices are English sentences whose subject is the sender's name or "You".
_NOTICE_PATTERNS = {
    OmissionReason.REACTION: re.compile(r"(?i)liked a message|reacted \S{1,20} to (?:your|a) message"),
    OmissionReason.ATTACHMENT: re.compile(
        r"sent (?:an? |\d+ )(?:attachment|photo|video|voice message|link|GIF|sticker|live location)s?\."
    ),
    OmissionReason.DELETED_MESSAGE: re.compile(r"unsent a message\.?"),
    OmissionReason.SYSTEM_MESSAGE: re.compile(
        r"(?:(?:added|removed) .{1,200} (?:to|from) the group|(?:left|created|joined) the (?:group|call|video chat)"
        r"|named the group .{1,200}|changed the (?:group photo|(?:chat )?theme.{0,60})|pinned a message"
        r"|set (?:the|your|his|her|their) (?:own )?(?:nickname|emoji|quick reaction) .{1,200}"
        r"|started an? (?:call|video chat|audio call))\."
    ),
}


def is_messenger_message(message: Record) -> bool:
    """Return whether `message` has the fields of a standard export, or of the export of an encrypted chat."""
    return ("sender_name" in message and "timestamp_ms" in message) or {"senderName", "isUnsent"} <= message.keys()


def iterate_messenger_entries(messages: Sequence[Record]) -> Iterator[Entry]:
    """Yield one entry for each message, oldest first."""
    if _get_timestamp(messages[0]) >= _get_timestamp(messages[-1]):
        messages = messages[::-1]  # also orders the messages that have equal timestamps
    for message in sorted(messages, key=_get_timestamp):
        speaker = _repair_encoding(get_string(message, "sender_name", "senderName"))
        text = _repair_encoding(extract_text(message.get("content") or message.get("text"))).strip()
        if reason := _get_omission_reason(message, speaker, text):
            yield Omission(reason, text)
        else:
            text = text or get_string(get_record(message, "share"), "link")
            time = format_time(_get_timestamp(message) or None)
            yield build_entry(speaker, text, time, any(map(message.get, _MEDIA_KEYS)))


def _get_timestamp(message: Record) -> float:
    return parse_number(message.get("timestamp_ms", message.get("timestamp"))) or 0


def _repair_encoding(text: str) -> str:
    """The export escapes each UTF-8 byte as a code point. Text that is already correct fails to convert."""
    composed_text = _DECOMPOSED_LETTER_PATTERN.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    with suppress(UnicodeError):
        return composed_text.encode("latin-1").decode()
    return text


def _get_omission_reason(message: Record, speaker: str, text: str) -> OmissionReason | None:
    if message.get("is_unsent") is True or message.get("isUnsent") is True:
        return OmissionReason.DELETED_MESSAGE
    if message.get("type") in _EVENT_TYPES or "call_duration" in message:
        return OmissionReason.SYSTEM_MESSAGE
    subjects = (speaker, speaker.partition(" ")[0], "You")
    predicate = next((text[len(subject) + 1 :] for subject in subjects if text.startswith(f"{subject} ")), "")
    if _NOTICE_PATTERNS[OmissionReason.REACTION].fullmatch(text):
        return OmissionReason.REACTION
    return next((reason for reason, pattern in _NOTICE_PATTERNS.items() if pattern.fullmatch(predicate)), None)
