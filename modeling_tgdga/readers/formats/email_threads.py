"""Split the text of an email or a pasted thread into the messages that it contains."""

import re
from dataclasses import dataclass, field

from ...errors import InputError
from ...nlp.normalization import normalize_text
from ..dates import Moment, list_date_orders, parse_moment
from .email_headers import Header, HeaderStyle, Line, Sender, match_header, remove_reply_prefix
from .email_signatures import SIGNATURE_DELIMITER
from .transcript import Omission, OmissionReason

MAX_ZONE_SECONDS = 26 * 3600
# Some mobile clients write a header and the start of its message on one line.
_JOINED_HEADER_PATTERN = re.compile(
    r"(Original message -{8}) ?(From: .{1,200}?) (Date: .{1,60}?) (To: .{0,999}?) Subject: "
)
_JOINED_ATTRIBUTION_PATTERN = re.compile(r"(?m)^([> ]*+)(On .{6,200}?@\S{1,100}> wrote:) ?(?=\S)")
# `>5` and `>=` are comparisons.
_QUOTE_MARKS_PATTERN = re.compile(r"(?:> ?)++(?<!^>(?=[\d=$]))")


@dataclass(eq=False)
class Message:
    """One occurrence of a message: the original, or a quoted copy.

    Args:
        sender: Its author, if it is known.
        time: Its date, as written.
        recipients: Its recipients, as written.
        subject: Its subject.
        parent: The later message that quotes it.
        is_marked: Whether its lines have `>` marks, within which its parent's author does not write.
        lines: Its normalized lines, without those of the messages that it quotes.
        omissions: Its header and its attachments.
        moment: Its parsed date, if that is complete.
    """

    sender: Sender
    time: str = ""
    recipients: str = ""
    subject: str = ""
    parent: "Message | None" = None
    is_marked: bool = False
    lines: list[str] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    moment: Moment | None = None


def split_lines(text: str) -> list[Line]:
    """Normalize the lines of `text`, and count their `>` marks."""
    lines = []
    text = _JOINED_HEADER_PATTERN.sub(r"\1\n\2\n\3\n\4\n\n", _JOINED_ATTRIBUTION_PATTERN.sub(r"\1\2\n\1", text))
    for source_line in text.splitlines():
        line = normalize_text(source_line)
        if line.lstrip("> ") == "--" and source_line.endswith(SIGNATURE_DELIMITER):
            line += " "
        marks = _QUOTE_MARKS_PATTERN.match(line)
        lines.append(Line(line[marks.end() :], marks[0].count(">")) if marks else Line(line, 0))
    return lines


def split_thread(lines: list[Line], root: Message) -> list[Message]:
    """Assign each line to its author.

    Args:
        lines: The output of `split_lines`.
        root: The message that receives the unquoted lines above the first header.

    Returns:
        `root` and the other messages, in order of appearance. A message's parent precedes it.
    """
    messages = [root]
    open_messages = {0: root}  # by quote depth, in increasing order
    unordered_messages = []
    index = 0
    while index < len(lines):
        text, depth = lines[index]
        header = match_header(lines, index)
        if header:
            end = index + header.line_count
            message_depth = _find_message_depth(lines, index, header, open_messages)
            parent = _close_messages(open_messages, message_depth)
            message = Message(header.sender, header.time, header.recipients, header.subject, parent)
            message.is_marked = message_depth not in open_messages
            message.omissions += [
                Omission(OmissionReason.METADATA, line.text) for line in lines[index:end] if line.text
            ]
            if header.style is HeaderStyle.THREAD_VIEW and not depth:
                message.parent = None
            elif header.style is HeaderStyle.FIELDS and not message.is_marked:
                unordered_messages.append(message)
            open_messages[message_depth] = message
            messages.append(message)
            index = end
            continue
        open_message = open_messages.get(depth)
        if open_message is None and text:
            open_message = _close_messages(open_messages, depth)
            # "The contract says:" introduces a quotation that is not an earlier message.
            if not next(filter(None, reversed(open_message.lines[-3:])), "").endswith(":"):
                open_message = Message(Sender(), parent=open_message, is_marked=True)
                messages.append(open_message)
            open_messages[depth] = open_message
        if open_message is not None:
            open_message.lines.append(text)
        index += 1
    _parse_moments(messages)
    _detach_later_messages(unordered_messages)
    return messages


def _close_messages(open_messages: dict[int, Message], depth: int) -> Message:
    """Remove the messages that are deeper than `depth`, and return the deepest remaining one."""
    while next(reversed(open_messages)) > depth:
        open_messages.popitem()
    return next(reversed(open_messages.values()))


def _find_message_depth(lines: list[Line], start: int, header: Header, open_messages: dict[int, Message]) -> int:
    end = start + header.line_count
    depth = lines[end - 1].quote_depth
    if header.style is not HeaderStyle.ATTRIBUTION or depth not in open_messages:  # Apple Mail quotes its attribution
        return depth
    next_line = next((line for line in lines[end : end + 5] if line.text), None)
    return depth + 1 if next_line and next_line.quote_depth > depth else depth


def _parse_moments(messages: list[Message]) -> None:
    """Set the dates that are unambiguous. The authors of a thread may write day and month in different orders."""
    times = [message.time for message in messages]
    try:
        orders = list_date_orders([[time] for time in times])
    except InputError:
        orders = ["dmy", "mdy"]
    for message in messages:
        moments = {parse_moment(message.time, order) for order in orders} - {None}
        moment = moments.pop() if len(moments) == 1 else None
        message.moment = moment if moment and moment.has_full_date() else None


def _detach_later_messages(messages: list[Message]) -> None:
    """A header below a message normally starts a quotation, whose date may be later only because of its time zone."""
    differences = {message: _compute_time_difference(message, message.parent) for message in messages if message.parent}
    is_ascending = sum((difference > 0) - (difference < 0) for difference in differences.values()) > 0
    dated_messages = [(message.sender, message.time) for message in messages if message.time]
    is_concatenated = len(set(dated_messages)) < len(dated_messages)  # several emails, each with its quotations
    for message, difference in differences.items():
        is_unknown = not difference and message.parent in differences
        is_later = difference > (0 if is_ascending or is_concatenated else MAX_ZONE_SECONDS)
        if is_later or (is_unknown and is_ascending):
            message.parent = None


def _compute_time_difference(message: Message, other: Message) -> int:
    """Return the difference in seconds, or 0 if its sign is unknown. Without dates, a reply is a second later."""
    differences = []
    for order in ("dmy", "mdy"):
        moment, other_moment = (parse_moment(item.time, order) for item in (message, other))
        if (
            moment
            and other_moment
            and (bool(moment.day), moment.has_full_date()) == (bool(other_moment.day), other_moment.has_full_date())
        ):
            difference = moment.count_seconds() - other_moment.count_seconds()
            if moment.utc_offset is not None and other_moment.utc_offset is not None:
                difference -= moment.utc_offset - other_moment.utc_offset
            elif moment.utc_offset != other_moment.utc_offset and abs(difference) < MAX_ZONE_SECONDS:
                return 0
            differences.append(difference)
    if differences and min(differences) * max(differences) > 0:
        return min(differences, key=abs)
    if not any(other.sender) or not message.subject:
        return 0
    is_reply, is_other_reply = (remove_reply_prefix(item.subject) != item.subject for item in (message, other))
    return is_reply - is_other_reply
