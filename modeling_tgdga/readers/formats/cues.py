"""Split WebVTT, SRT and the console output of Whisper into cues."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...nlp.normalization import normalize_text
from ...nlp.sentences import has_sentence_ending
from .entities import decode_entities
from .front_matter import MAX_FRONT_MATTER_LINE_COUNT, is_title
from .names import MAX_NAME_CHARACTERS, is_proper_name
from .system_messages import is_notice
from .transcript import Omission, OmissionReason

VOICE_PATTERN = re.compile(r"<v(?:\.[^\s<>]*+)?\s([^>]{1,200})>")
# Only the tags of the two formats. Any other tag, such as <script>, is part of the speech.
_MARKUP_PATTERN = re.compile(
    r"(?i)</?(?:[bciuv]|ruby|rt|lang|font)(?:[.\s][^<>]{0,200})?>|<[\d:.]{9,13}>|\{\\an?\d++\}"
)
# Subtitle editors also write other separators and arrows than the standard `00:00:01,000 --> 00:00:02,000`.
_TIMESTAMP = r"(?:(\d{1,9})[:：])?(\d\d?)[:：](\d\d?)(?:[,.:，．。：]\d*+)?"
_ARROW = r"(?:[-–—][ -]{0,2}+>|→)"
_TIMING_PATTERN = re.compile(rf"(?:^\d++ )?\[?{_TIMESTAMP} ?{_ARROW} ?{_TIMESTAMP}\]?")
_MALFORMED_TIMING_PATTERN = re.compile(rf"[\d:.,]{{5,}}+ ?{_ARROW} ?[\d:.,]*+")
_DETECTION_PATTERN = re.compile(rf"\d\s{{0,3}}{_ARROW}\s{{0,3}}\d")
_PRECISE_TIME_PATTERN = re.compile(r":\d++[:.,]\d")
_MAX_LINES_PER_CUE = 20
_MIN_NAMED_FRACTION = 0.8
_SETTINGS_PATTERN = re.compile(r"(?:(?:^| )(?:vertical|line|position|size|align|region|[XY][12]|[ADLST]):\S++)++")
_INDEX_PATTERN = re.compile(r"-?\d++\.?\d*+")
_WEBEX_IDENTIFIER_PATTERN = re.compile(r"\d++ \"(?P<speaker>.{0,100})\"(?: \(\d++\))?")
# The log of Whisper and whisper.cpp.
_LOG_PATTERN = re.compile(r"(?:whisper|ggml|output)_\w++: |system_info: |main: processing |Detect(?:ing|ed) language")
_NON_CUE_BLOCK_PATTERN = re.compile(r"WEBVTT|NOTE(?: |$)|(?:STYLE|REGION)$")


class Cue(NamedTuple):
    """One cue.

    Args:
        start_time: The start as `HH:MM:SS`, or an empty string if the timing is malformed or missing.
        end_time: The end.
        lines: The normalized lines, with their markup.
        speaker: The speaker, if the identifier or the timing line names one.
    """

    start_time: str
    end_time: str
    lines: list[str]
    speaker: str = ""


def strip_markup(text: str) -> str:
    """Remove the tags of `text` and decode its character references."""
    return normalize_text(decode_entities(_MARKUP_PATTERN.sub("", text)))


def split_cues(text: str, omissions: list[Omission], is_forced: bool) -> list[Cue] | None:
    """Split `text` at its timing lines. Real files omit the blank line between cues, or have one within a cue.

    Args:
        text: The unnormalized text.
        omissions: Receives the titles, comments, styles and identifiers.
        is_forced: Whether to accept a text whose timing lines could also be quoted in a chat.

    Returns:
        The cues, or `None` if `text` is not captions.
    """
    is_vtt = text.lstrip("\ufeff \t\r\n").startswith("WEBVTT")
    if not (is_vtt or _DETECTION_PATTERN.search(text)):
        return None
    has_identifiers = is_vtt or bool(VOICE_PATTERN.search(text))
    lines = list(map(normalize_text, re.sub(r"\r{1,2}\n", "\n", text).splitlines()))
    timings = {index: match for index, line in enumerate(lines) if (match := _match_timing(line))}
    if not timings:
        return [] if is_vtt and sum(map(bool, lines)) == 1 else None
    if not (is_vtt or is_forced or _is_caption_file(timings, lines)):
        return None
    names = _pop_names_above(lines, timings)
    preamble = lines[: min(timings)]
    has_indices = bool(_INDEX_PATTERN.fullmatch(next(filter(None, reversed(preamble)), "")))
    cues = [Cue("", "", [])]
    start = 0
    for end, timing in [*timings.items(), (len(lines), None)]:
        body = lines[start:end]
        identifier = _pop_identifier(body, has_identifiers, has_indices, len(cues) == 1) if timing else ""
        webex_identifier = _WEBEX_IDENTIFIER_PATTERN.fullmatch(identifier)
        if identifier and not (webex_identifier or _INDEX_PATTERN.fullmatch(identifier)):
            omissions.append(Omission(OmissionReason.METADATA, identifier))
        cues[-1].lines.extend(_remove_metadata(body, is_vtt, len(cues) == 1, omissions))
        if timing:
            cues.append(_parse_timing(timing, webex_identifier["speaker"] if webex_identifier else names.get(end, "")))
        start = end + 1
    return [cue for cue in cues if cue.lines]


def _is_caption_file(timings: dict[int, re.Match[str]], lines: Sequence[str]) -> bool:
    """Distinguish captions from a chat that quotes a few cues, or mentions `10:00 -> 11:00`."""
    previous_lines = [line for line in lines[: min(timings)] if line and not _LOG_PATTERN.match(line)]
    turn_count = sum(": " in line and not is_title(line) for line in previous_lines)
    has_precise_times = any(_PRECISE_TIME_PATTERN.search(timing[0]) for timing in timings.values())
    are_frequent = _MAX_LINES_PER_CUE * len(timings) >= sum(map(bool, lines[min(timings) :]))
    return (
        len(timings) > 2 * turn_count
        and are_frequent
        and (has_precise_times or len(previous_lines) < 2 * len(timings) - 1)
    )


def _match_timing(line: str) -> re.Match[str] | None:
    if timing := _TIMING_PATTERN.match(line) or _MALFORMED_TIMING_PATTERN.fullmatch(line):
        return timing
    timing = _TIMING_PATTERN.search(line, 0, 2 * MAX_NAME_CHARACTERS) if "-->" in line else None
    return timing if timing and timing.end() == len(line) and is_proper_name(_get_prefix(timing)) else None


def _get_prefix(timing: re.Match[str]) -> str:
    return timing.string[: timing.start()].rstrip(": ")


def _pop_names_above(lines: list[str], timings: Collection[int]) -> dict[int, str]:
    """If nearly every timing has a recurring name above it, blank those lines and return the names by timing index."""
    names = {
        index: lines[index - 1]
        for index in timings
        if index and (index == 1 or not lines[index - 2]) and is_proper_name(lines[index - 1])
    }
    if len(names) < _MIN_NAMED_FRACTION * len(timings) or len(set(names.values())) == len(names):
        return {}
    for index in names:
        lines[index - 1] = ""
    return names


def _parse_timing(timing: re.Match[str], speaker: str) -> Cue:
    """Whisper prints the text on the same line, where WebVTT has its settings."""
    if timing.re is _MALFORMED_TIMING_PATTERN:
        return Cue("", "", [], speaker)
    text = timing.string[timing.end() :].strip()
    lines = [] if not text or _SETTINGS_PATTERN.fullmatch(text) else [text.removeprefix(": ")]
    return Cue(
        _format_time(*timing.group(1, 2, 3)),
        _format_time(*timing.group(4, 5, 6)),
        lines,
        _get_prefix(timing) or speaker,
    )


def _format_time(hours: str | None, minutes: str, seconds: str) -> str:
    return f"{int(hours or 0):02}:{int(minutes):02}:{int(seconds):02}"


def _pop_identifier(lines: list[str], is_vtt: bool, has_indices: bool, is_preamble: bool) -> str:
    """Remove and return the last line of `lines` if it identifies the next cue."""
    index = next((index for index in reversed(range(len(lines))) if lines[index]), None)
    if index is None:
        return ""
    line = lines[index]
    starts_block = index == len(lines) - 1 and (not lines[index - 1] if index else is_preamble)
    # In an SRT file without indices, a final number is speech.
    is_index = has_indices and _INDEX_PATTERN.fullmatch(line)
    is_code = " " not in line and any(map(str.isdigit, line)) and not has_sentence_ending(line)
    is_name = is_vtt and starts_block and (is_code or ((is_preamble or any(lines[:index])) and is_title(line)))
    if is_index or _WEBEX_IDENTIFIER_PATTERN.fullmatch(line) or is_name:
        return lines.pop(index)
    return ""


def _remove_metadata(lines: Sequence[str], is_vtt: bool, is_preamble: bool, omissions: list[Omission]) -> list[str]:
    """Return the non-blank `lines` that are not in a comment, a style or a title."""
    speech_lines = []
    is_in_metadata_block = False
    for index, line in enumerate(lines):
        if not line:
            is_in_metadata_block = False
            continue
        if is_vtt and (is_preamble or (index > 0 and not lines[index - 1])) and _NON_CUE_BLOCK_PATTERN.match(line):
            is_in_metadata_block = True
        is_style = is_vtt and (line.endswith((";", "{", "}")) or line.startswith("Region:"))
        if (
            is_in_metadata_block
            or _LOG_PATTERN.match(line)
            or is_notice(line)
            or (is_preamble and (is_style or (index < MAX_FRONT_MATTER_LINE_COUNT and is_title(line))))
        ):
            omissions.append(Omission(OmissionReason.METADATA, line))
        else:
            speech_lines.append(line)
    return speech_lines
