import pytest

from modeling_tgdga.readers.formats.captions import parse_captions
from modeling_tgdga.schema.conversation import Turn


def build_vtt(cues):
    blocks = (f"0:{second:02} --> 0:{second + 1:02}.5 line:1\n{cue}\n" for second, cue in enumerate(cues))
    return "WEBVTT\n\nNOTE a remark\n\n" + "\n".join(blocks)


def test_cues_merge_into_sentences_without_sounds_or_markup():
    cues = [
        "<v Ana>We <i>could</i>\nleave",
        "<v Ana>at six &amp; eat.",
        "[door slams]",
        "<v.loud Ben>No.</v> <v Ana>Oh.",
    ]
    assert parse_captions(build_vtt(cues)).turns == [
        Turn("Ana", "We could leave at six & eat.", "00:00:00", "00:00:02"),
        Turn("Ben", "No.", "00:00:03", "00:00:04"),
        Turn("Ana", "Oh.", "00:00:03", "00:00:04"),
    ]


@pytest.mark.parametrize(
    "cues",
    [
        [" \nwe<c> meet</c>", "we meet\n ", "we meet\nat<c> six</c>", "at six\n ", "at six\ntoday"],
        ["we", "we meet", "we meet at six", "today"],
    ],
    ids=["scrolling", "growing"],
)
def test_rolling_captions_are_deduplicated(parse_pairs, cues):
    assert parse_pairs(build_vtt(cues)) == [("", "we meet at six today")]


def test_repeated_cue_is_not_rolling(parse_pairs):
    assert parse_pairs(build_vtt(["Ana: No."] * 3)) == [("Ana", "No.")] * 3


@pytest.mark.parametrize(
    "separator",
    [
        "\n\n2\n00:00:02,000 --> 00:00:03,000\n",
        "\n2\n00:00:02.000 --> 00:00:03.000 X1:10\n",
        "\r\n\r\n\r\n2 \r\n0:0:2,5 - > 0:0:3:0\r\n",
    ],
    ids=["standard", "no-blank-line", "irregular"],
)
def test_srt_cue_excludes_next_index(separator):
    text = f"1\n00:00:01,000 --> 00:00:02,000\nAna: Take\n\nthe lift.{separator}Ben: Room\n12\n"
    assert parse_captions(text).turns == [
        Turn("Ana", "Take the lift.", "00:00:01", "00:00:02"),
        Turn("Ben", "Room 12", "00:00:02", "00:00:03"),
    ]


def test_srt_cue_keeps_final_number_before_next_timing(parse_pairs):
    text = "00:00:01,000 --> 00:00:02,000\nAna: Room\n12\n\n00:00:02,000 --> 00:00:03,000\nBen: Yes."
    assert parse_pairs(text) == [("Ana", "Room 12"), ("Ben", "Yes.")]


@pytest.mark.parametrize(
    "layout",
    [
        '{n} "{s}" (88{n})\n00:00:0{n}.000 --> 00:00:0{n}.900\n{t}\n',
        "0:0:{n}.0 --> 0:0:{n}.90\n{s}\n{t}",
        "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n[{s}]\n{t}\n",
        "{n}\n00:00:0{n},000 -> 00:00:0{n},900\n\n[{s}]: {t}\n",
        "[00:00:0{n}.000 --> 00:00:0{n}.900]  ({s}) {t}",
        "{n}\n{s} 00:00:0{n}.000 --> 00:00:0{n}.900\n{t}\n",
        "{s}\n00:00:0{n},000 --> 00:00:0{n},900\n{t}\n",
    ],
    ids=["webex", "teams-document", "name-line", "irregular", "whisper.cpp", "before-timing", "above-timing"],
)
def test_cue_speaker_is_inferred(parse_pairs, layout):
    pairs = [("Ana Li", "One thing: who pays?"), ("Ben Roy | Acme", "I do."), ("Ana Li", "Good.")]
    assert parse_pairs("\n".join(layout.format(n=n, s=s, t=t) for n, (s, t) in enumerate(pairs, 1))) == pairs


@pytest.mark.parametrize("cue", ["The catch is this: no cash.", "Budget first: no cash."])
def test_phrase_before_colon_is_speech(parse_pairs, cue):
    assert parse_pairs(build_vtt(["Ana: So.", cue, "Ben: Oh."])) == [("Ana", "So."), ("Ana", cue), ("Ben", "Oh.")]


def test_whisper_console_output_has_no_log_markers_or_loops(parse_pairs):
    texts = ["Is the kiln [SPEAKER_TURN]", "not yet", "hot.", "[BLANK_AUDIO]", *["Do share this clip."] * 6]
    lines = [f"[00:0{second}.000 --> 00:0{second}.900]  {text}" for second, text in enumerate(texts)]
    text = "\n".join(["whisper_model_load: n_vocab = 51864", *lines, "whisper_print_timings: total time = 9 ms"])
    assert parse_pairs(text) == [("", "Is the kiln"), ("", "not yet hot.")]


def test_highlighted_words_give_sentence_once():
    transcript = parse_captions(build_vtt(["<u>Load</u> it now.", "Load <u>it</u> now.", "Load it <u>now.</u>"]))
    assert transcript.turns == [Turn("", "Load it now.", "00:00:00", "00:00:03")]


def test_overlong_character_reference_stays_text(parse_pairs):
    reference = f"&#{'1' * 5000};"
    assert parse_pairs(build_vtt([reference])) == [("", reference)]
