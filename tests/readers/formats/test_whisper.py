import json

import pytest

from modeling_tgdga.readers.conversation import parse_conversation

SEGMENTS = [(0, 2, " The roof needs"), (2, 4, " new tiles."), (4, 60, " [BLANK_AUDIO]"), (61, 63, ' Order "slate".')]
WRITERS = {
    "whisper": lambda: json.dumps(
        {"text": "", "segments": [{"start": a, "end": b, "text": t} for a, b, t in SEGMENTS]}
    ),
    "transformers": lambda: json.dumps({"chunks": [{"timestamp": [a, b], "text": t} for a, b, t in SEGMENTS]}),
    "whisper.cpp": lambda: json.dumps(
        {
            "transcription": [
                {"timestamps": {"from": f"00:{a // 60:02}:{a % 60:02},000", "to": ""}, "text": t, "speaker": "?"}
                for a, _, t in SEGMENTS
            ]
        }
    ),
    "tsv": lambda: "start\tend\ttext\n" + "".join(f"{a}000\t{b}000\t{t.strip()}\n" for a, b, t in SEGMENTS),
    "csv": lambda: "start,end,text\n" + "".join(f"{a}000,{b}000,{json.dumps(t)}\n" for a, b, t in SEGMENTS),
}


def parse_segments(*segments):
    return parse_conversation({"segments": [{"start": n, "end": n + 1, **fields} for n, fields in enumerate(segments)]})


@pytest.mark.parametrize("name", WRITERS)
def test_recognizer_formats_give_identical_turns(name):
    conversation = parse_conversation(WRITERS[name]())
    assert [turn[:3] for turn in conversation] == [
        ("", "The roof needs new tiles.", "00:00:00"),
        ("", 'Order "slate".', "00:01:01"),
    ]
    assert conversation.omitted_counts["sound description"] == 1


def test_segment_without_speaker_uses_words_or_stays_unlabelled():
    conversation = parse_segments(
        {"text": "Ready?", "speaker": "SPEAKER_00"},
        {"text": "Hm."},
        {"text": "Yes.", "words": [{"word": "Yes.", "speaker": "SPEAKER_01"}]},
    )
    assert str(conversation) == "SPEAKER_00: Ready?\nHm.\nSPEAKER_01: Yes."


@pytest.mark.parametrize(
    ("probability", "log_probability", "word_count", "is_silent"),
    [(0.9, -0.5, 3, True), (0.7, -1.2, 30, True), (0.7, -0.2, 3, False), (0.9, -0.5, 30, False), (0.5, -2, 3, False)],
)
def test_silent_segment_is_omitted(probability, log_probability, word_count, is_silent):
    text = " ".join(f"word{number}" for number in range(word_count))
    segment = {"text": text, "no_speech_prob": probability, "avg_logprob": log_probability}
    assert parse_segments({"text": "We agree."}, segment).omitted_counts == ({"silence": 1} if is_silent else {})


def test_word_segments_are_joined():
    words = [{"text": word, "speaker": "A"} for word in ["Ask", "Ben", "on", "Friday."]]
    assert str(parse_segments(*words)) == "A: Ask Ben on Friday."


def test_repetition_loop_is_omitted():
    conversation = parse_segments({"text": "The roof leaks."}, *[{"text": "See the next video."}] * 8)
    assert (str(conversation), conversation.omitted_counts) == ("The roof leaks.", {"repetition": 8})
