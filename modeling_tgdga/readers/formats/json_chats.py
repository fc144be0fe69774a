"""Locate the message lists in a JSON document, which may hold one chat or a whole account."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...errors import InputError
from ..fields import Record, compact_field_name, get_record, get_records, get_string, has_message_fields
from ..message_fields import is_majority, is_prose
from ..message_values import compact_fields, extract_speaker, extract_text
from .names import MAX_NAME_CHARACTERS
from .record_shapes import REPLY_KEYS
from .transcript import AmbiguousInputError

MESSAGE_LIST_NAMES = ("messages", "turns", "segments", "utterances")
# The lists of other recognizers and applications, in order of priority.
_OTHER_LIST_NAMES = (
    *("transcription", "audiosegments", "speakers", "chunks", "monologues", "chatmessages"),
    *("transcript", "dialogue", "dialog", "conversation", "conversations", "chat"),
)
_USER_LIST_NAMES = ("users", "participants", "members", "speakers", "attendees")
_METADATA_LIST_NAMES = (*_USER_LIST_NAMES, "words", "wordsegments", "tokens", "tools", "attachments", "contacts")
_MAX_DEPTH = 8


class Chat(NamedTuple):
    """A list of messages.

    Args:
        name: The title of the chat, or else its key or number.
        messages: The elements of the list.
        container: The object that holds the list.
    """

    name: str
    messages: Sequence[Any]
    container: Record

    def get_user_names(self) -> dict[str, str]:
        """Return the names by id from a list or a mapping of users beside the messages."""
        fields = compact_fields(self.container)
        users: dict[str, object] = {}
        for list_name in _USER_LIST_NAMES:
            users |= {str(user_id): user for user_id, user in get_record(fields, list_name).items()}
            for user in get_records(fields, list_name):
                users[get_string(compact_fields(user), "id", "userid", "speakerid", "spkid")] = user
        names = {user_id: extract_speaker(user)[:MAX_NAME_CHARACTERS] for user_id, user in users.items()}
        return {user_id: name for user_id, name in names.items() if user_id and name}


def find_chats(value: object, name: str = "", container: Record | None = None, depth: int = 0) -> list[Chat]:
    """Find the lists of messages, by the names of their keys or else by their content.

    Args:
        value: A decoded JSON value.
        name: The name for a chat that has no title.
        container: The object that holds `value`.
        depth: The nesting level of `value`.

    Returns:
        The chats. A list that holds no further chats is one chat, whatever its elements are.
    """
    if depth > _MAX_DEPTH or isinstance(value, str | bytes):
        return []
    if isinstance(value, Sequence):
        if not (value and all(map(_is_chat_object, value))):
            return [Chat(name, value, container or {})]
        elements = enumerate(value, 1)
        return [chat for number, element in elements for chat in find_chats(element, str(number), None, depth + 1)]
    if not isinstance(value, Mapping):
        return []
    fields = compact_fields(value)
    title = get_string(fields, "name", "title", "displayname", "threadname", "id", "conversationid") or name
    if _is_message_tree(value):
        return [Chat(title, _list_current_branch(value), value)]
    for list_name in (*MESSAGE_LIST_NAMES, *_OTHER_LIST_NAMES):
        messages = fields.get(list_name)
        is_standard_list = list_name in MESSAGE_LIST_NAMES and isinstance(messages, list | tuple) and len(messages) > 0
        if is_standard_list or _has_prose(messages):
            return find_chats(messages, title, value, depth + 1)
    if is_majority(lambda child: isinstance(child, Mapping) and has_message_fields(child), value.values()):
        return [Chat(name, list(value.values()), container or {})]  # messages by id
    chats = []
    for key, child in value.items():
        if compact_field_name(key) not in _METADATA_LIST_NAMES:
            chats += [chat for chat in find_chats(child, str(key), value, depth + 1) if _is_plausible(chat, child)]
    # Other lists with prose, such as the sessions of an account, do not compete with messages that have speakers.
    return [chat for chat in chats if _has_speakers(chat)] or chats


def select_chat(names: Sequence[str], chat: str | None) -> int:
    """Resolve the `chat` option.

    Args:
        names: The names of one or more chats. A repeated name gets its 1-based number as a suffix.
        chat: One of those names in any letter case, or `None` if there is only one chat.

    Returns:
        The index of the selected chat.

    Raises:
        AmbiguousInputError: If there are several chats, and `chat` selects none.
    """
    counts = Counter(name.lower() for name in names)
    choices = [name if counts[name.lower()] == 1 else f"{name} {number}" for number, name in enumerate(names, 1)]
    for index, choice in enumerate(choices):
        if len(choices) == 1 or choice.lower() == (chat or "").lower():
            return index
    cause = f"The input has {len(names):,} chats" + (f", and none is named {chat!r}" if chat else "")
    raise AmbiguousInputError(cause, choices, "chat")


def _is_chat_object(value: object, depth: int = 0) -> bool:
    """Test for an object that is not a message, and has a list of messages at some level."""
    if not isinstance(value, Mapping) or depth > _MAX_DEPTH or _is_message(value):
        return False
    fields = compact_fields(value)
    if any(isinstance(fields.get(name), list) for name in MESSAGE_LIST_NAMES) or _is_message_tree(value):
        return True
    for name in fields.keys() - {*_METADATA_LIST_NAMES, *REPLY_KEYS}:
        first_elements = get_records(fields, name)[:1]
        if any(map(_is_message, first_elements)):
            return True
        if any(_is_chat_object(child, depth + 1) for child in first_elements or [get_record(fields, name)]):
            return True
    return False


def _is_message(record: Record) -> bool:
    return has_message_fields(record) or ("speaker" in record and bool(extract_text(record)))


def _has_speakers(chat: Chat) -> bool:
    return any(isinstance(message, Mapping) and _is_message(message) for message in chat.messages)


def _has_prose(messages: object) -> bool:
    """Test for a list with an object that has a text field, or prose in any field."""
    return isinstance(messages, list) and any(
        isinstance(message, Mapping)
        and (extract_text(message) or any(is_prose(extract_text(value)) for value in message.values()))
        for message in messages
    )


def _is_plausible(chat: Chat, source: object) -> bool:
    """A list under an unknown key must have text. A list that was found further down has been checked."""
    return chat.messages is not source or _has_prose(source)


def _is_message_tree(value: Record) -> bool:
    return "current_node" in value and isinstance(value.get("mapping"), Mapping)


def _list_current_branch(conversation: Record) -> list[Record]:
    """A ChatGPT export is a tree with a branch for each edit. `current_node` is the leaf that the user last saw."""
    nodes = get_record(conversation, "mapping")
    messages: list[Record] = []
    node = get_record(nodes, get_string(conversation, "current_node"))
    for _ in range(len(nodes) + 1):
        if not node:
            return messages[::-1]
        if message := get_record(node, "message"):
            role = get_string(get_record(message, "author"), "role") if message.get("recipient", "all") == "all" else ""
            content = message.get("content")
            messages.append({"role": role or "tool", "content": content, "time": message.get("create_time")})
        node = get_record(nodes, get_string(node, "parent"))
    raise InputError("The `parent` fields in the `mapping` of the conversation form a cycle.")
