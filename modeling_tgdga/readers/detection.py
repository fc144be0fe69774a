"""Decide whether an input is a conversation, a cluster or a batch."""

from collections.abc import Mapping, Sequence
from typing import cast

from ..schema.cluster import Cluster, ClusterInput
from ..schema.conversation import Conversation, ConversationInput, Turn
from .cluster import parse_cluster
from .conversation import build_conversation, parse_conversation, parse_transcript
from .fields import has_message_fields, normalize_fields
from .formats.json_chats import MESSAGE_LIST_NAMES
from .formats.transcript import DEFAULT_READ_OPTIONS, ReadOptions


def is_cluster(value: object) -> bool:
    """Detect a cluster without parsing it.

    Args:
        value: A single input.

    Returns:
        Whether `value` is a `Cluster` or a mapping with a `documents` key.
    """
    return isinstance(value, Cluster) or (isinstance(value, Mapping) and "documents" in value)


def is_batch(value: object) -> bool:
    """Detect a batch without parsing it.

    Args:
        value: A single input or a list of inputs.

    Returns:
        Whether `value` is a non-empty list of inputs. A list of turns or messages is a single conversation.
    """
    if isinstance(value, str | bytes) or not isinstance(value, Sequence) or not value:
        return False
    first_element = value[0]
    if isinstance(first_element, Mapping):
        if "documents" in first_element or "messages" in first_element:
            return True
        return ("dialogue" in first_element or "turns" in first_element) and not has_message_fields(first_element)
    return not isinstance(first_element, Turn)


def parse_input(
    value: ConversationInput | ClusterInput, include_private: bool = False, options: ReadOptions = DEFAULT_READ_OPTIONS
) -> Conversation | Cluster:
    """Parse a single input.

    Args:
        value: A cluster if `is_cluster` accepts it, and otherwise a conversation, which a mapping may hold under
            `dialogue`. A parsed input is returned unchanged.
        include_private: See `parse_conversation`.
        options: See `parse_conversation`.

    Returns:
        The parsed input.

    Raises:
        InputError: If `value` is empty, too long or malformed.
    """
    if is_cluster(value):
        return parse_cluster(cast(ClusterInput, value), include_private)
    if isinstance(value, Mapping) and "dialogue" in value:
        has_turns = has_message_fields(value) or not normalize_fields(value).keys().isdisjoint(MESSAGE_LIST_NAMES)
        value = value if has_turns else value["dialogue"]
    return parse_conversation(cast(ConversationInput, value), include_private, options)


def detect_conversation(value: ConversationInput | Sequence[str], include_private: bool) -> Conversation | None:
    """Parse the value of a column whose name does not indicate the input type.

    Args:
        value: The column's value.
        include_private: See `parse_conversation`.

    Returns:
        The conversation, or `None` if `value` is documents: a list of strings, or a string in which fewer than two
        turns have a speaker. One label, such as the dateline `OSLO:`, does not make an article a conversation.

    Raises:
        InputError: If `value` is too long or malformed.
    """
    if isinstance(value, list) and all(isinstance(element, str) for element in value):
        return None
    transcript = parse_transcript(cast(ConversationInput, value))
    labelled_turn_count = sum(bool(turn.speaker) for turn in transcript.turns)
    if isinstance(value, str) and labelled_turn_count < 2 and not transcript.private_indices:
        return None
    return build_conversation(transcript, include_private)
