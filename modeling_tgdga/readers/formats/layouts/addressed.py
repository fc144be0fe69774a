"""The layout of a meeting chat, whose headers name a sender and a recipient."""

from collections import Counter
from collections.abc import Sequence

from ....schema.conversation import Turn
from ..lines import Line
from ..zoom import is_public_recipient, parse_address, parse_copied_address
from .base import LABEL_BEFORE, NAME_WEIGHT, TIME_WEIGHT, Header, Layout, strip_separator


def find_addressed_layout(lines: Sequence[Line], label_layout: Layout) -> Layout | None:
    """Find `9:05 From Ana to Everyone: text`, or `Ana to Everyone 9:05` above the text.

    Args:
        lines: All lines of the text.
        label_layout: Their labels without timestamps.

    Returns:
        The layout, or `None` if the text has no such headers, or is another chat that only quotes a few.
    """
    headers = [header for index, line in enumerate(lines) if (header := _parse_header(line, index))]
    if not headers:
        return None
    first_header = headers[0]
    counts = Counter(header.turn.speaker for header in label_layout.headers if header.start < first_header.start)
    timed_turn_count = sum(
        bool(line.timestamp and not line.timestamp.prefix and ": " in line.timestamp.suffix)
        for line in lines[: first_header.start]
    )
    previous_turn_count = timed_turn_count + sum(count for count in counts.values() if count > 1)
    if any(is_public_recipient(header.recipient) for header in headers):
        is_chat = len(headers) > previous_turn_count or any(not is_public_recipient(h.recipient) for h in headers)
    else:  # "10:30 From Oslo to Bergen: by train" has the same form
        has_seconds = first_header.turn.time.count(":") > 1
        is_marked = first_header.recipient.endswith(")") or (has_seconds and (first_header.recipient or headers[1:]))
        is_chat = bool(is_marked) and not previous_turn_count
    return Layout(LABEL_BEFORE, headers, is_export=True) if is_chat else None


def _parse_header(line: Line, index: int) -> Header | None:
    if line.timestamp is None:
        return None
    prefix, text = (part.replace("\t", " ") for part in (line.timestamp.prefix, strip_separator(line.timestamp.suffix)))
    prefix = prefix.rstrip()
    if not prefix:
        address = parse_address(text)
    elif not text or prefix.endswith(":"):
        address = parse_address(prefix) or parse_copied_address(prefix)
        address = address._replace(text=text) if address and not address.text else None
    else:
        return None
    if address is None:
        return None
    turn = Turn(address.sender, address.text, line.timestamp.time)
    return Header(index, index + 1, turn, TIME_WEIGHT + NAME_WEIGHT, address.recipient)
