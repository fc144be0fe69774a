"""The timed segments of Whisper, WhisperX, whisper.cpp and other speech recognizers, from JSON or a table."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from ...schema.conversation import Turn
from ..fields import Record, get_records, get_string
from ..message_fields import MessageFields, is_majority
from ..message_values import extract_speaker, format_time, parse_number
from .entries import Entry, build_transcript, split_inline_speakers
from .message_records import get_record_speaker, get_record_text, parse_message_records
from .repetition_loops import remove_repetition_loops
from .segments import append_segment, is_sound_description, merge_segments
from .transcript import Omission, OmissionReason, Transcript

# The defaults of `no_speech_threshold` and `logprob_threshold` in Whisper's `transcribe`.
_NO_SPEECH_THRESHOLD = 0.6
_LOG_PROBABILITY_THRESHOLD = -1.0
_MAX_SILENT_WINDOW_WORDS = 25
# Speech has about 0.4 seconds or 400 milliseconds per word.
_MIN_MILLISECONDS_PER_WORD = 20
_MIN_WORD_SEGMENT_COUNT = 4
_MAX_OFFSET = 10**9  # a larger number is a Unix time
_UNKNOWN_SPEAKER = "?"  # whisper.cpp with --diarize


def is_segment_list(records: Sequence[Record], fields: MessageFields) -> bool:
    """Return whether most `records` have a start and an end in a recording, or Whisper's `no_speech_prob`."""
    return is_majority(lambda record: "no_speech_prob" in record or any(_get_span(record, fields)), records)


def parse_segments(
    records: Sequence[Record], fields: MessageFields, format_name: str, user_names: Mapping[str, str] | None = None
) -> Transcript:
    """Convert segments to turns. A segment that continues a sentence is merged into the preceding turn.

    Args:
        records: The segments. Any of them may lack a speaker.
        fields: Their fields.
        format_name: The name of the format in the result.
        user_names: Names by speaker id.

    Returns:
        The turns, with offsets as `HH:MM:SS`. Sound descriptions, silent segments and loops are omissions.

    Raises:
        InputError: If a segment has no text field but other prose.
    """
    texts = [get_record_text(record, fields) for record in records]
    spans = [_get_span(record, fields) for record in records]
    durations = [(parse_number(end) or 0) - (parse_number(start) or 0) for start, end in spans if end is not None]
    word_count = sum(max(len(text.split()), len(text) // 10, 1) for text in texts)
    units_per_second = 1000 if sum(durations) > _MIN_MILLISECONDS_PER_WORD * word_count else 1
    window_word_counts: Counter[object] = Counter()
    for record, text in zip(records, texts, strict=True):
        window_word_counts[_get_window(record)] += len(text.split())

    def parse_segment(record: Record, text: str, span: tuple[object, object]) -> Entry:
        if _is_silent(record, window_word_counts[_get_window(record)]):
            return Omission(OmissionReason.SILENCE, text)
        if is_sound_description(text):
            return Omission(OmissionReason.SOUND, text)
        speaker = get_record_speaker(record, fields) or _get_word_speaker(record)
        speaker = "" if speaker == _UNKNOWN_SPEAKER else (user_names or {}).get(speaker, speaker)
        return Turn(speaker, text, *(_format_offset(offset, units_per_second) for offset in span))

    blank_records = [record for record, text in zip(records, texts, strict=True) if not text]
    blank_transcript = parse_message_records(blank_records, fields, format_name)
    segments = (segment for segment in zip(records, texts, spans, strict=True) if segment[1])
    transcript = build_transcript((parse_segment(*segment) for segment in segments), format_name)
    turns, loop_omissions = remove_repetition_loops(split_inline_speakers(transcript.turns))
    omissions = [*transcript.omissions, *loop_omissions, *blank_transcript.omissions]
    omissions += [Omission(OmissionReason.EMPTY_MESSAGE)] * len(blank_transcript.turns)
    has_word_segments = len(turns) >= _MIN_WORD_SEGMENT_COUNT and not any(" " in turn.text for turn in turns)
    return transcript._replace(
        turns=(_merge_words if has_word_segments else merge_segments)(turns), omissions=omissions
    )


def _merge_words(words: Sequence[Turn]) -> list[Turn]:
    turns: list[Turn] = []
    for word in words:
        append_segment(turns, word, is_continuation=bool(turns) and word.speaker == turns[-1].speaker)
    return turns


def _get_span(record: Record, fields: MessageFields) -> tuple[object, object]:
    timestamps = record.get("timestamps")
    if isinstance(timestamps, Mapping):  # whisper.cpp
        return timestamps.get("from"), timestamps.get("to")
    timestamp = record.get("timestamp")
    if isinstance(timestamp, list | tuple) and len(timestamp) == 2:  # the Transformers pipeline
        return timestamp[0], timestamp[1]
    if fields.time and fields.end_time:
        return record.get(fields.time[0]), record.get(fields.end_time[0])
    start, duration = parse_number(record.get("start")), parse_number(record.get("duration"))
    if start is not None and duration is not None:
        return start, start + duration
    return None, None


def _get_window(record: Record) -> tuple[str, float | None]:
    """Whisper computes `no_speech_prob` once for all segments of a 30-second window."""
    return get_string(record, "seek"), parse_number(record.get("no_speech_prob"))


def _is_silent(record: Record, window_word_count: int) -> bool:
    """Apply Whisper's own rule. A window with few words is also silent if silence is likelier than its mean token."""
    no_speech_probability = parse_number(record.get("no_speech_prob")) or 0
    if no_speech_probability <= _NO_SPEECH_THRESHOLD:
        return False
    log_probability = record.get("avg_logprob")
    if isinstance(log_probability, str):
        log_probability = -(parse_number(log_probability.lstrip("-")) or 0)
    if not isinstance(log_probability, int | float):
        log_probability = _LOG_PROBABILITY_THRESHOLD
    return log_probability < _LOG_PROBABILITY_THRESHOLD or (
        window_word_count <= _MAX_SILENT_WINDOW_WORDS and math.log(no_speech_probability) > log_probability
    )


def _get_word_speaker(record: Record) -> str:
    """WhisperX can label the words of a segment that it leaves unlabelled."""
    counts = Counter(filter(None, (extract_speaker(word.get("speaker")) for word in get_records(record, "words"))))
    return counts.most_common(1)[0][0] if counts else ""


def _format_offset(value: object, units_per_second: int) -> str:
    number = parse_number(value)
    if number is None or number >= _MAX_OFFSET:
        time = format_time(value)
        return time[:8] if len(time) == len("00:00:00,000") and time[2:9:3] in ("::,", "::.") else time
    minutes, seconds = divmod(int(number / units_per_second), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
