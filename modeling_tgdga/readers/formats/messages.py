"""Assign each line of a text to a message of its layout, or to an omission."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...schema.conversation import Turn
from .front_matter import MAX_FRONT_MATTER_LINE_COUNT, is_title
from .layouts.base import LABEL_ABOVE, UNLABELLED, Header, Layout
from .lines import Line
from .speaker_lines import parse_speaker_line
from .system_messages import is_notice
from .timestamps import is_chronological, remove_clock
from .transcript import Omission, OmissionReason

_WORD_PATTERN = re.compile(r"[^\W_]++")
_DAY_SEPARATORS = ("Today", "Yesterday")
_MAX_DATE_SEPARATOR_WORD_COUNT = 2


@dataclass
class Message:
    """A header and the lines that continue it.

    Args:
        turn: The speaker, the time and the text in the header.
        header_line: The last line of the header.
        recipient: The recipient in an addressed chat.
        lines: The lines that continue the message.
    """

    turn: Turn
    header_line: Line
    recipient: str = ""
    lines: list[Line] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        """The lines of text, without the header."""
        return list(filter(None, [self.turn.text, *(line.text for line in self.lines)]))

    @property
    def last_text(self) -> str:
        """The last of `texts`, or an empty string."""
        return self.lines[-1].text if self.lines else self.turn.text


def split_messages(lines: Sequence[Line], layout: Layout, omissions: list[Omission]) -> list[Message]:
    """Group `lines` into messages.

    Args:
        lines: All lines of the text.
        layout: Their layout.
        omissions: Receives the titles, separators and notices.

    Returns:
        The messages. A date or a time on a line of its own is part of the time of those that follow it.
    """
    splitter = _MessageSplitter(lines, layout, omissions)
    index = 0
    for position, header in enumerate([*layout.headers, None]):
        previous_header = layout.headers[position - 1] if position else None
        for line_index in range(index, header.start if header else len(lines)):
            splitter.add_line(line_index, previous_header, header)
        if header:
            splitter.add_header(header)
            index = header.end
    splitter.discard_unused_time()
    return splitter.messages


class _MessageSplitter:
    def __init__(self, lines: Sequence[Line], layout: Layout, omissions: list[Omission]) -> None:
        self.lines = lines
        self.layout = layout
        self.omissions = omissions
        self.messages: list[Message] = []
        self.speakers = {header.turn.speaker for header in layout.headers} - {""}
        self.date_indices = _find_date_separators(lines, layout)
        self.time_indices = _find_time_lines(lines, layout)
        self.has_times_below = len(lines) - 1 in self.time_indices and not layout.is_timed
        self.date = self.time = self.end_time = ""

    def add_header(self, header: Header) -> None:
        self._start_message(header.turn, self.lines[header.end - 1], header.recipient)

    def add_line(self, index: int, previous_header: Header | None, next_header: Header | None) -> None:
        line = self.lines[index]
        is_above_header = next_header is not None and next_header.start == index + 1
        if line.timestamp and index in self.date_indices:
            self.date = remove_clock(line.timestamp.time)
            self._discard_line(line)
        elif line.timestamp and self._is_time_line(index, previous_header, next_header):
            if self.has_times_below and self.messages:
                self.messages[-1].turn = self.messages[-1].turn._replace(time=line.timestamp.time)
            else:
                self.discard_unused_time()
                self.time, self.end_time = line.timestamp.time, line.timestamp.end_time
        elif ((self.layout.headers or self.time_indices) and is_notice(line.plain_text)) or (
            next_header and is_above_header and self._is_header_decoration(index, previous_header, next_header)
        ):
            self._discard_line(line)
        elif turn := self._parse_untimed_turn(line, previous_header is None):
            self._start_message(turn, line)
        elif previous_header is None and self._is_title(index):
            self._discard_line(line)
        elif self.time and not (self.messages and not self.messages[-1].last_text):
            speaker = self.messages[-1].turn.speaker if self.messages else ""
            self._start_message(Turn(speaker, line.text), line)
        elif self.messages and (self.messages[-1].turn.speaker or self.messages[-1].turn.time):
            self.messages[-1].lines.append(line)
        else:
            self._start_message(Turn("", line.text), line)

    def discard_unused_time(self) -> None:
        if self.time:
            self.omissions.append(Omission(OmissionReason.METADATA, self.time))

    def _start_message(self, turn: Turn, line: Line, recipient: str = "") -> None:
        if turn.time:
            self.discard_unused_time()
        time = turn.time or self.time
        has_date = turn.time and line.timestamp and line.timestamp.has_date
        if self.date and not has_date and (time or len(self.date_indices) > 1):
            time = f"{self.date} {time}".rstrip()
        self.messages.append(
            Message(turn._replace(time=time, end_time=turn.end_time or self.end_time), line, recipient)
        )
        self.time = self.end_time = ""

    def _discard_line(self, line: Line) -> None:
        self.omissions.append(Omission(OmissionReason.METADATA, line.text))

    def _is_title(self, index: int) -> bool:
        """A short chat can start with an unlabelled message, so a title needs a transcript below it."""
        if index >= MAX_FRONT_MATTER_LINE_COUNT:
            return False
        first_time_index = min(self.time_indices, default=0) if not self.layout.headers else 0
        has_transcript = len(self.layout.headers) > (not self.layout.is_timed) or index < first_time_index
        return has_transcript and not self.time and is_title(self.lines[index].plain_text)

    def _is_time_line(self, index: int, previous_header: Header | None, next_header: Header | None) -> bool:
        """Between timed headers, a time on its own line starts the same speaker's next message, if it is in order."""
        if index not in self.time_indices or not self.layout.is_timed:
            return index in self.time_indices
        if previous_header is None or not self.messages[-1].last_text or self.time:
            return False
        timestamp = self.lines[index].timestamp
        if timestamp is None or index + 1 == (next_header.start if next_header else len(self.lines)):
            return bool(timestamp and timestamp.has_date and next_header)
        next_time = next_header.turn.time if next_header else ""
        return bool(timestamp.bracket) or is_chronological(previous_header.turn.time, timestamp.time, next_time)

    def _is_header_decoration(self, index: int, previous_header: Header | None, header: Header) -> bool:
        """Recognize the initials of an avatar, the preview that Teams copies above a message, and a day separator."""
        if self.layout.name != LABEL_ABOVE or (previous_header and previous_header.end == index):
            return False
        text, speaker = self.lines[index].text, header.turn.speaker
        initials = [word[0].upper() for word in _WORD_PATTERN.findall(speaker.partition("(")[0])]
        is_avatar = len(initials) > 1 and text in (initials[0] + initials[1], initials[0] + initials[-1])
        preview = text.removesuffix(f" by {speaker}")
        first_text = self.lines[header.end].text if header.end < len(self.lines) else ""
        is_preview = preview != text and first_text.startswith(preview.rstrip(".…")[:20])
        return (is_avatar and text != "OK") or is_preview or text in (speaker, *_DAY_SEPARATORS)

    def _parse_untimed_turn(self, line: Line, is_above_headers: bool) -> Turn | None:
        """Outside the export of an application, some turns have a label but no timestamp."""
        if not self.layout.is_timed or (self.layout.is_export and not is_above_headers):
            return None
        turn = parse_speaker_line(line.plain_text)
        if turn is None or self.layout.name == UNLABELLED:
            return None
        if is_above_headers:
            return turn if turn.speaker in self.speakers else None
        # IRC users address each other as "Ana: text", and so can the text below a label.
        is_colon_layout = self.layout.name != LABEL_ABOVE and bool(self.messages[-1].last_text)
        return turn if is_colon_layout and turn.speaker in self.speakers else None


def _count_other_words(line: Line) -> int:
    """Count the words of a line outside its timestamp, up to a few."""
    if line.timestamp is None or len(line.text) > 120:
        return len(line.text)
    prefix, inner_prefix, _, _, inner_suffix, suffix, *_ = line.timestamp
    return len(_WORD_PATTERN.findall(f"{prefix} {inner_prefix} {inner_suffix} {suffix}"))


def _find_date_separators(lines: Sequence[Line], layout: Layout) -> set[int]:
    """Return the indices of the dates above a header. Unless they are decorated, one must precede the first header."""
    starts = {header.start for header in layout.headers}
    empty_header_ends = {header.end for header in layout.headers if not header.turn.text}
    indices = set()
    decorated_indices = set()
    for index, line in enumerate(lines):
        if line.timestamp and line.timestamp.has_date and index + 1 in starts and index not in empty_header_ends:
            is_decorated = line.text.startswith(("--", "==", "—", "─", "#"))
            word_count = _count_other_words(line) - (layout.is_timed and not is_decorated and not line.starts_paragraph)
            is_bare = word_count <= 0 or (line.starts_paragraph and word_count == 1 and ":" not in line.text)
            if is_decorated and _count_other_words(line) <= _MAX_DATE_SEPARATOR_WORD_COUNT:
                decorated_indices.add(index)
            elif is_bare and (not line.timestamp.has_clock or layout.is_export):
                indices.add(index)
    has_leading_date = bool(indices) and min(indices) < min(starts)
    if not has_leading_date:
        indices = {index for index in indices if not layout.is_export and _has_weekday(lines[index])}
    return indices | decorated_indices


def _has_weekday(line: Line) -> bool:
    return bool(line.timestamp and re.match(r"[A-Z][a-z]{2,5}day, ", line.timestamp.time)) and line.starts_paragraph


def _find_time_lines(lines: Sequence[Line], layout: Layout) -> set[int]:
    """Return the indices of the lines that are only a time, unless they are so few that they are probably speech."""
    if layout.is_timed and layout.name != LABEL_ABOVE:
        return set()
    empty_header_ends = {header.end for header in layout.headers if not header.turn.text}
    times = {
        index: line.timestamp
        for index, line in enumerate(lines)
        if line.timestamp and line.timestamp.has_clock and not _count_other_words(line)
    }
    if layout.is_timed:
        return {index for index, timestamp in times.items() if ":" in timestamp.time}
    indices = times.keys() - empty_header_ends
    starts = {header.start for header in layout.headers}
    if not starts:
        return (
            indices
            if len(indices) > 1 and min(indices) < MAX_FRONT_MATTER_LINE_COUNT and 4 * len(indices) >= len(lines)
            else set()
        )
    leading_index = min(starts) - 1
    indices = {index for index in indices if index >= leading_index}
    has_leading_time = leading_index in indices and (len(indices) > 1 or not times[leading_index].has_date)
    if has_leading_time or (len(indices) > 1 and 2 * len(indices) >= len(starts)):
        return indices
    return {
        index
        for index in indices
        if times[index].bracket or (times[index].time.count(":") > 1 and not times[index].end_time)
    }
