"""Discord messages, as written by DiscordChatExporter or returned by Discord's API."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..fields import Record, get_record, get_records, get_string
from ..limits import MAX_CONVERSATION_CHARACTERS, check_length
from ..message_values import extract_text, format_time
from .entries import FORWARDED_SPEAKER, Entry, build_entry, is_newest_first, join_passages
from .transcript import Omission, OmissionReason

# The exporter writes the name of a type that it knows, and otherwise the API's number. 1 to 18 are notifications.
_NOTIFICATION_TYPES = frozenset(
    {
        *("RecipientAdd", "RecipientRemove", "Call", "ChannelNameChange", "ChannelIconChange"),
        *("ChannelPinnedMessage", "GuildMemberJoin", "ThreadCreated", *map(str, range(1, 19))),
    }
)
_NOTICE_PATTERN = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Left the group|Changed the channel (?:icon|name)"
    r"|Added (?:a recipient|.{1,32} to the group)|Removed (?:a recipient|.{1,32} from the group)"
    r"|Started a call that lasted [\d,]+ minutes)\.|Changed the channel name: .{1,100}"
)
_MARKUP_PATTERN = re.compile(r"<@!?(\d{1,20})>|<a?(:\w{1,32}:)\d{1,20}>")  # a mention, or a custom emoji
_MAX_NAME_CHARACTERS = 32  # Discord's limit


def is_discord_message(message: Record) -> bool:
    """Return whether `message` has the fields of the exporter or the API."""
    author = get_record(message, "author")
    has_distinctive_key = "isPinned" in message or "embeds" in message or "discriminator" in author or "isBot" in author
    return bool(author) and "content" in message and (has_distinctive_key or _is_named_notification(message))


def is_discord_notice(text: str) -> bool:
    """Return whether `text` is the exporter's wording of a notification. Its CSV and text have no message type."""
    return bool(_NOTICE_PATTERN.fullmatch(text))


def iterate_discord_entries(messages: Sequence[Record]) -> Iterator[Entry]:
    """Yield the entries of each message, oldest first. A bot's embeds are text, and link previews are omissions.

    Raises:
        InputError: If a message is too long.
    """
    if is_newest_first([get_string(message, "timestamp") for message in messages]):
        messages = messages[::-1]
    for message in messages:
        if get_string(message, "type") in _NOTIFICATION_TYPES:
            yield Omission(OmissionReason.SYSTEM_MESSAGE, extract_text(message.get("content")))
            continue
        time = format_time(message.get("timestamp"))
        names = {get_string(user, "id"): _get_name(user) for user in get_records(message, "mentions")}
        snapshots = [get_record(snapshot, "message") for snapshot in get_records(message, "message_snapshots")]
        forwarded_messages = list(filter(None, [get_record(message, "forwardedMessage"), *snapshots]))
        if message.get("content") or not forwarded_messages:
            yield from _iterate_content(message, _get_name(get_record(message, "author")), time, names)
        for forwarded_message in forwarded_messages:  # Discord does not record their authors
            yield from _iterate_content(forwarded_message, FORWARDED_SPEAKER, time, names)


def _is_named_notification(message: Record) -> bool:
    message_type = get_string(message, "type")
    return message_type in _NOTIFICATION_TYPES and message_type.isalpha()


def _get_name(user: Record) -> str:
    return get_string(user, "nickname", "global_name", "name", "username", "id")[:_MAX_NAME_CHARACTERS]


def _iterate_content(message: Record, speaker: str, time: str, names: Mapping[str, str]) -> Iterator[Entry]:
    content = extract_text(message.get("content"))
    check_length(len(content), MAX_CONVERSATION_CHARACTERS, "The conversation")
    has_link = "://" in content
    texts = [_MARKUP_PATTERN.sub(lambda markup: markup[2] or "@" + names.get(markup[1], markup[1]), content)]
    for embed in get_records(message, "embeds"):
        if has_link and embed.get("url"):
            yield Omission(OmissionReason.ATTACHMENT, _get_embed_text(embed))
        else:
            texts.append(_get_embed_text(embed))
    yield build_entry(speaker, join_passages(texts), time, any(map(message.get, ("attachments", "embeds", "stickers"))))


def _get_embed_text(embed: Record) -> str:
    fields = (f"{get_string(field, 'name')}: {get_string(field, 'value')}" for field in get_records(embed, "fields"))
    return join_passages([get_string(embed, "title"), get_string(embed, "description"), *fields])
