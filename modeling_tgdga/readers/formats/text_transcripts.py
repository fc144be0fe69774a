"""Transcripts and chat logs in plain text, in any layout that `layouts` infers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...nlp.normalization import normalize_text
from ...schema.conversation import Turn
from .entries import FORWARDED_SPEAKER
from .layouts.base import LABEL_ABOVE, LABEL_BEFORE, SPEAKER_LINES, UNLABELLED, Layout
from .layouts.inference import infer_layout
from .lines import split_lines
from .messages import Message, split_messages
from .names import is_english
from .repetition_loops import remove_repetition_loops
from .segments import is_sound_description, merge_segments
from .system_messages import FORWARD_SECTION, SYSTEM_MARK, is_event, is_event_label, remove_placeholders
from .timestamps import find_timestamp, is_chronological
from .transcript import DEFAULT_READ_OPTIONS, ConversationFormat, Omission, OmissionReason, ReadOptions, Transcript
from .zoom import find_private_channel, is_single_conversation

_MARKED_COLON = f": {SYSTEM_MARK}"
_MARKED_PHRASES_PATTERN = re.compile(rf"^\[.{{0,200}}?{_MARKED_COLON}[^{SYSTEM_MARK}<]++{SYSTEM_MARK}(?!<)")
_ACTION_PATTERN = re.compile(r"\* (?P<speaker>\S++) ")  # the `/me` command of IRC
_ANGLE_PLACEHOLDER_PATTERN = re.compile(r"<(?![a-z])[^<>]{3,50}>")
_TRAILING_TIME_PATTERN = re.compile(r" ?[\[(][^\[\]()]{4,40}[\])]$")
_INLINE_TIME_PATTERN = re.compile(r"[\[#](\d\d:\d\d:\d\d)(?:[.-]\d{1,3})?[\]#]")
_RECOGNIZER_SOUND_PATTERN = re.compile(r"\[[A-Za-z_ ]{3,30}\]|[♪♫ ]++")


def parse_text_transcript(text: str, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Transcript | None:
    """Parse any text.

    Args:
        text: The unnormalized text.
        options: Its `input_format` restricts the layouts.

    Returns:
        The transcript, or `None` if `input_format` names a layout that no line has. In text without labels or
        timestamps, each line is a turn without a speaker.
    """
    lines = split_lines(text)
    layout = infer_layout(lines, options.input_format)
    if layout is None:
        return None
    omissions: list[Omission] = []
    messages = split_messages(lines, layout, omissions)
    if layout.is_timed and layout.name != UNLABELLED:
        return _build_chat_transcript(messages, layout, omissions)
    turns = _move_trailing_times([_join_lines(message) for message in messages])
    return Transcript(_clean_segments(turns, omissions), format_name=layout.name, omissions=omissions)


def blank_private_lines(text: str) -> str:
    """Replace the characters of each private message in the chat `text` with spaces, which preserves all offsets."""
    lines = split_lines(text)
    layout = infer_layout(lines)
    private_numbers = {
        line.number
        for message in (split_messages(lines, layout, []) if layout else ())
        if find_private_channel(message.turn.speaker, message.recipient)
        for line in (message.header_line, *message.lines)
    }
    numbered_lines = enumerate(text.splitlines(keepends=True))
    return "".join(re.sub(r"\S", " ", line) if number in private_numbers else line for number, line in numbered_lines)


def _join_lines(message: Message) -> Turn:
    return message.turn._replace(text=" ".join(message.texts))


def _move_trailing_times(turns: list[Turn]) -> list[Turn]:
    """Read `Ana: text (9:05)`, if nearly all turns end that way."""
    matches = [_TRAILING_TIME_PATTERN.search(turn.text, max(len(turn.text) - 50, 0)) for turn in turns]
    timestamps = [match and find_timestamp(match[0]) for match in matches]
    if sum(map(bool, timestamps)) < max(0.8 * len(turns), 2):
        return turns
    return [
        turn._replace(text=turn.text[: match.start()], time=timestamp.bracketed_time)
        if match and timestamp and not turn.time
        else turn
        for turn, match, timestamp in zip(turns, matches, timestamps, strict=True)
    ]


def _remove_inline_times(turns: Sequence[Turn], omissions: list[Omission]) -> Iterator[Turn]:
    """Remove the offsets that transcription services put within the text. The first one can be the time of its turn."""
    has_inline_times = 2 * sum(len(_INLINE_TIME_PATTERN.findall(turn.text)) for turn in turns) >= max(len(turns), 4)
    for turn in turns:
        if has_inline_times and (times := _INLINE_TIME_PATTERN.findall(turn.text)):
            omissions.extend(Omission(OmissionReason.METADATA, time) for time in times[not turn.time :])
            text = " ".join(_INLINE_TIME_PATTERN.sub(" ", turn.text).split())
            turn = turn._replace(text=text, time=turn.time or times[0])
        yield turn


def _clean_segments(turns: Sequence[Turn], omissions: list[Omission]) -> list[Turn]:
    """Remove what a speech recognizer adds, and join the segments that have an end time."""
    segments = []
    for turn in _remove_inline_times(turns, omissions):
        is_sound = is_sound_description(turn.text) if turn.end_time else _RECOGNIZER_SOUND_PATTERN.fullmatch(turn.text)
        if is_sound and (turn.end_time or not turn.speaker) and len(turns) > 1:
            omissions.append(Omission(OmissionReason.SOUND, turn.text))
        else:
            segments.append(turn)
    segments, loop_omissions = remove_repetition_loops(segments)
    omissions += loop_omissions
    return merge_segments(segments) if all(segment.end_time for segment in segments) else segments


def _build_chat_transcript(messages: Sequence[Message], layout: Layout, omissions: list[Omission]) -> Transcript:
    messages = list(_split_forwards(_remove_events(messages, layout, omissions)))
    channels = [find_private_channel(message.turn.speaker, message.recipient) for message in messages]
    labelled_channels = [channel for channel, message in zip(channels, messages, strict=True) if message.turn.time]
    is_larger_export = not is_single_conversation(labelled_channels)
    # The placeholder of an attachment is localized, and recurs.
    first_line_counts = Counter(message.turn.text for message in messages if layout.is_export)
    turns: list[Turn] = []
    private_indices = set()
    for index, (message, channel) in enumerate(zip(messages, channels, strict=True)):
        omission_count = len(omissions)
        texts = _remove_marked_text(message, omissions)
        if texts and first_line_counts[texts[0]] > 1 and _ANGLE_PLACEHOLDER_PATTERN.fullmatch(texts[0]):
            omissions.append(Omission(OmissionReason.ATTACHMENT, texts.pop(0)))
        text = " ".join(remove_placeholders(texts, omissions, layout.name == LABEL_ABOVE))
        if len(texts) > 1 and "\t" in message.header_line.raw_text and text[:1] == text[-1:] == '"':
            text = text[1:-1].replace('""', '"')  # LINE quotes a message of several lines
        if text:
            if channel and is_larger_export:
                private_indices.add(len(turns))
            turns.append(message.turn._replace(text=text))
            continue
        header = f"{message.turn.time} {message.turn.speaker}:"
        if len(omissions) == omission_count:
            is_repeated = _is_repeated_header(messages, index)
            reason = OmissionReason.METADATA if is_repeated else OmissionReason.EMPTY_MESSAGE
            omissions.append(Omission(reason, header))
        else:
            reason, omitted_text = omissions[omission_count]
            omissions[omission_count] = Omission(reason, f"{header} {omitted_text}")
    if not layout.is_export and not private_indices:
        turns = _clean_segments(turns, omissions)
    return Transcript(turns, frozenset(private_indices), layout.name, omissions)


def _split_forwards(messages: Iterable[Message]) -> Iterator[Message]:
    """Separate a forwarded message from its sender. DiscordChatExporter does not record its author."""
    for message in messages:
        index = next((index for index, line in enumerate(message.lines) if line.text == FORWARD_SECTION), None)
        if index is None:
            yield message
        else:
            yield replace(message, lines=message.lines[:index])
            yield replace(message, turn=Turn(FORWARDED_SPEAKER, "", message.turn.time), lines=message.lines[index:])


def _is_repeated_header(messages: Sequence[Message], index: int) -> bool:
    """The transcript pane of Teams has each header twice."""
    turn, *next_turns = (message.turn for message in messages[index : index + 2])
    return any(turn.speaker == other.speaker and turn.time.startswith(other.time) for other in next_turns)


def _remove_events(messages: Sequence[Message], layout: Layout, omissions: list[Omission]) -> Iterator[Message]:
    """Yield the messages that participants wrote. In an export, another timed line without a sender was pasted."""
    participants = {message.turn.speaker for message in messages if _MARKED_COLON not in message.header_line.raw_text}
    next_times = [""] * len(messages)
    for index in range(len(messages) - 1, 0, -1):
        next_times[index - 1] = messages[index].turn.time if messages[index].turn.speaker else next_times[index]
    previous: Message | None = None
    for message, next_time in zip(messages, next_times, strict=True):
        speaker, text, time, _ = message.turn
        if speaker:
            is_system = is_event_label(speaker) or _is_marked_event(message, participants, previous is None)
        elif time and not is_event(text) and (action := _ACTION_PATTERN.match(text)):
            message.turn, is_system = Turn(action["speaker"], text[2:], time), False
        else:
            is_system = bool(time) and (is_event(text) or _is_localized_event(message, previous, next_time, layout))
        if is_system:
            omissions.append(Omission(OmissionReason.SYSTEM_MESSAGE, f"{time} {message.turn}"))
            if not message.lines:
                continue
            message.turn = Turn(speaker if speaker in participants and not is_event_label(speaker) else "", "", time)
        elif not message.turn.speaker and previous and layout.is_export:
            previous.lines += [message.header_line, *message.lines]
            continue
        if previous:
            yield previous
        previous = message
    if previous:
        yield previous


def _is_marked_event(message: Message, participants: set[str], is_first: bool) -> bool:
    """WhatsApp for iOS marks its events, and names the chat as their sender. Pasted speech can have the mark too."""
    raw_text, (speaker, text, *_) = message.header_line.raw_text, message.turn
    if _MARKED_COLON not in raw_text or not message.header_line.text.startswith("["):
        return False
    has_other_evidence = speaker not in participants or is_first or bool(_MARKED_PHRASES_PATTERN.match(raw_text))
    return is_event(text) or (has_other_evidence and not is_english(text))


def _is_localized_event(message: Message, previous: Message | None, next_time: str, layout: Layout) -> bool:
    """In any language, an event of WhatsApp is one line without a sender, in chronological order."""
    timestamp = message.header_line.timestamp
    if (
        not layout.is_export
        or message.lines
        or not (timestamp and (timestamp.bracket or " - " in message.header_line.text))
    ):
        return False
    if is_english(message.turn.text):
        return False
    if previous is None:
        return True
    if previous.last_text.endswith(":"):
        return False
    if next_time:
        return is_chronological(previous.turn.time, message.turn.time, next_time)
    return previous.turn.time.split()[:1] == message.turn.time.split()[:1] or previous.turn.speaker in message.turn.text


def _remove_marked_text(message: Message, omissions: list[Omission]) -> list[str]:
    """Return the lines of `message` without the placeholder or the tag that WhatsApp for iOS marks at its end."""
    texts = message.texts
    raw_text = message.header_line.raw_text.lstrip("\ufeff")
    last_raw_text = message.lines[-1].raw_text if message.lines else raw_text
    _, mark, marked_text = last_raw_text[1:].rpartition(SYSTEM_MARK)
    marked_text = normalize_text(marked_text)
    has_attachment = raw_text.startswith(f"{SYSTEM_MARK}[") and not marked_text.endswith(">")
    is_tag = bool(_ANGLE_PLACEHOLDER_PATTERN.fullmatch(marked_text))
    if mark and marked_text and texts and texts[-1].endswith(marked_text) and (has_attachment or is_tag):
        remainder = texts[-1].removesuffix(marked_text).rstrip()
        if re.fullmatch(r".{1,200}\.\w{2,5}(?: • .{1,20})?", remainder) and has_attachment:  # the name of a document
            remainder, marked_text = "", texts[-1]
        is_attachment = has_attachment or not remainder
        omissions.append(Omission(OmissionReason.ATTACHMENT if is_attachment else OmissionReason.METADATA, marked_text))
        return list(filter(None, [*texts[:-1], remainder]))
    return texts


TEXT_FORMAT = ConversationFormat((SPEAKER_LINES, LABEL_BEFORE, LABEL_ABOVE, UNLABELLED), parse_text_transcript)
