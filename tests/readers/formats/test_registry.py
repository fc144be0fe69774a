"""Every registered format accounts for all of its input."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_transcript
from modeling_tgdga.readers.formats.registry import INPUT_FORMAT_NAMES
from modeling_tgdga.readers.formats.transcript import ReadOptions


def build_text_writer(layout, header=""):
    return lambda chat: header + "".join(layout.format(n=n, s=s, t=t) + "\n" for n, (s, t) in enumerate(chat, 10))


def build_json_writer(build_record, key="messages"):
    return lambda chat: json.dumps({key: [build_record(n, s, t) for n, (s, t) in enumerate(chat, 10)]})


CUE = "00:00:{n}.000 --> 00:00:{n}.900"
WRITERS = {
    "speaker-lines": [build_text_writer("{s}: {t}"), build_text_writer("00:{n}:00\n{s}: {t}")],
    "label-before": [
        *map(build_text_writer, ["3/4/25, 9:{n} - {s}: {t}", "[9:{n}] <{s}> {t}", "{s} (9:{n}): {t}", "{s}\t{t}"]),
        build_text_writer("09:{n}:00 From {s} to Everyone:\n\t{t}"),
    ],
    "label-above": [*map(build_text_writer, ["{s}  0:{n}\n{t}\n", "[3/4/2025 9:{n} AM] {s}\n{t}", "{s}\n{t}"])],
    "unlabelled": [build_text_writer("[00:{n}] {t}"), build_text_writer("{t}")],
    "captions": [
        build_text_writer(f"{{n}}\n{CUE}\n{{s}}: {{t}}\n"),
        build_text_writer(f"{CUE}\n<v {{s}}>{{t}}</v>\n", "WEBVTT\n\n"),
        build_text_writer(f"[{CUE}]  {{t}}"),
    ],
    "table": [build_text_writer("9:{n}\t{s}\t{t}", "time\tspeaker\ttext\n")],
    "email": [build_text_writer("From: {s}\nSent: March 4, 2025 9:{n} AM\nTo: Crew\nSubject: Kiln\n\n{t}\n")],
    "json": [build_json_writer(lambda n, s, t: {"speaker": s, "text": t})],
    "whisper-json": [build_json_writer(lambda n, s, t: {"start": n, "end": n + 1, "text": t}, "segments")],
    "slack": [build_json_writer(lambda n, s, t: {"type": "message", "ts": f"{1e9 + n}", "user": s, "text": t})],
    "telegram": [
        build_json_writer(lambda n, s, t: {"type": "message", "from": s, "id": n, "text_entities": [], "text": t})
    ],
    "discord": [build_json_writer(lambda n, s, t: {"author": {"name": s}, "isPinned": False, "content": t})],
    "messenger": [build_json_writer(lambda n, s, t: {"sender_name": s, "timestamp_ms": 10**12 - n, "content": t})],
    "google-chat": [build_json_writer(lambda n, s, t: {"creator": {"name": s}, "topic_id": "a", "text": t})],
}
# Each line gets a unique word, and resembles something that a reader parses or omits.
SPEECH = "We will fire {} today."
LINES = [
    *(SPEECH, "{}", "Cy: {}", "Title: {}", "10:30 {}", "{} 10:30", "[{}]", "<Media omitted> {}", "", "- {}", "NOTE {}"),
    *("3/4/25, 9:00 - {}", "3/4/25, 9:00 - {} left", "[9:00] {}", "--- {} 4 March 2025", "{{Reactions}}\n{}", "a\t{}"),
    *("00:00:01,000 --> 00:00:02,000 {}", "# {}", "> {}", "({})", "9:00\n{}", "**{}** 9:00", "-----\n{}"),
]
MESSAGES = st.lists(st.lists(st.sampled_from(LINES), min_size=1, max_size=3), min_size=2, max_size=6)


def build_chat(messages):
    return [
        (
            ("Ana Li", "Ben Roy")[row % 2],
            "\n".join(line.format(f"Word{row}x{column}") for column, line in enumerate(lines)),
        )
        for row, lines in enumerate(messages)
    ]


def find_unique_words(texts):
    return set(re.findall(r"Word\dx\d", " ".join(texts)))


@pytest.mark.parametrize("format_name", INPUT_FORMAT_NAMES)
def test_format_is_detected_and_can_be_selected(format_name):
    for write_chat in WRITERS[format_name]:
        text = write_chat(build_chat([[SPEECH]] * 4))
        transcript = parse_transcript(text)
        assert (transcript.format_name, len(transcript.turns)) == (format_name, 4)
        assert parse_transcript(text, ReadOptions(format_name)).turns == transcript.turns


@settings(max_examples=40)
@given(MESSAGES)
def test_formats_account_for_every_line(messages):
    for format_name in INPUT_FORMAT_NAMES:
        for write_chat in WRITERS[format_name]:
            text = write_chat(build_chat(messages))
            try:
                transcript = parse_transcript(text)
            except InputError:
                assert format_name == "table", text
                continue
            turn_words = find_unique_words(field for turn in transcript.turns for field in turn)
            omitted_words = find_unique_words(omission.text for omission in transcript.omissions)
            assert turn_words | omitted_words == find_unique_words([text]), text
            if messages[-1][0] == SPEECH:
                assert f"Word{len(messages) - 1}x0" in turn_words, text
