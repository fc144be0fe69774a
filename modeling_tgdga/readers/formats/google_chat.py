"""Google Chat, as exported by Google Takeout."""

from collections.abc import Iterator, Sequence

from ..fields import Record
from ..message_values import extract_speaker, extract_text, format_time
from .entries import Entry, build_entry
from .transcript import Omission, OmissionReason

_MEMBERSHIP_NOTICE = "Updated room membership."  # no field distinguishes it from a message


def is_google_chat_message(message: Record) -> bool:
    """Return whether `message` has the fields of a Takeout message, or of a deleted one."""
    if "creator" in message:
        return "topic_id" in message or ("created_date" in message and "text" in message)
    return "topic_id" in message and "message_state" in message


def iterate_google_chat_entries(messages: Sequence[Record]) -> Iterator[Entry]:
    """Yield one entry for each message. Quoted messages and earlier versions of an edited one are not read."""
    for message in messages:
        text = extract_text(message.get("text"))
        if message.get("message_state") == "DELETED":
            yield Omission(OmissionReason.DELETED_MESSAGE, text)
        elif text == _MEMBERSHIP_NOTICE:
            yield Omission(OmissionReason.SYSTEM_MESSAGE, text)
        else:
            time = format_time(message.get("created_date") or message.get("updated_date"))
            yield build_entry(extract_speaker(message.get("creator")), text, time, "attached_files" in message)
