"""Message lists in JSON, JSON Lines or Python objects: detect the application, or else infer the fields."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...errors import InputError
from ...nlp.normalization import normalize_text
from ...schema.conversation import Turn
from ..fields import (
    TEXT_FIELD_NAMES,
    Record,
    get_records,
    has_message_fields,
)
from ..json_parsing import decode_json_sequence, is_json
from ..message_fields import SAMPLE_SIZE, infer_message_fields
from ..message_values import compact_fields
from ..record_kinds import has_complete_input
from .discord import is_discord_message, iterate_discord_entries
from .entries import Entry, build_transcript
from .google_chat import is_google_chat_message, iterate_google_chat_entries
from .json_chats import MESSAGE_LIST_NAMES, Chat, find_chats, select_chat
from .message_records import build_message_error, infer_conversation_fields, parse_message_records, select_chat_records
from .messenger import is_messenger_message, iterate_messenger_entries
from .record_shapes import REPLY_KEYS, expand_speaker_keys, iterate_thread_records, transpose_columns
from .slack import is_slack_message, iterate_slack_entries
from .telegram import is_telegram_message, iterate_telegram_entries
from .transcript import DEFAULT_READ_OPTIONS, ConversationFormat, ReadOptions, Transcript
from .whisper import is_segment_list, parse_segments


class _Application(NamedTuple):
    is_message: Callable[[Record], bool]
    iterate_entries: Callable[[Sequence[Record]], Iterable[Entry]]


_APPLICATIONS = {
    "slack": _Application(is_slack_message, iterate_slack_entries),
    "telegram": _Application(is_telegram_message, iterate_telegram_entries),
    "discord": _Application(is_discord_message, iterate_discord_entries),
    "messenger": _Application(is_messenger_message, iterate_messenger_entries),
    "google-chat": _Application(is_google_chat_message, iterate_google_chat_entries),
}
_GENERIC_FORMAT_NAME = "json"
_SEGMENT_FORMAT_NAME = "whisper-json"


def parse_json_messages(text: str, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript | None:
    """Parse a JSON document, or JSON Lines with one message per line.

    Args:
        text: The serialized messages.
        options: The choices that override detection.

    Returns:
        The transcript, or `None` if `text` does not start as JSON.

    Raises:
        AmbiguousInputError: If the JSON has several chats, or several fields could be the text or the speaker.
        InputError: If the JSON is invalid, exceeds a limit or is not a message list.
    """
    if not is_json(text):
        return None
    values = decode_json_sequence(text)
    if len(values) > 1 and all(isinstance(value, list) for value in values):  # concatenated files
        values = [[message for value in values for message in value]]
    return parse_chat(_find_chat(values[0] if len(values) == 1 else values, options), options, is_file=True)


JSON_FORMAT = ConversationFormat((_GENERIC_FORMAT_NAME, _SEGMENT_FORMAT_NAME, *_APPLICATIONS), parse_json_messages)


def parse_messages(value: object, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript:
    """Parse decoded messages, which the caller has declared to be a conversation.

    Args:
        value: A list of messages or turns, a mapping that contains such a list, or a single message.
        options: The choices that override detection.

    Returns:
        The transcript.

    Raises:
        InputError: If `value` or one of its messages has another form, or is ambiguous.
    """
    return parse_chat(_find_chat(value, options), options, is_file=False)


def parse_chat(chat: Chat, options: ReadOptions, is_file: bool) -> Transcript:
    """Parse one list of messages.

    Args:
        chat: The messages.
        options: The choices that override detection.
        is_file: Whether the messages come from a file, which may instead be a dataset or hold several conversations.

    Returns:
        The transcript.

    Raises:
        InputError: If a message has an unknown form, or the list is ambiguous.
    """
    if all(isinstance(message, Turn) for message in chat.messages):
        turns = (
            turn._replace(speaker=normalize_text(turn.speaker), text=normalize_text(turn.text))
            for turn in chat.messages
        )
        return build_transcript(turns, _GENERIC_FORMAT_NAME)
    records: Sequence[Record] = [_convert_message(message, number) for number, message in enumerate(chat.messages, 1)]
    if name := _detect_application(records, options):
        return build_transcript(_APPLICATIONS[name].iterate_entries(records), name)
    records = expand_speaker_keys(list(iterate_thread_records(records)))
    for speaker_key, text_key in (("speaker", "text"), ("role", "content")):  # the documented keys are never ambiguous
        if all(speaker_key in record and isinstance(record.get(text_key), str) for record in records):
            options = options._replace(text_column=options.text_column or text_key)
    is_message_list = bool(chat.container) or (not is_file and has_message_fields(records[0]))
    fields = (infer_message_fields if is_message_list else infer_conversation_fields)(records, options)
    records = select_chat_records(records, fields, options.chat) if is_file else records
    # Each record of a Python list with speakers stays one turn, so that citations match the caller's indices.
    is_recognizer_output = is_file or bool(chat.container.keys() - {"messages", "turns"}) or not fields.speaker
    if options.input_format == _SEGMENT_FORMAT_NAME or (is_recognizer_output and is_segment_list(records, fields)):
        return parse_segments(records, fields, _SEGMENT_FORMAT_NAME, chat.get_user_names())
    return parse_message_records(records, fields, _GENERIC_FORMAT_NAME, chat.get_user_names())


def _find_chat(value: object, options: ReadOptions) -> Chat:
    if not isinstance(value, Mapping | Sequence) or isinstance(value, str | bytes):
        raise InputError(f"A conversation must be a string or a list of turns, not {type(value).__name__}.")
    if isinstance(value, Mapping) and (rows := transpose_columns(value)):
        return Chat("", rows, {})
    if isinstance(value, Mapping) and has_message_fields(value) and _is_single_message(value):
        return Chat("", [value], {})
    chats = find_chats(value)
    if chats or not isinstance(value, Mapping):
        chats = [chat for chat in chats if chat.messages] or [Chat("", [], {})]
        return chats[select_chat([chat.name for chat in chats], options.chat)]
    fields = compact_fields(value)
    if get_records(fields, "words"):  # a recognizer's output without segments
        return Chat("", get_records(fields, "words"), value)
    if any(isinstance(fields.get(name), str) for name in TEXT_FIELD_NAMES) and not has_complete_input(value):
        return Chat("", [value], value)
    if any(fields.get(name) in ([], ()) for name in MESSAGE_LIST_NAMES):
        return Chat("", [], value)
    raise InputError(f"A conversation object must have a `messages` list; its keys are {reprlib.repr([*value])}.")


def _is_single_message(record: Record) -> bool:
    """An object with `name` and `text` can also describe a recording, and then has its segments in a list."""
    fields = compact_fields(record)
    return fields.keys().isdisjoint(MESSAGE_LIST_NAMES) and not any(
        has_message_fields(element) for name in fields.keys() - REPLY_KEYS for element in get_records(fields, name)
    )


def _convert_message(message: Any, number: int) -> Record:
    if isinstance(message, Turn):
        return {"speaker": message.speaker, "text": message.text, "time": message.time}
    if not isinstance(message, Mapping):
        raise build_message_error(message, number)
    return message


def _detect_application(records: Sequence[Record], options: ReadOptions) -> str | None:
    if options.input_format in _APPLICATIONS:
        return options.input_format
    if options.text_column or options.speaker_column:
        return None
    sample = records[:: 1 + len(records) // SAMPLE_SIZE]
    for name, application in _APPLICATIONS.items():
        if 2 * sum(map(application.is_message, sample)) >= len(sample):
            return name
    return None
