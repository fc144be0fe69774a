"""The layouts whose headers start with a timestamp."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....schema.conversation import Turn
from ..labels import COLON_STYLE, SENDER_STYLE, Labels, infer_labels, infer_message_labels
from ..lines import Line
from ..names import is_clause, is_common_word, is_proper_name
from ..timestamps import Timestamp
from .base import (
    LABEL_ABOVE,
    LABEL_BEFORE,
    NAME_WEIGHT,
    TIME_WEIGHT,
    UNLABELLED,
    Header,
    Layout,
    is_bare_timestamp,
    parse_name,
    strip_badge,
    strip_separator,
)
from .selection import Candidate, select_headers

# A weekday, a month or a day period in any language.
_LEADING_WORDS_PATTERN = re.compile(r"\W{0,3}(?:[^\s:]{1,12}+\s?){0,5}")
_TRAILING_WORDS_PATTERN = re.compile(r"(?P<words>(?:\s?(?![A-ZÀ-Þ][a-z])[^\s\d:-]{1,12}+){0,3})\s[-–]\s")
_DAY_PATTERN = re.compile(r"\d[./-]\d|[^\W\d]{3}")  # a date, or a word such as "Today"
_MAX_SHAPE_COUNT = 3
_MIN_NAMED_FRACTION = 0.6
_BARE_CLOCK_WEIGHT = 0.6  # a timetable has these too
_EXPORT_WEIGHT = 1


class _Shape(NamedTuple):
    bracket: str
    has_date: bool
    has_clock: bool
    has_leading_words: bool


def find_time_first_layouts(lines: Sequence[Line]) -> Iterator[Layout]:
    """Yield the layouts for each frequent shape of the timestamps that start a line."""
    timestamps = {
        index: line.timestamp
        for index, line in enumerate(lines)
        if line.timestamp and _LEADING_WORDS_PATTERN.fullmatch(line.timestamp.prefix)
        if not (is_common_word(line.timestamp.prefix) or is_clause(line.timestamp.prefix))
    }
    shapes = {index: _get_shape(timestamp) for index, timestamp in timestamps.items()}
    shape_counts = Counter(shapes.values()).most_common(_MAX_SHAPE_COUNT)
    for shape, _ in shape_counts:
        turns = _split_times(timestamps, shape)
        main_indices = {index for index in turns if shapes[index] == shape}
        yield _find_labels(turns, main_indices, shape, timestamps)
        if shape == shape_counts[0][0]:  # an application can spell recent times differently
            main_indices |= {index for index in turns if lines[index].starts_paragraph}
        yield _find_names(turns, main_indices, shape, lines)


def _get_shape(timestamp: Timestamp) -> _Shape:
    has_leading_words = any(map(str.isalnum, timestamp.prefix + timestamp.inner_prefix))
    return _Shape(timestamp.bracket, timestamp.has_date, timestamp.has_clock, has_leading_words)


def _split_times(timestamps: dict[int, Timestamp], shape: _Shape) -> dict[int, Turn]:
    """Return the time and the remaining fields of each line that has the brackets of `shape`, by line index."""
    timestamps = {index: timestamp for index, timestamp in timestamps.items() if timestamp.bracket == shape.bracket}
    matches = {index: _TRAILING_WORDS_PATTERN.match(timestamp.suffix) for index, timestamp in timestamps.items()}
    labelled_count = sum(bool(match and ": " in match.string[match.end() :]) for match in matches.values())
    has_trailing_words = shape.has_date and not shape.bracket and 2 * labelled_count > len(timestamps)
    has_periods = all(timestamp.time.endswith("M") for timestamp in timestamps.values())
    turns = {}
    for index, timestamp in timestamps.items():
        if (
            not has_periods
            and timestamp.time.endswith(" PM")
            and timestamp.suffix.startswith(":")
            and not shape.has_date
        ):
            timestamp = timestamp._replace(
                time=timestamp.time[:-3], suffix=f"PM{timestamp.suffix}"
            )  # a project manager
        words = match["words"] if has_trailing_words and (match := matches[index]) else ""
        prefix = timestamp.prefix if any(map(str.isalnum, timestamp.prefix)) else ""
        time = " ".join(f"{prefix}{timestamp.bracketed_time}{words}".split())
        turns[index] = Turn("", strip_separator(timestamp.suffix[len(words) :]), time, timestamp.end_time)
    return turns


def _infer_labels(texts: Sequence[str], shape: _Shape) -> Labels:
    labels = infer_message_labels(texts)
    if shape.has_date and shape.has_clock and labels.style is COLON_STYLE:
        sender_labels = infer_labels(texts, SENDER_STYLE, only_colon=True)
        if any(labels.turns) or 2 * sum(map(bool, sender_labels.turns)) > len(texts):
            labels = sender_labels
    return labels


def _find_labels(
    turns: dict[int, Turn], main_indices: set[int], shape: _Shape, timestamps: dict[int, Timestamp]
) -> Layout:
    """`9:05 Ana: text` in any label style, or `9:05 text`."""
    main_turns = {index: turn for index, turn in turns.items() if index in main_indices and turn.text}
    labels = _infer_labels([turn.text for turn in main_turns.values()], shape)
    labelled_count = sum(map(bool, labels.turns))
    is_labelled = labelled_count >= _MIN_NAMED_FRACTION * len(main_turns)
    is_export = shape.has_date and shape.has_clock and labelled_count > (0 if len(main_turns) <= 3 else 1)
    could_be_numbers = not shape.bracket and not all(":" in turn.time or turn.end_time for turn in main_turns.values())
    if not is_labelled and not is_export and (shape.has_leading_words or could_be_numbers):
        return Layout(UNLABELLED, [])
    has_seconds = all(turn.time.count(":") > 1 or turn.end_time for turn in main_turns.values())
    is_distinctive = shape.bracket or is_export or has_seconds
    unlabelled_weight = TIME_WEIGHT if is_distinctive else _BARE_CLOCK_WEIGHT * (len(main_turns) > 1)
    separators = {timestamps[index].suffix[:1] for index, label in zip(main_turns, labels.turns, strict=True) if label}
    headers = []
    for (index, turn), label, weight in zip(main_turns.items(), labels.turns, labels.weights, strict=True):
        if not label and separators and " " not in separators and timestamps[index].suffix[:1] == " ":
            continue
        speaker, text, *_ = label or ("", turn.text.replace("\t", " "))
        weight = TIME_WEIGHT + _EXPORT_WEIGHT * is_export + NAME_WEIGHT * weight if label else unlabelled_weight
        headers.append(Header(index, index + 1, turn._replace(speaker=speaker, text=text), weight))
    # An application can spell recent times differently, but a line within a message can also start with a time.
    speakers = {label.speaker for label in labels.turns if label}
    for index, turn in turns.items():
        label = labels.style.split(turn.text) if speakers and index not in main_indices and turn.text else None
        if label is None or (is_export and not shape.bracket and not _DAY_PATTERN.search(turn.time)):
            continue
        if label.speaker in speakers or (not is_export and is_proper_name(label.speaker)):
            headers.append(Header(index, index + 1, turn._replace(speaker=label.speaker, text=label.text), TIME_WEIGHT))
    return Layout(LABEL_BEFORE if speakers else UNLABELLED, sorted(headers), is_export=is_export)


def _find_names(turns: dict[int, Turn], main_indices: set[int], shape: _Shape, lines: Sequence[Line]) -> Layout:
    """`9:05 Ana`, or `9:05` above `Ana`, with the text below."""
    if is_bare_timestamp(lines[-1]) and min(turns) > 1 and not any(turn.text for turn in turns.values()):
        return Layout(LABEL_ABOVE, [])  # each time is below its message
    candidates = []
    for index, turn in turns.items():
        text, end = strip_badge(turn.text), index + 1
        is_main = index in main_indices
        if is_main and not text and end < len(lines) and end not in turns:
            text, end = lines[end].fields, end + 1
        is_delimited = bool(shape.bracket) and shape.has_date
        if (is_main or shape.bracket) and (name := parse_name(text, is_delimited)):
            header = Header(index, end, turn._replace(speaker=name, text=""), TIME_WEIGHT)
            candidates.append(Candidate(header, (is_main, end - index), is_delimited))
    headers = select_headers(candidates, lines)
    return Layout(LABEL_ABOVE, headers if len(headers) >= _MIN_NAMED_FRACTION * len(main_indices) else [])
