"""The JSON export of Telegram Desktop."""

from collections.abc import Iterator, Mapping, Sequence

from ..fields import Record, get_record, get_records, get_string
from ..message_values import extract_text, format_time
from .entries import FORWARDED_SPEAKER, Entry, build_entry
from .transcript import Omission, OmissionReason

_DISTINCTIVE_KEYS = ("from_id", "actor_id", "text_entities", "forwarded_from")
_MEDIA_KEYS = ("photo", "file", "media_type", "location_information", "contact_information")


def is_telegram_message(message: Record) -> bool:
    """Return whether `message` has the fields of Telegram's schema."""
    if "id" not in message or "text" not in message:
        return message.get("type") == "unsupported"
    if "from" not in message and "actor" not in message:
        return "text_entities" in message
    has_type = message.get("type") in ("message", "service") and "date" in message and isinstance(message["id"], int)
    return not isinstance(message.get("from"), Mapping) and (
        has_type or any(key in message for key in _DISTINCTIVE_KEYS)
    )


def iterate_telegram_entries(messages: Sequence[Record]) -> Iterator[Entry]:
    """Yield one entry for each message. A forwarded message belongs to its original author."""
    for message in messages:
        text = extract_text(message.get("text"), "") or extract_text(message.get("text_entities"), "")
        if message.get("type") == "service" or (message.get("type") == "unsupported" and not text):
            yield Omission(OmissionReason.SYSTEM_MESSAGE, text)
            continue
        if "forwarded_from" in message:  # null for a deleted account
            speaker = get_string(message, "forwarded_from") or FORWARDED_SPEAKER
        else:
            speaker = get_string(message, "author", "from", "from_id")  # `author` signs a channel post
        if poll := get_record(message, "poll"):
            answers = " / ".join(get_string(answer, "text") for answer in get_records(poll, "answers"))
            text = f"{text} Poll: {get_string(poll, 'question')} {answers}"
        time = format_time(message.get("date") or message.get("date_unixtime"))
        yield build_entry(speaker, text, time, any(key in message for key in _MEDIA_KEYS))
