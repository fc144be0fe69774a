"""Select the headers among the lines that have a possible name and a timestamp."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..lines import Line
from ..names import HANDLE_SCORE, compute_name_weight, is_common_word, score_name
from .base import NAME_WEIGHT, TIME_WEIGHT, Header

_MIN_NAME_SCORE = HANDLE_SCORE / 2


class Candidate(NamedTuple):
    """A possible header.

    Args:
        header: The header, whose weight is that of its timestamp.
        shape: Its punctuation, as a comparable value.
        is_delimited: Whether speech rarely has that punctuation, so that the name can be any nickname.
    """

    header: Header
    shape: Hashable
    is_delimited: bool


def select_headers(candidates: Sequence[Candidate], lines: Sequence[Line]) -> list[Header]:
    """Keep the candidates that have the dominant shape and a plausible name, or the name of such a candidate.

    Args:
        candidates: The candidates, in order.
        lines: All lines of the text.

    Returns:
        The headers with their full weights, or none if their names neither recur nor all resemble names.
    """
    counts = Counter(header.turn.speaker for header, *_ in candidates)
    weights = {name: compute_name_weight(name, count) for name, count in counts.items()}
    shape_weights: dict[Hashable, float] = defaultdict(float)
    for header, shape, _ in candidates:
        shape_weights[shape] += header.weight * weights[header.turn.speaker]
    main_shape = max(shape_weights, key=shape_weights.__getitem__, default=None)
    main_headers = [header for header, shape, _ in candidates if shape == main_shape]
    is_inline = any(header.turn.text for header in main_headers)
    speakers = {header.turn.speaker for header in main_headers if not is_common_word(header.turn.speaker)}
    speakers = {
        name for name in speakers if score_name(name) >= _MIN_NAME_SCORE or (counts[name] > 1 and score_name(name))
    }
    named_count = sum(score_name(header.turn.speaker) >= HANDLE_SCORE for header in main_headers)
    is_nickname_shape = any(is_delimited and shape == main_shape for _, shape, is_delimited in candidates)
    if is_nickname_shape and 2 * named_count >= len(main_headers):
        speakers |= {
            header.turn.speaker for header, shape, is_delimited in candidates if is_delimited and shape == main_shape
        }
    headers: list[Header] = []
    for header, shape, _ in candidates:
        name = header.turn.speaker
        is_marked = counts[name] > 1 or header.end > header.start + 1 or lines[header.start].text.endswith("]")
        is_speaker = name in speakers or (is_marked and score_name(name) >= HANDLE_SCORE)
        if not is_speaker or (header.turn.text and not is_inline) or (headers and header.start < headers[-1].end):
            continue
        if headers and not headers[-1].turn.text and header.start == headers[-1].end:
            # The line below a header is its text, unless it is evidently the next header.
            is_evident = shape == main_shape and (counts[name] > 1 or lines[header.start].starts_paragraph)
            if not (is_evident or name == headers[-1].turn.speaker):
                continue
        headers.append(header._replace(weight=header.weight + NAME_WEIGHT * weights[name]))
    next_starts = [*(header.start for header in headers[1:]), len(lines)]
    text_flags = [bool(h.turn.text) or h.end < start for h, start in zip(headers, next_starts, strict=False)]
    if 3 * sum(text_flags) <= len(headers):  # a timetable
        return []
    # Without any text, a name that occurs once is more probably speech, as in "Lunch 12:30".
    headers = [
        header
        for header, has_text in zip(headers, text_flags, strict=True)
        if has_text or counts[header.turn.speaker] > 1 or (is_nickname_shape and header.turn.speaker in speakers)
    ]
    return headers if _has_evidence(headers) else []


def _has_evidence(headers: Sequence[Header]) -> bool:
    if len({header.turn.speaker for header in headers}) < len(headers):
        return True
    are_names = all(score_name(h.turn.speaker) >= HANDLE_SCORE and h.weight > TIME_WEIGHT + 0.5 for h in headers)
    return are_names and (len(headers) > 1 or headers[0].start == 0)
