"""One `Name: text` line."""

import re

from ...schema.conversation import Turn
from .names import is_proper_name

# Up to five words without sentence punctuation.
_SHORT_NAME_PATTERN = re.compile(r"[^\s?!;\"]{1,40}(?: [^\s?!;\"]{1,40}){0,4}")
# For example, "Dr. Li (Head of Research and Design)".
_NAME_WITH_TITLE_PATTERN = re.compile(r"(?:[A-ZÀ-Þ][\w.'’-]{0,39} ){1,5}\([A-ZÀ-Þ][^()?!]{0,150}\)")
# Excludes the colon of a URL or a clock time.
_LABEL_PATTERN = re.compile(r"(?P<speaker>[^:：]{1,250}?)(?:(?<![\d ]):(?!//)|(?<! ):(?![\d/])| ?：| :(?: |$)) ?")
_BOLD_LABEL_PATTERN = re.compile(r"^\*\*([^*:]++)(?::\*\*|\*\*:)")
_HEADING_PATTERN = re.compile(
    r"(?i)note|n\.?b\.?|p?\.?p\.?s\.?|edit|update|link|address|subject|agenda|date|time|location|reminder|to ?do|fyi"
)


def split_at_colon(line: str) -> Turn | None:
    """Split a normalized line at its first colon, whether or not a name precedes it."""
    match = _LABEL_PATTERN.match(line)
    return Turn(match["speaker"], line[match.end() :]) if match else None


def parse_speaker_line(line: str) -> Turn | None:
    """Return the turn in a normalized `Name: text` line, or `None` if `line` has no speaker label."""
    turn = split_at_colon(_BOLD_LABEL_PATTERN.sub(r"\1:", line))
    return turn if turn and has_name_form(turn.speaker) and not is_heading(turn.speaker) else None


def has_name_form(label: str) -> bool:
    """Return whether `label` is short enough for a name, or is a longer proper name."""
    return bool(_SHORT_NAME_PATTERN.fullmatch(label) or _NAME_WITH_TITLE_PATTERN.fullmatch(label)) or is_proper_name(
        label
    )


def is_heading(label: str) -> bool:
    """Return whether `label` is a word such as `Note`, which introduces a part of a message."""
    return bool(_HEADING_PATTERN.fullmatch(label))
