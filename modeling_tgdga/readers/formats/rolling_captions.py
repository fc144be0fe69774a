"""Captions whose cues repeat the preceding text: scrolling lines, growing lines and highlighted words."""

import itertools
from collections.abc import Sequence

from .cues import VOICE_PATTERN, Cue, strip_markup
from .transcript import Omission, OmissionReason

_MIN_ROLLING_CUE_FRACTION = 0.3
_MAX_ROLLING_LINE_COUNT = 4


def remove_rolling_duplicates(cues: Sequence[Cue], omissions: list[Omission]) -> Sequence[Cue]:
    """Keep the first occurrence of each word in rolling captions.

    Args:
        cues: The cues of a file.
        omissions: Receives the repeated words of each cue.

    Returns:
        The cues without the repeated words, or `cues` if too few of them roll.
    """
    cue_words = [_split_line_words(cue) for cue in cues]
    repeat_counts = [0, *itertools.starmap(_count_repeated_words, itertools.pairwise(cue_words))]
    extended_cue_count = sum(
        0 < repeat_count < sum(map(len, lines)) for repeat_count, lines in zip(repeat_counts, cue_words, strict=False)
    )
    has_word_timings = any("<c" in line for cue in cues for line in cue.lines)
    is_highlighted = 2 * sum(any("<u>" in line for line in cue.lines) for cue in cues) >= len(cues)
    min_extended_cue_count = 0 if is_highlighted else 1 if has_word_timings else 2
    repeating_cue_count = sum(map(bool, repeat_counts))
    if extended_cue_count < min_extended_cue_count or repeating_cue_count < _MIN_ROLLING_CUE_FRACTION * len(cues):
        return cues
    remaining_cues: list[Cue] = []
    for cue, lines, repeat_count in zip(cues, cue_words, repeat_counts, strict=False):
        if repeat_count:
            words = list(itertools.chain.from_iterable(lines))
            omissions.append(Omission(OmissionReason.REPETITION, " ".join(words[:repeat_count])))
            if repeat_count == len(words):
                remaining_cues[-1] = remaining_cues[-1]._replace(end_time=cue.end_time)
                continue
            cue = cue._replace(lines=_drop_leading_words(lines, repeat_count))
        remaining_cues.append(cue)
    return remaining_cues


def _split_line_words(cue: Cue) -> list[list[str]]:
    """Return the words of each non-empty line, with a voice tag as a `Name:` prefix."""
    lines = (strip_markup(VOICE_PATTERN.sub(r"\1: ", line)) for line in cue.lines)
    return [line.split() for line in lines if line]


def _count_repeated_words(previous_lines: list[list[str]], lines: list[list[str]]) -> int:
    """Return the word count of the longest run of final `previous_lines` that `lines` start with."""
    words = list(itertools.chain.from_iterable(lines))
    for line_count in range(min(len(previous_lines), _MAX_ROLLING_LINE_COUNT), 0, -1):
        suffix = list(itertools.chain.from_iterable(previous_lines[-line_count:]))
        if words[: len(suffix)] == suffix:
            return len(suffix)
    return 0


def _drop_leading_words(lines: list[list[str]], word_count: int) -> list[str]:
    remaining_lines = []
    for words in lines:
        remaining_lines.append(" ".join(words[word_count:]))
        word_count = max(word_count - len(words), 0)
    return list(filter(None, remaining_lines))
