"""Parse a conversation from text or Python objects."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import InputError
from ..schema.conversation import Conversation, ConversationInput
from .formats.json_messages import parse_messages
from .formats.registry import CONVERSATION_FORMATS, INPUT_FORMAT_NAMES
from .formats.text_transcripts import blank_private_lines, parse_text_transcript
from .formats.transcript import DEFAULT_READ_OPTIONS, OmissionReason, ReadOptions, Transcript
from .formats.zoom import may_have_private_messages
from .json_parsing import is_json
from .limits import MAX_CONVERSATION_CHARACTERS, MAX_SERIALIZED_CHARACTERS, check_length

logger = logging.getLogger(__name__)

_private_message_counts: ContextVar[list[int] | None] = ContextVar("private_message_counts", default=None)


def parse_conversation(
    value: ConversationInput,
    include_private: bool = False,
    options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> Conversation:
    """Parse a conversation in any supported format.

    Args:
        value: A transcript, a list of turns or messages, an object that contains one, or a `Conversation`, which is
            returned unchanged.
        include_private: Whether to keep the direct messages within a larger Zoom chat. Otherwise they are excluded, and
            counted in a logged warning.
        options: The choices that override detection.

    Returns:
        The normalized turns.

    Raises:
        InputError: If `value` is empty, too long or malformed.
    """
    if isinstance(value, Conversation):
        return value
    return build_conversation(parse_transcript(value, options), include_private)


def remove_private_messages(text: str, keep_offsets: bool = False) -> str:
    """Filter a text that is not parsed as a conversation: a document, or the input of a plain checkpoint.

    Args:
        text: Any text. Unless it is a Zoom chat with direct messages, it is returned unchanged.
        keep_offsets: Whether to replace the direct messages with spaces instead of deleting their lines.

    Returns:
        The text without the direct messages, which are counted in a logged warning.

    Raises:
        InputError: If the chat consists only of several private conversations.
    """
    transcript = parse_text_transcript(text) if may_have_private_messages(text) else None
    if transcript is None or not transcript.private_indices:
        return text
    build_conversation(transcript, include_private=False)  # logs the warning
    public_text = blank_private_lines(text)
    return public_text if keep_offsets else "\n".join(filter(str.strip, public_text.splitlines()))


@contextmanager
def aggregate_private_message_warnings() -> Iterator[None]:
    """Count the private messages that are excluded within the block in one warning, which is logged at its end."""
    message_counts: list[int] = []
    token = _private_message_counts.set(message_counts)
    try:
        yield
    finally:
        _private_message_counts.reset(token)
        if message_counts:
            _report_private_messages(sum(message_counts))


def _report_private_messages(message_count: int) -> None:
    message_counts = _private_message_counts.get()
    if message_counts is not None:
        message_counts.append(message_count)
        return
    logger.warning(
        "Left out %d private %s (direct messages and private channels); the include-private option reads them.",
        message_count,
        "message" if message_count == 1 else "messages",
    )


def parse_transcript(value: ConversationInput, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript:
    """Parse all turns of `value`, private ones included. See `parse_conversation` for the arguments.

    Raises:
        InputError: If `value` is too long or malformed.
    """
    input_format = options.input_format
    if input_format is not None and input_format not in INPUT_FORMAT_NAMES:
        raise InputError(
            f"input_format must be one of {', '.join(INPUT_FORMAT_NAMES)}, got {input_format!r}.", "input_format"
        )
    if not isinstance(value, str):
        return check_turn_lengths(parse_messages(value, options))
    is_serialized = input_format in (None, *CONVERSATION_FORMATS[0].names) and is_json(value)
    max_characters = MAX_SERIALIZED_CHARACTERS if is_serialized else MAX_CONVERSATION_CHARACTERS
    check_length(len(value), max_characters, "The conversation")
    for names, parse in CONVERSATION_FORMATS:
        transcript = parse(value, options) if input_format in (None, *names) else None
        if transcript is not None:
            transcript = transcript._replace(format_name=transcript.format_name or names[0])
            return check_turn_lengths(transcript) if is_serialized else transcript
    raise InputError(f"The input is not in the format {input_format!r}.", "input_format")


def build_conversation(transcript: Transcript, include_private: bool) -> Conversation:
    """Remove the blank turns of `transcript`, and its private turns unless `include_private` is true.

    Raises:
        InputError: If no text remains.
    """
    excluded_indices = frozenset() if include_private else transcript.private_indices
    conversation = Conversation(
        turn
        for index, turn in enumerate(transcript.turns)
        if (turn.speaker or turn.text) and index not in excluded_indices
    )
    has_text = any(turn.text for turn in conversation)
    if excluded_indices and not has_text:
        raise InputError(
            f"The export has only direct messages and private channels ({len(excluded_indices):,} messages), which are "
            "left out by default.",
            parameter="include_private",
        )
    omitted_counts = Counter(omission.reason.value for omission in transcript.omissions)
    if not has_text and omitted_counts:
        raise InputError(
            f"The conversation is empty: as {transcript.format_name}, it has only {format_counts(omitted_counts)}.",
            parameter="input_format",
        )
    if not has_text:
        raise InputError("The conversation is empty: provide at least one line, such as 'Ana: See you at six.'")
    if excluded_indices:
        _report_private_messages(len(excluded_indices))
    omitted_counts[OmissionReason.PRIVATE_MESSAGE.value] += len(excluded_indices)
    omitted_counts[OmissionReason.EMPTY_MESSAGE.value] += (
        len(transcript.turns) - len(excluded_indices) - len(conversation)
    )
    return conversation.attach_origin(transcript.format_name, +omitted_counts)


def format_counts(omitted_counts: Mapping[str, int]) -> str:
    """Return `omitted_counts` as text, such as `attachment (2), metadata (5)`."""
    return ", ".join(f"{reason} ({count:,})" for reason, count in sorted(omitted_counts.items()))


def check_turn_lengths(transcript: Transcript) -> Transcript:
    """Return `transcript`, or raise `InputError` if its turns exceed `MAX_CONVERSATION_CHARACTERS`."""
    character_count = sum(len(str(turn)) for turn in transcript.turns)
    check_length(character_count, MAX_CONVERSATION_CHARACTERS, "The conversation")
    return transcript
