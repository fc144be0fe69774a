"""The lines of a text, prepared for layout inference."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...nlp.normalization import INVISIBLE_PATTERN, normalize_text
from .timestamps import Timestamp, find_timestamp

_FIELD_SEPARATOR_PATTERN = re.compile(r"\s{2,}+|\t")
_QUOTED_FIELD_PATTERN = re.compile(r'"((?:[^"]|"")*+)"')
_QUOTED_FIELDS_PATTERN = re.compile(rf"{_QUOTED_FIELD_PATTERN.pattern}(?:[\t,;]{_QUOTED_FIELD_PATTERN.pattern})++")
_BULLET_PATTERN = re.compile(r"(?:[-*•+]|>++|\d{1,4}[.)])\s(?=.)")
_LINE_NUMBER_PATTERN = re.compile(r"[\[(]?(\d{1,9})[\])]?\s(?=.)")
_HEADING_PATTERN = re.compile(r"#{1,6}\s|!\[[^\[\]]{0,80}\]\([^()]*+\)\s?")  # or the image of an avatar
_LINKED_TIME_PATTERN = re.compile(r"\[[^\[\]]{0,30}\d:\d\d[^\[\]]{0,10}\](\(https?://[^()\s]++\))")
_EMPHASIS_PATTERN = re.compile(
    r"(?<![\w*])(\*\*|__|\*|_)(?=[^\s*_])([^*]{1,100}?)(?<=\S)\1(?![\w*](?<![:：]\*\*.))(\s?)"
)
_MAX_HEADER_CHARACTERS = 160


class Line(NamedTuple):
    """A line that is not blank.

    Args:
        number: The index in `str.splitlines`.
        raw_text: The unnormalized text.
        text: The normalized text.
        fields: The normalized text without the Markdown of a header, and with a tab for each wide space.
        timestamp: The first timestamp in `fields`.
        starts_paragraph: Whether the line is the first one or follows a blank line.
    """

    number: int
    raw_text: str
    text: str
    fields: str
    timestamp: Timestamp | None
    starts_paragraph: bool

    @property
    def plain_text(self) -> str:
        """`fields`, with spaces in place of its tabs."""
        return self.fields.replace("\t", " ")


def split_lines(text: str) -> list[Line]:
    """Split and normalize `text`. Bullets and line numbers are removed from `fields` only if most lines have one.

    Raises:
        InputError: If `text` contains an unpaired surrogate.
    """
    normalized_lines = [(number, line, normalize_text(line)) for number, line in enumerate(text.splitlines())]
    normalized_lines = [line for line in normalized_lines if line[2]]
    prefix_pattern = _infer_prefix_pattern([line[2] for line in normalized_lines])
    lines: list[Line] = []
    for number, raw_text, line_text in normalized_lines:
        fields = line_text if len(raw_text) == len(line_text) and "\t" not in raw_text else _mark_fields(raw_text)
        if _QUOTED_FIELDS_PATTERN.fullmatch(fields):
            cells = filter(None, map(str.strip, _QUOTED_FIELD_PATTERN.findall(fields)))
            fields = "\t".join(cells).replace('""', '"') or fields
        if prefix_pattern and (prefix := prefix_pattern.match(fields)):
            fields = fields[prefix.end() :]
        fields = _strip_markdown(fields)
        starts_paragraph = not lines or number > lines[-1].number + 1
        lines.append(Line(number, raw_text, line_text, fields, find_timestamp(fields), starts_paragraph))
    return lines


def is_list_item(text: str) -> bool:
    """Return whether `text` starts with a bullet, a list number or a quotation mark of email."""
    return bool(_BULLET_PATTERN.match(text))


def _infer_prefix_pattern(texts: Sequence[str]) -> re.Pattern[str] | None:
    """Return the pattern of the bullets or the increasing numbers that start most of `texts`."""
    matches = [match for match in map(_LINE_NUMBER_PATTERN.match, texts) if match]
    increase_count = sum(int(previous[1]) < int(later[1]) for previous, later in itertools.pairwise(matches))
    if matches and 3 * increase_count >= 2 * len(texts):
        pattern = _LINE_NUMBER_PATTERN
    elif 2 * sum(map(is_list_item, texts)) > len(texts) > 1:
        pattern = _BULLET_PATTERN
    else:
        return None
    timestamp = find_timestamp(next(filter(pattern.match, texts)))
    return None if timestamp and not timestamp.prefix else pattern  # the number can be the first one of a date


def _mark_fields(raw_text: str) -> str:
    fields = _FIELD_SEPARATOR_PATTERN.split(INVISIBLE_PATTERN.sub("", raw_text))
    return "\t".join(filter(None, map(normalize_text, fields)))


def _strip_markdown(fields: str) -> str:
    """Remove the emphasis of a leading name or timestamp, and of one that directly follows it."""
    if heading := _HEADING_PATTERN.match(fields):
        fields = fields[heading.end() :].partition(" {#")[0] or fields
    if (
        "](" in fields
        and ": " not in fields
        and (link := _LINKED_TIME_PATTERN.search(fields, 0, 2 * _MAX_HEADER_CHARACTERS))
    ):
        fields = fields[: link.start(1)] + fields[link.end(1) :]
    if fields[0] == fields[-1] == "|":
        fields = fields.strip("| \t") or fields
    if "*" not in fields and "_" not in fields:
        return fields
    header, text = fields[:_MAX_HEADER_CHARACTERS], fields[_MAX_HEADER_CHARACTERS:]

    def replace_emphasis(match: re.Match[str]) -> str:
        before = header[: match.start()].strip("\t -–—|·")
        timestamp = find_timestamp(before or match[2])
        follows_timestamp = timestamp is not None and not (timestamp.prefix or timestamp.suffix)
        is_label = (not before or follows_timestamp) and (len(match[1]) == 2 or ":" in header[match.end(2) - 1 :][:3])
        is_timestamp = ":" not in before and (inner := find_timestamp(match[2])) and not inner.suffix.strip(":")
        return match[2] + ("\t" if match[3] else "") if is_label or is_timestamp else match[0]

    return _EMPHASIS_PATTERN.sub(replace_emphasis, header) + text
