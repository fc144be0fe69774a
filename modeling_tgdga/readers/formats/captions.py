"""WebVTT, SRT and the console output of Whisper, with speakers in voice tags, identifiers or labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...schema.conversation import Turn
from .cues import VOICE_PATTERN, Cue, split_cues, strip_markup
from .labels import LabelStyle, infer_message_labels, strip_name
from .names import HANDLE_SCORE, MAX_NAME_CHARACTERS, is_proper_name, score_name
from .repetition_loops import find_loop_indices, remove_word_loops
from .rolling_captions import remove_rolling_duplicates
from .segments import append_segment, is_sound_description
from .speaker_lines import parse_speaker_line
from .transcript import DEFAULT_READ_OPTIONS, ConversationFormat, Omission, OmissionReason, ReadOptions, Transcript

_SPEAKER_CHANGE_PATTERN = re.compile(r"^(?:[-–—]|>>)(?: |$)")
_TURN_MARKER = "[SPEAKER_TURN]"  # whisper.cpp appends it to the last segment of a speaker
_UNKNOWN_SPEAKER_LABEL = "(speaker ?)"
_MIN_NAME_LINE_FRACTION = 0.7


class _Labelling(NamedTuple):
    """The label style of a file, and the speakers in the first lines of its cues."""

    style: LabelStyle
    speakers: frozenset[str]
    has_voice_tags: bool


def parse_captions(text: str, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript | None:
    """Parse captions. A cue that continues a sentence is merged into the preceding turn.

    Args:
        text: The unnormalized text.
        options: If its `input_format` is set, one timing line is sufficient.

    Returns:
        The turns, with times as `HH:MM:SS`, or `None` if `text` is not captions.
    """
    omissions: list[Omission] = []
    all_cues = split_cues(text, omissions, options.input_format is not None)
    if all_cues is None:
        return None
    cues = _move_name_lines(remove_rolling_duplicates(all_cues, omissions))
    first_lines = [_SPEAKER_CHANGE_PATTERN.sub("", _get_untagged_line(cue), count=1) for cue in cues]
    labels = infer_message_labels(first_lines)
    # Unless every cue has a label, a phrase that precedes a colon only once is speech.
    counts = Counter(turn.speaker for turn in labels.turns if turn)
    is_complete = counts.total() == sum(map(bool, first_lines)) > 1 and any(map(is_proper_name, counts))
    is_complete &= not any(name == name.capitalize() and score_name(name) < HANDLE_SCORE for name in counts)
    speakers = frozenset(name for name in counts if is_complete or counts[name] > 1 or score_name(name) >= HANDLE_SCORE)
    labelling = _Labelling(labels.style, speakers, bool(VOICE_PATTERN.search(text)))

    segments: list[Turn] = []
    continuation_flags = []
    speaker, has_turn_marker = "", False
    for cue in cues:
        for label, lines in _split_utterances(cue, labelling):
            label = "" if label is None and has_turn_marker else label
            has_turn_marker = bool(lines) and lines[-1].endswith(_TURN_MARKER)
            utterance = _join_speech([line.removesuffix(_TURN_MARKER).rstrip() for line in lines], omissions)
            is_continuation = label is None or (label == speaker != "" and utterance[:1].islower())
            speaker = speaker if label is None else label
            if utterance:
                segments.append(Turn(speaker, utterance, cue.start_time, cue.end_time))
                continuation_flags.append(is_continuation)
            elif label and not any(lines):
                omissions.append(Omission(OmissionReason.EMPTY_MESSAGE, label))
    return Transcript(_merge_without_loops(segments, continuation_flags, omissions), omissions=omissions)


def _merge_without_loops(
    segments: Sequence[Turn], continuation_flags: Sequence[bool], omissions: list[Omission]
) -> list[Turn]:
    loop_indices = find_loop_indices(segments)
    turns: list[Turn] = []
    for index, (segment, is_continuation) in enumerate(zip(segments, continuation_flags, strict=True)):
        if index in loop_indices:
            omissions.append(Omission(OmissionReason.REPETITION, segment.text))
        else:
            has_same_speaker = bool(turns) and turns[-1].speaker == segment.speaker
            append_segment(turns, remove_word_loops(segment, omissions), is_continuation and has_same_speaker)
    return turns


def _get_untagged_line(cue: Cue) -> str:
    """Return the first line of `cue` if it can have a label, which is the case only if speech follows."""
    is_sound = all(map(is_sound_description, map(strip_markup, cue.lines[:3])))
    return "" if cue.speaker or is_sound or VOICE_PATTERN.match(cue.lines[0]) else strip_markup(cue.lines[0])


def _move_name_lines(cues: Sequence[Cue]) -> Sequence[Cue]:
    """Read the first line of each cue as its speaker if nearly all are only a name, as in a Teams document."""
    names = [strip_name(_get_untagged_line(cue).removesuffix(":")) if len(cue.lines) > 1 else "" for cue in cues]
    names = [
        name if 0 < len(name) <= MAX_NAME_CHARACTERS and score_name(name) >= HANDLE_SCORE else "" for name in names
    ]
    name_count = sum(map(bool, names))
    if not name_count:
        return cues
    is_recurring_or_complete = len(set(filter(None, names))) < name_count or (
        all(map(is_proper_name, names)) and (len(names) > 1 or " " in names[0])
    )
    if name_count < _MIN_NAME_LINE_FRACTION * len(cues) or not is_recurring_or_complete:
        return cues
    return [
        cue._replace(speaker=name, lines=cue.lines[1:]) if name else cue for cue, name in zip(cues, names, strict=True)
    ]


def _split_utterances(cue: Cue, labelling: _Labelling) -> Iterator[tuple[str | None, list[str]]]:
    """Yield the speakers and lines of a cue. The speaker is `None` if the cue does not indicate a speaker change."""
    untagged_text, *tagged_parts = VOICE_PATTERN.split("\n".join(cue.lines))
    speaker: str | None = cue.speaker or None
    lines: list[str] = []
    for index, line in enumerate(filter(None, map(strip_markup, untagged_text.splitlines()))):
        # Below a label, a dash starts an item of a list.
        is_list = speaker and line[0] != ">" and not _SPEAKER_CHANGE_PATTERN.match(cue.lines[0]) and ":" not in line
        speaker_change = None if is_list else _SPEAKER_CHANGE_PATTERN.match(line)
        line = line[speaker_change.end() :] if speaker_change else line
        if line.startswith(_UNKNOWN_SPEAKER_LABEL):
            turn: Turn | None = Turn("", line.removeprefix(_UNKNOWN_SPEAKER_LABEL).lstrip())
        else:
            turn = None if cue.speaker and not index else _parse_label(line, labelling, bool(speaker_change))
        is_untagged_speaker = labelling.has_voice_tags and not index and not line[:1].islower()
        if turn or (not cue.speaker and (speaker_change or is_untagged_speaker)):
            if lines:
                yield speaker, lines
            speaker, lines = (turn.speaker, [turn.text]) if turn else ("", [line])
        else:
            lines.append(line)
    if lines:
        yield speaker, lines
    for name, text in zip(tagged_parts[::2], tagged_parts[1::2], strict=True):
        yield strip_markup(name), list(map(strip_markup, text.splitlines()))


def _parse_label(line: str, labelling: _Labelling, follows_speaker_change: bool) -> Turn | None:
    """A label names a speaker of the file, or is marked by capitals or a dash. Another colon is part of the speech."""
    turn = labelling.style.split(line) if line else None
    if turn and turn.speaker in labelling.speakers:
        return turn
    turn = parse_speaker_line(line)
    is_marked = turn and (follows_speaker_change or turn.speaker.isupper()) and score_name(turn.speaker) >= HANDLE_SCORE
    return turn if is_marked else None


def _join_speech(lines: Sequence[str], omissions: list[Omission]) -> str:
    speech_lines = list(filter(None, lines))
    if len(speech_lines) > 1 and is_sound_description(" ".join(speech_lines)):
        speech_lines = [" ".join(speech_lines)]
    omissions.extend(Omission(OmissionReason.SOUND, line) for line in speech_lines if is_sound_description(line))
    return " ".join(line for line in speech_lines if not is_sound_description(line))


CAPTIONS_FORMAT = ConversationFormat(("captions",), parse_captions)
