"""The layout whose headers have a name and then a timestamp."""

import re
from collections import Counter
from collections.abc import Sequence

from ....schema.conversation import Turn
from ..lines import Line
from ..names import HANDLE_SCORE, find_shared_suffix, is_clause, score_name
from ..system_messages import is_notice
from ..timestamps import Timestamp
from .base import (
    LABEL_ABOVE,
    LABEL_BEFORE,
    TIME_WEIGHT,
    Header,
    Layout,
    is_bare_timestamp,
    parse_name,
    strip_badge,
    strip_separator,
)
from .selection import Candidate, select_headers

_SEPARATOR_PATTERN = re.compile(r"(?:\s(?:at|on)\b|[\s,:@|·•–—-])*+$")
# Discord and Google Chat put a localized day between the separator and the clock.
_DAY_WORDS_PATTERN = re.compile(r"(?:^|\s)[—·•]\s(?P<words>(?:[^\s\d]{1,12}\s){1,3})$")
# What applications show between a name and a time: a badge, a status emoji or punctuation.
_DECORATION_PATTERN = re.compile(r"APP|BOT|App|OP|(?::[\w+-]++:|[^\w\u2600-\U0010ffff])*+")
_OFFSET_PATTERN = re.compile(r"\d\d?(?::\d\d){1,2}|\d\d? \w++ \d\d? \w++[\d:]*+")
_UNDELIMITED_TIME_WEIGHT = 0.2
_MIN_NAME_ABOVE_FRACTION = 0.8
_MAX_TITLE_COUNT = 3


def find_name_first_layout(lines: Sequence[Line]) -> Layout:
    """Find `Ana (9:05): text`, or `Ana 9:05` on one or two lines, with the text below."""
    timestamps = {index: line.timestamp for index, line in enumerate(lines) if line.timestamp}
    shared_suffix = find_shared_suffix([timestamp.prefix for timestamp in timestamps.values() if timestamp.prefix])
    has_day_words = _has_names_above(timestamps, lines)
    candidates = [
        candidate
        for index, timestamp in timestamps.items()
        if (candidate := _parse_header(lines, index, timestamp, shared_suffix, has_day_words))
    ]
    headers = select_headers(candidates[_count_dated_titles(candidates, lines) :], lines)
    if all(_is_after_label(lines[header.start]) for header in headers):
        headers = headers if any(header.turn.time.startswith("0") for header in headers[:1]) else []
    inline_count = sum(bool(header.turn.text) for header in headers)
    return Layout(LABEL_BEFORE if 2 * inline_count > len(headers) else LABEL_ABOVE, headers)


def _is_after_label(line: Line) -> bool:
    """Test for `Ana: 10:30`, where the time is speech unless the lines count from the start of a recording."""
    timestamp = line.timestamp
    if timestamp is None or timestamp.bracket or timestamp.suffix.startswith((":", "\t")):
        return False
    return timestamp.prefix.endswith(": ")


def _can_be_day_words(prefix: str) -> bool:
    return prefix.count(" ") <= 3 and not is_clause(prefix) and not any(map(str.isupper, prefix[1:]))


def _has_names_above(timestamps: dict[int, Timestamp], lines: Sequence[Line]) -> bool:
    """Test whether the words before the times are days in an unknown language, because the names are above them."""
    indices = [index for index, timestamp in timestamps.items() if timestamp.prefix and not timestamp.suffix]
    names = [
        name
        for index in indices
        if index and _can_be_day_words(timestamps[index].prefix) and (name := parse_name(lines[index - 1].fields))
        if score_name(name) >= HANDLE_SCORE and not (name.isupper() and len(name) <= 3)
    ]
    return len(names) > len(set(names)) > 1 and len(names) >= _MIN_NAME_ABOVE_FRACTION * len(indices)


def _parse_header(
    lines: Sequence[Line], index: int, timestamp: Timestamp, shared_suffix: str, has_day_words: bool
) -> Candidate | None:
    start, prefix, time = index, timestamp.prefix, timestamp.bracketed_time
    is_quoted, prefix = prefix.startswith("> "), prefix.removeprefix("> ")
    text = strip_separator(timestamp.suffix).replace("\t", " ")
    text = text if strip_badge(text) else ""
    if day_words := _DAY_WORDS_PATTERN.search(prefix):
        prefix, time = prefix[: day_words.start("words")], day_words["words"].replace("\t", " ") + time
    elif has_day_words and not text and _can_be_day_words(prefix):
        prefix, time = "", " ".join(f"{prefix}{time}".split())
    elif shared_suffix and prefix.endswith(shared_suffix):
        prefix = prefix.removesuffix(shared_suffix) + "\t"
    if _DECORATION_PATTERN.fullmatch(prefix):
        if inner_name := parse_name((timestamp.inner_prefix or timestamp.inner_suffix).strip(" \t,|-–—@")):
            prefix, time = f"{inner_name}\t", timestamp.time
        elif index and not text:
            start -= 1 + (index > 1 and bool(_DECORATION_PATTERN.fullmatch(lines[index - 1].text)))
            prefix = f"{parse_name(lines[start].fields)}\t"
    separator = _SEPARATOR_PATTERN.search(prefix)
    is_marked = (
        separator is not None
        and not text
        and start == index
        and bool(timestamp.bracket or {"—", "\t"} & set(separator[0]))
    )
    name = parse_name(prefix[: separator.start()], is_marked) if separator else ""
    is_delimited = bool(timestamp.bracket) or timestamp.suffix.startswith(("\t", ":", " -", " |"))
    # "Ana 10 minutes late" is a sentence.
    if not name or not separator or (text and not is_delimited and ":" not in time):
        return None
    weight = TIME_WEIGHT if is_delimited or not text or "\t" in separator[0] else _UNDELIMITED_TIME_WEIGHT
    shape = (
        timestamp.bracket,
        bool(text),
        is_quoted,
        separator[0].strip() or (separator[0] == " " and not timestamp.bracket),
    )
    return Candidate(Header(start, index + 1, Turn(name, text, time, timestamp.end_time), weight), shape, is_marked)


def _count_dated_titles(candidates: Sequence[Candidate], lines: Sequence[Line]) -> int:
    """Count the first candidates that are the title and the date of a recording, above headers with offsets."""
    counts = Counter(header.turn.speaker for header, *_ in candidates)
    for index, (header, *_) in enumerate(candidates[: _MAX_TITLE_COUNT + 1]):
        if index and _OFFSET_PATTERN.fullmatch(header.turn.time):
            body = lines[candidates[index - 1].header.end : header.start]
            has_duration = any(is_bare_timestamp(line) or is_notice(line.text) for line in body)
            if not (header.turn.time.startswith(("0:", "00:", "0 ")) or has_duration or not body):
                break
            title_lines = lines[: candidates[index - 1].header.end]
            return index if any(line.timestamp and line.timestamp.has_date for line in title_lines) else 0
        if counts[header.turn.speaker] > 1 or header.turn.text:
            break
    return 0
