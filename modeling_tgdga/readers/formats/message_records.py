"""Messages of no particular application: JSON objects or table rows, whose fields are inferred."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...errors import InputError
from ...nlp.normalization import normalize_text
from ...schema.conversation import Turn
from ..fields import Record, compact_field_name
from ..message_fields import (
    ASSISTANT_ROLES,
    CHAT_COMPLETION_ROLES,
    MessageFields,
    infer_message_fields,
    is_prose,
    is_time,
)
from ..message_values import extract_speaker, extract_text, format_time
from ..record_kinds import is_dataset
from .entries import Entry, build_transcript, is_newest_first, split_inline_speakers
from .transcript import DEFAULT_READ_OPTIONS, AmbiguousInputError, Omission, OmissionReason, ReadOptions, Transcript

ALL_CHATS = "all"
_CHAT_FIELD_NAMES = (
    *(noun + "id" for noun in ("conversation", "chat", "dialogue", "dialog", "call", "meeting", "ticket", "session")),
    *("conversation", "chat", "chatname", "chatsession", "meeting", "meetingname"),
)
_DELETION_FIELD_NAMES = ("deleted", "isdeleted", "isunsent")
_ATTACHMENT_FIELD_NAMES = ("attachments", "attachment", "attachedfiles", "files", "file", "media", "photos", "image")
_TOOL_CALL_FIELD_NAMES = ("toolcalls", "functioncall", "toolcallid", "callid")
_AUDIENCE_PATTERN = re.compile(r"(?i)everyone(?: in (?:the )?meeting)?|all(?: participants)?")
# The logs of phones name no sender for the owner's messages, and only state the direction.
_DIRECTION_SPEAKERS = {"outgoing": "Me", "outbound": "Me", "incoming": "Contact", "inbound": "Contact"}
_EVENT_TYPE_PATTERN = re.compile(
    r"(?:user|member|participant)?(?:join|joined|leave|left)|mroom(?!message|encrypted)\w+|systemeventmessage"
)


def infer_conversation_fields(records: Sequence[Record], options: ReadOptions) -> MessageFields:
    """Apply `infer_message_fields` to records that may instead be the rows of a dataset.

    Args:
        records: At least one record.
        options: Any choice declares that `records` are messages.

    Returns:
        The fields.

    Raises:
        InputError: If each record is, or could be, a separate input, or a field is ambiguous.
    """
    is_declared = options != DEFAULT_READ_OPTIONS
    if is_declared or not is_dataset(records):
        fields = infer_message_fields(records, options)
        if is_declared or fields.speaker or fields.time or not fields.text:
            return fields
    raise InputError(
        f"The input is a dataset with the columns {list(records[0])!r:.200}, and not one conversation. Set "
        "input_column to summarize each row, or text_column to read the rows as turns.",
        "text_column",
    )


def select_chat_records(records: Sequence[Record], fields: MessageFields, chat: str | None) -> Sequence[Record]:
    """Select one conversation, if a field such as `conversation_id` distinguishes several.

    Args:
        records: The messages.
        fields: Their fields.
        chat: A value of that field, or `ALL_CHATS`.

    Returns:
        The messages of the conversation.

    Raises:
        AmbiguousInputError: If there are several conversations, and `chat` selects none.
    """
    for key in fields.get_keys(*_CHAT_FIELD_NAMES):
        chat_names = [extract_speaker(record.get(key)) for record in records]
        counts = Counter(filter(None, chat_names))
        # A `chat_id` that never recurs identifies a message.
        if key in (*fields.text, *fields.speaker) or not 1 < len(counts) < counts.total():
            continue
        if chat in counts:
            return [record for record, name in zip(records, chat_names, strict=True) if name in (chat, "")]
        if chat != ALL_CHATS:
            cause = f"The column {key!r} distinguishes {len(counts):,} conversations"
            raise AmbiguousInputError(cause, [ALL_CHATS, *counts], "chat")
    return records


def parse_message_records(
    records: Sequence[Record], fields: MessageFields, format_name: str, user_names: Mapping[str, str] | None = None
) -> Transcript:
    """Convert records to turns.

    Args:
        records: The messages, oldest or newest first.
        fields: Their fields.
        format_name: The name of the format in the result.
        user_names: Names by user id.

    Returns:
        The turns, oldest first. Instructions, tool calls, events and messages without text are omissions. If some
        messages are addressed to everyone, those with another recipient are private.

    Raises:
        InputError: If a record has no text field but other prose, or its text has an invalid type.
    """
    parser = _RecordParser(records, fields, user_names or {})
    transcript = build_transcript(parser.iterate_entries(), format_name)
    transcript = transcript._replace(turns=split_inline_speakers(transcript.turns))
    if is_newest_first([turn.time for turn in transcript.turns]):
        transcript.turns.reverse()
        parser.recipients.reverse()
    if not any(map(_AUDIENCE_PATTERN.fullmatch, parser.recipients)):
        return transcript
    indices = (index for index, name in enumerate(parser.recipients) if name and not _AUDIENCE_PATTERN.fullmatch(name))
    return transcript._replace(private_indices=frozenset(indices))


def get_record_speaker(record: Record, fields: MessageFields) -> str:
    """Return the original author or else the first non-empty speaker field, with the last name after a first name."""
    for key in (*fields.get_keys("forwardedfrom"), *fields.speaker):
        if speaker := extract_speaker(record.get(key)):
            last_name_keys = fields.get_keys("lastname") if key in fields.get_keys("firstname") else []
            return " ".join([speaker, *(extract_speaker(record.get(key)) for key in last_name_keys)]).strip()
    return ""


def get_record_text(record: Record, fields: MessageFields) -> str:
    """Return the first non-empty text field of `record`, normalized."""
    separator = "" if "from" in record else " "  # Telegram splits a text wherever its style changes
    return next(filter(None, (normalize_text(extract_text(record.get(key), separator)) for key in fields.text)), "")


def build_message_error(message: object, number: int) -> InputError:
    """Return the error for the `number`th message, which has an unknown form."""
    return InputError(
        f"Turn {number} is {reprlib.repr(message):.80}; write it as {{'speaker': 'Ana', 'text': 'Hello'}}."
    )


class _RecordParser:
    """Classifies each record with the evidence of the whole list."""

    def __init__(self, records: Sequence[Record], fields: MessageFields, user_names: Mapping[str, str]) -> None:
        self.recipients: list[str] = []  # one for each turn that was yielded
        self._records = records
        self._fields = fields
        self._user_names = user_names
        self._role_keys = fields.get_keys("role")
        self._type_keys = fields.get_keys("type", "messagetype", "event", "kind")
        self._deletion_keys = fields.get_keys(*_DELETION_FIELD_NAMES)
        self._tool_call_keys = fields.get_keys(*_TOOL_CALL_FIELD_NAMES)
        self._attachment_keys = fields.get_keys(*_ATTACHMENT_FIELD_NAMES)
        self._date_keys = [key for key in fields.get_keys("date") if key in fields.time[1:]]
        self._shared_keys = {key for record in records if not record.keys().isdisjoint(fields.text) for key in record}
        self._recipient_keys = fields.get_keys("to", "recipient", "receiver")
        self._outgoing_keys = fields.get_keys("fromme", "isfromme", "outgoing", "isoutgoing")
        self._direction_keys = fields.get_keys("direction", "type")
        self._speakers = [get_record_speaker(record, fields) or self._get_party(record) for record in records]
        self._roles = [
            (_get_first_label(record, self._role_keys) or speaker).lower()
            for record, speaker in zip(records, self._speakers, strict=True)
        ]
        roles = set(self._roles) - {""}
        self._has_api_roles = CHAT_COMPLETION_ROLES.issuperset(roles)
        self._has_assistant = self._has_api_roles and not ASSISTANT_ROLES.isdisjoint(roles)

    def iterate_entries(self) -> Iterator[Entry]:
        """Yield one entry for each record."""
        for index, record in enumerate(self._records):
            speaker = self._speakers[index]
            text = get_record_text(record, self._fields)
            if reason := self._get_omission_reason(index, text):
                yield Omission(reason, text)
            else:
                self.recipients.append(_get_first_label(record, self._recipient_keys))
                yield Turn(self._user_names.get(speaker, speaker), text, self._get_time(record))

    def _get_party(self, record: Record) -> str:
        direction = _get_first_label(record, self._direction_keys).lower()
        for key in self._outgoing_keys:
            direction = "outgoing" if _is_true(record.get(key)) else "incoming"
        return _DIRECTION_SPEAKERS.get(direction, "")

    def _get_omission_reason(self, index: int, text: str) -> OmissionReason | None:
        record = self._records[index]
        if any(_is_true(record.get(key)) for key in self._deletion_keys):
            return OmissionReason.DELETED_MESSAGE
        if self._is_instruction(index) or self._is_event(index):
            return OmissionReason.SYSTEM_MESSAGE
        if text:
            return None
        if any(_is_set(record.get(key)) for key in self._tool_call_keys):
            return OmissionReason.SYSTEM_MESSAGE
        if any(_is_set(record.get(key)) for key in self._attachment_keys):
            return OmissionReason.ATTACHMENT
        if self._has_unread_text(record):
            raise build_message_error(record, index + 1)
        # An empty `speaker` record keeps its turn, so that citations match the caller's indices.
        is_blank_turn = "speaker" in record and record.get("text") == "" and not isinstance(record, TableRow)
        return None if is_blank_turn else OmissionReason.EMPTY_MESSAGE

    def _is_instruction(self, index: int) -> bool:
        """A role such as `developer` is a job if the record names a person, or if other roles are jobs too."""
        record = self._records[index]
        role = self._roles[index]
        has_role_field = bool(_get_first_label(record, self._role_keys))
        is_anonymous = self._speakers[index].lower() in (role, "")
        if not (has_role_field or self._has_assistant):
            return False
        if role == "system":
            return is_anonymous
        if role == "developer":
            return is_anonymous and (self._has_assistant or (self._has_api_roles and index == 0))
        return role in ("tool", "function", "observation") and (is_anonymous or self._has_api_roles)

    def _is_event(self, index: int) -> bool:
        record = self._records[index]
        types = [compact_field_name(_get_first_label(record, [key])[:50]) for key in self._type_keys]
        is_anonymous = self._speakers[index].lower() in ("", "system")
        return any(
            _EVENT_TYPE_PATTERN.fullmatch(name) or (is_anonymous and name in ("system", "service", "event"))
            for name in types
        )

    def _has_unread_text(self, record: Record) -> bool:
        """Test for a text of an unknown form, or for prose under a key that the other messages do not have."""
        values = [record[key] for key in self._fields.text if key in record]
        if not values:
            return not self._fields.text or any(
                key not in self._shared_keys and is_prose(extract_text(value)) for key, value in record.items()
            )
        return any(_is_unknown_content(value) for value in values)

    def _get_time(self, record: Record) -> str:
        time = next(filter(None, (format_time(record.get(key)) for key in self._fields.time)), "")
        date = next((format_time(record.get(key)) for key in self._date_keys), "")
        is_clock_time = len(time) <= len("12:00:00 PM") and ":" in time
        return f"{date} {time}" if is_clock_time and is_time(date) and ":" not in date else time


class TableRow(dict[str, str]):
    """The cells of a table row, by column name."""

    __slots__ = ()


def _get_first_label(record: Record, keys: Sequence[Any]) -> str:
    return next(filter(None, (extract_speaker(record.get(key)) for key in keys)), "")


def _is_true(value: object) -> bool:
    return value in (True, "1", "true", "True", "TRUE")


def _is_set(value: object) -> bool:
    return isinstance(value, str | list | Mapping) and bool(value)


def _is_unknown_content(value: object) -> bool:
    """Content without text is known to be empty only if it is null, a string, a number or has typed parts."""
    if isinstance(value, list | tuple):
        return any(isinstance(part, Mapping) and _is_unknown_content(part) for part in value)
    if isinstance(value, Mapping):
        is_typed = any(compact_field_name(key).endswith("type") for key in value)
        return not is_typed and any(isinstance(part, str) and is_prose(part) for part in value.values())
    return not (value is None or isinstance(value, str | int | float))
