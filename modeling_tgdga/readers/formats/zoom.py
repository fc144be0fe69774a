"""The addressed messages of a Zoom or Webex chat: `From Ana to Everyone:`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .names import HANDLE_SCORE, is_proper_name, score_name

_DIRECT_MESSAGE_PATTERN = re.compile(
    r"(?i)\((?:direct message|privately|direktnachricht|mensaje directo|message direct|messaggio diretto"
    r"|mensagem direta|direct bericht|en privé|私聊|私信|ダイレクト ?メッセージ)\)"
)
_ALL_PARTICIPANTS_PATTERN = re.compile(
    r"(?i)\b(?:everyone|attendees|all participants|alle|todos|tous|tout le monde|tutti|iedereen)"
    r"(?: in (?:the )?meeting)?(?: ?\(in (?:the )?meeting\))?$|^(?:所有人|全員|모두)$"
)
# The last "to" separates the names, and a name can contain a colon if no text follows the address.
_ADDRESS_PATTERN = re.compile(
    r"(?:[Ff]rom (?P<sender>.{1,80}) [Tt]o (?P<recipient>[^:]{1,120}?) ?:$"
    r"|[Ff]rom (?P<inline_sender>[^:]{1,80}?)(?: [Tt]o (?P<inline_recipient>[^:]{1,120}?))? ?:"
    r"|(?:Von|De|Da|Van) (?P<localized_sender>[^:]{1,80}) (?:an|[aà]|para|aan|naar) "
    r"(?P<localized_recipient>[^:]{1,120}?) ?:)"
)
_COPIED_ADDRESS_PATTERN = re.compile(
    r"(?P<sender>[^:]{1,80}) (?:[Tt]o (?P<recipient>[^:]{1,80})|\(to (?P<enclosed_recipient>[^:]{1,80})\)):?"
)
_TIMED_ADDRESS_PATTERN = re.compile(r":\d\d[^\n]{0,20}?\b(?:[Ff]rom|Von|De|Da|Van)\s|:\s++\d\d?:\d\d|(?i:to everyone)")


class Address(NamedTuple):
    """The start of an addressed message. `recipient` is empty in older versions of Zoom."""

    sender: str
    recipient: str
    text: str


class PrivateChannel(NamedTuple):
    """The addressing of a private message. `participants` is equal for both directions of a conversation."""

    participants: frozenset[str]
    recipient: str


def may_have_private_messages(text: str) -> bool:
    """Return whether an unnormalized text has an address next to a time, or the marker of a direct message."""
    return bool(_TIMED_ADDRESS_PATTERN.search(text) or _DIRECT_MESSAGE_PATTERN.search(text))


def parse_address(text: str) -> Address | None:
    """Split the normalized `text` that follows a timestamp, or return `None` if it does not start with an address."""
    match = _ADDRESS_PATTERN.match(text)
    if match is None:
        return None
    sender, recipient, *_ = *filter(None, match.groups()), ""
    return Address(sender, recipient, text[match.end() :].lstrip())


def parse_copied_address(text: str) -> Address | None:
    """Split `Ana to Everyone`, which precedes the time in a chat that was copied from the application's window."""
    match = _COPIED_ADDRESS_PATTERN.fullmatch(text)
    if match is None or score_name(match["sender"]) < HANDLE_SCORE:
        return None
    recipient = match["recipient"] or match["enclosed_recipient"]
    is_recipient = is_public_recipient(recipient) or is_proper_name(recipient) or recipient.lower().startswith("hosts")
    return Address(match["sender"], recipient, "") if is_recipient else None


def is_public_recipient(recipient: str) -> bool:
    """Return whether `recipient` stands for all participants."""
    return bool(_ALL_PARTICIPANTS_PATTERN.search(recipient))


def find_private_channel(sender: str, recipient: str) -> PrivateChannel | None:
    """Determine which private conversation a message belongs to.

    A recipient other than all participants makes a message private even without a `(Direct Message)` marker, because
    the marker differs between Zoom versions and languages.

    Args:
        sender: The sender's name, or the whole label if it is not a known form of address.
        recipient: The recipient's name, or an empty string if the layout has none.

    Returns:
        The channel, or `None` for a public message.
    """
    label = f"{sender} {recipient}"
    if marker := _DIRECT_MESSAGE_PATTERN.search(label):
        # The word set does not depend on the direction, or on the language of "From" and "to".
        return PrivateChannel(frozenset(label[: marker.start()].split()), recipient)
    if not recipient or is_public_recipient(recipient):
        return None
    return PrivateChannel(frozenset(label.split()), recipient)


def is_single_conversation(channels: Sequence[PrivateChannel | None]) -> bool:
    """Return whether all messages are private, and are between the same two participants or to the same recipient."""
    private_channels = [channel for channel in channels if channel is not None]
    if len(private_channels) < len(channels):
        return False
    recipients = {channel.recipient for channel in private_channels}
    has_one_recipient = len(recipients) == 1 and "" not in recipients
    return has_one_recipient or len({channel.participants for channel in private_channels}) == 1
