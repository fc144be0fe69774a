"""The result of a layout, and the parsing that several layouts share."""

import re
from typing import NamedTuple

from ....schema.conversation import Turn
from ..labels import strip_name
from ..lines import Line, is_list_item
from ..names import MAX_NAME_CHARACTERS, score_name

LABEL_BEFORE = "label-before"
LABEL_ABOVE = "label-above"
SPEAKER_LINES = "speaker-lines"
UNLABELLED = "unlabelled"

# A header's weight is `TIME_WEIGHT` for its timestamp, plus up to `NAME_WEIGHT` for its name.
TIME_WEIGHT = 1.1
NAME_WEIGHT = 2

_SEPARATOR_PATTERN = re.compile(r"\s?[:,;]?\s?(?:[-–—|│·•](?:\s|$))?")
_MAX_NICKNAME_CHARACTERS = 40
_NAME_CHARACTER_PATTERN = re.compile(r"[^\W\d_]|\+\d|[\u2600-\U0010ffff]")  # a letter, a phone number or an emoji
_BYLINE_PATTERN = re.compile(r"^(?:Sent|Posted|Written) by ")
_BADGE_PATTERN = re.compile(r"\s?(?:\((?:pinned|edited|Read by [^()]*+)\)|[·•]?\s?Edited|(?<=\s)(?:APP|BOT))$")


class Header(NamedTuple):
    """The start of a message.

    Args:
        start: The index of its first line.
        end: The index after its last line.
        turn: The speaker, the time and any text on the same line.
        weight: The evidence that it is a header.
        recipient: The recipient in an addressed chat.
    """

    start: int
    end: int
    turn: Turn
    weight: float
    recipient: str = ""


class Layout(NamedTuple):
    """An interpretation of all lines.

    Args:
        name: The value of `input_format` that selects it.
        headers: The headers, in order. Each other line continues a message.
        is_timed: Whether the headers have timestamps.
        is_export: Whether a chat application wrote every header, so that no message lacks one.
    """

    name: str
    headers: list[Header]
    is_timed: bool = True
    is_export: bool = False

    @property
    def score(self) -> float:
        """The evidence of all headers."""
        return sum(header.weight for header in self.headers)


def strip_separator(suffix: str) -> str:
    """Remove the punctuation between a timestamp and the text after it."""
    return _SEPARATOR_PATTERN.sub("", suffix, count=1)


def strip_badge(text: str) -> str:
    """Remove a badge such as `(pinned)` from the end of a header."""
    return _BADGE_PATTERN.sub("", text) if len(text) <= 2 * MAX_NAME_CHARACTERS else text


def is_bare_timestamp(line: Line) -> bool:
    """Return whether `line` has a timestamp and nothing else."""
    return line.timestamp is not None and not (line.timestamp.prefix or strip_separator(line.timestamp.suffix))


def parse_name(text: str, is_delimited: bool = False) -> str:
    """Return the name that `text` consists of, or an empty string. If `is_delimited`, it can be any short text."""
    if len(text) > MAX_NAME_CHARACTERS or is_list_item(text):
        return ""
    text = _BYLINE_PATTERN.sub("", strip_badge(text).replace("\t", " "))
    name = strip_name(text.removesuffix(":").strip())
    half = name[: len(name) // 2]
    if " " in half and name == 2 * half:  # Slack copies the alternative text of the avatar too
        name = half
    if is_delimited and len(name) <= _MAX_NICKNAME_CHARACTERS and ": " not in name:
        return name
    return name if _NAME_CHARACTER_PATTERN.search(name) and score_name(name) else ""
