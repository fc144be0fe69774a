"""The timed segments of captions and speech recognizers."""

import re
from collections.abc import Iterable

from ...nlp.sentences import has_sentence_ending
from ...schema.conversation import Turn
from .names import is_clause

_MAX_TURN_CHARACTERS = 500  # ends a turn in segments without punctuation
_BRACKETED_TEXT_PATTERN = re.compile(r"\[[^\]]*+\]|\([^)]*+\)|[♪♫ ]++")


def is_sound_description(text: str) -> bool:
    """Return whether a segment is only a description such as `[music]`, and not a remark in parentheses."""
    return bool(_BRACKETED_TEXT_PATTERN.fullmatch(text)) and not (text[0] == "(" and is_clause(text[1:-1]))


def merge_segments(segments: Iterable[Turn]) -> list[Turn]:
    """Join each segment that continues a sentence to the preceding one.

    Args:
        segments: Normalized segments. Two with the same speaker are joined only if the second starts in lowercase.

    Returns:
        The turns, each with the start time of its first segment and the end time of its last.
    """
    turns: list[Turn] = []
    for segment in segments:
        has_same_speaker = bool(turns) and segment.speaker == turns[-1].speaker
        is_continuation = has_same_speaker and (not segment.speaker or segment.text[:1].islower())
        append_segment(turns, segment, is_continuation)
    return turns


def append_segment(turns: list[Turn], segment: Turn, is_continuation: bool) -> None:
    """Join `segment` to the last of `turns` if `is_continuation` and its sentence is open, or else append it."""
    is_open = bool(turns) and len(turns[-1].text) < _MAX_TURN_CHARACTERS and not has_sentence_ending(turns[-1].text)
    if is_continuation and is_open:
        turns[-1] = turns[-1]._replace(text=f"{turns[-1].text} {segment.text}".strip(), end_time=segment.end_time)
    else:
        turns.append(segment)
