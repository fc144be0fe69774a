import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.readers.formats.transcript import ReadOptions
from modeling_tgdga.schema.conversation import Turn

CHAT = [
    ("Ines Varga", "Is the kiln hot yet?"),
    ("Tom", "No. One thing: it needs until 10:30"),
    ("Ines Varga", "Fine"),
    ("Maria de la Cruz", "I - or Tom - will load it."),
    ("Tom", "see you at 11:15"),
]
# The fields are the speaker, the text and a two-digit number that increases.
TIMES = [
    *("9:{n}", "9:{n} PM", "00:{n}:07", "2025-03-04 09:{n}", "2025-03-04T09:{n}:00.123+01:00", "4.3.25, 21:{n}"),
    *("2025. 3. 4. 오후 9:{n}", "4. März 2025, 21:{n}"),
    *(
        "Tuesday, March 4, 2025 at 9:{n} AM",
        "4 mars 2025 à 09:{n}",
        "4 de marzo de 2025, 9:{n} p. m.",
        "Mar 4th, 9:{n}am",
    ),
    *("2025年3月4日 下午9:{n}", "4 марта 2025 г., 21:{n}", "Yesterday at 9:{n}", "1 minute {n} seconds", "{n}m 3s"),
]
TIMED_LAYOUTS = [
    *("{time} {s}: {t}", "[{time}] {s}: {t}", "({time}) {s} - {t}", "{time} | {s} | {t}", "{time}\t{s}\t{t}"),
    *("[{time}] <{s}> {t}", "{s} ({time}): {t}", "{s} [{time}] {t}", "{s}\t{time}\t{t}", "[{s}, {time}] {t}"),
    *("{s}  {time}\n{t}", "{s} — {time}\n{t}\n", "{s}\n{time}\n{t}", "{time}\n{s}\n{t}\n", "[{time}] {s}\n{t}"),
    *("**{s}** _{time}_\n{t}", "{s}, [{time}]\n{t}", "{time}\n{s}: {t}", "{s}: {t}\n{time}", "{s}: {t} ({time})"),
    *("{s} added a comment - {time}\n{t}", "{s}\n:palm_tree:  {time}\n{t}", "{s}\n{t}\n{time}"),
]
UNTIMED_LAYOUTS = [
    *("{s}:\n{t}", "{s} - {t}", "{s}\t{t}", "<{s}> {t}", "[{s}] {t}", "[{s}]: {t}", "({s}) {t}", "{s} > {t}"),
    *("**{s}** {t}", "{n}. {s}: {t}", "> {s}: {t}", "{s}\n{t}", "### {s}\n\n{t}\n", "[{s}]\n{t}"),
    *("{s} says:\n{t}", "{n}\t{s}\t{t}", "| {s} | {t} |", "[#kiln] {s}: {t}"),
    *('"{s}"\t"{t}"', "{t}\t{s}"),
]


def write_chat(layout, time=""):
    return "".join(
        layout.replace("{time}", time).format(s=speaker, t=text, n=number) + "\n"
        for number, (speaker, text) in enumerate(CHAT, 10)
    )


@pytest.mark.parametrize("layout", TIMED_LAYOUTS)
def test_layout_accepts_any_spelling_of_time(layout):
    for time in TIMES:
        expected_turns = [Turn(*pair, time.format(n=number)) for number, pair in enumerate(CHAT, 10)]
        assert list(parse_conversation(write_chat(layout, time))) == expected_turns, time


@pytest.mark.parametrize("layout", UNTIMED_LAYOUTS)
def test_layout_without_times_is_inferred(parse_pairs, layout):
    assert parse_pairs(write_chat(layout)) == CHAT


@pytest.mark.parametrize(
    "time",
    ["ti 4.3.2025 klo 21.{n}", "4/3/25 9:{n} da tarde", "04/03/25, 9:{n} शाम", "Di., 4. März 2025 um 21:{n} Uhr"],
)
def test_unknown_words_at_edge_belong_to_time(time):
    assert parse_conversation(write_chat("{time} - {s}: {t}", time))[0] == Turn(*CHAT[0], time.format(n=10))


@pytest.mark.parametrize(
    "front_matter",
    [
        "Kiln crew\nMarch 4, 2025, 9:00AM\n12m 3s\n\nTom started transcription\n",
        "Ofen-Besprechungsaufzeichnung\n4. März 2025, 09:00\n12 Min. 3 Sek.\n",
        "# Firing 12\n\n**Date:** 4 March 2025\n**Teilnehmer:** Ines Varga, Tom\n**Scribe:** (rota)\n\n## Present\n"
        "- Tom\n\n-----\n",
        "Kiln crew\nTue, Mar 04, 2025 9:00AM • 30:12\nSUMMARY KEYWORDS\nkiln, load, glaze\nSPEAKERS\nTom, Ines Varga\n",
    ],
    ids=["teams", "teams-de", "notes", "otter"],
)
def test_front_matter_is_omitted(parse_pairs, front_matter):
    for layout in (
        "{s}: {t}",
        "{s}   0:{n}\n{t}\n",
        "[00:{n}] {s}: {t}",
        "00:00:{n},000 --> 00:00:{n},900\n{s}: {t}\n",
    ):
        assert parse_pairs(front_matter + write_chat(layout)) == CHAT, layout


def test_sentence_above_transcript_is_retained(parse_pairs):
    text = "Kiln crew\nWe agreed to fire on Monday.\n" + write_chat("[00:{n}] {s}: {t}")
    assert parse_pairs(text) == [("", "We agreed to fire on Monday."), *CHAT]


@pytest.mark.parametrize(
    "text",
    [
        "Ana: plan\n10:00 talks\n11:00 lunch\n12:00 walk\n13:00 tea\nBen: ok",
        "Ana: look\n[3/4/25, 9:05] Cy: no\n[3/4/25, 9:06] Di: why\nBen: odd",
        "Ana: 10:30?\nBen: 11:00\nAna: 11:15\nBen:\n11:20\nAna: ok",
        "Ana: when?\n04/03/2025\nBen: or\n10:30\nAna: no\nBen: fine",
        "Ana: see the log\n2025-03-04 09:10:00 ERROR: full\n2025-03-04 09:10:01 ERROR: retry\nBen: I will.",
        "Ana: shift\n10:00 -> 11:00\nBen: ok",
        "see you at 10:30\nfine\nor at 11:30\nno",
        "The ferry left late.\nAt 10:30 it returned.\nOn 4 March 2025 it sank.",
    ],
    ids=["timetable", "quoted-log", "times-as-answers", "times-as-lines", "server-log", "arrow", "unlabelled", "prose"],
)
def test_time_in_speech_is_retained(text):
    conversation = parse_conversation(text)
    assert str(conversation).split() == text.split()
    assert {turn.speaker for turn in conversation} <= {"Ana", "Ben", ""}


@pytest.mark.parametrize(
    "layout",
    [
        *("3/4/25, 9:{n} - {s}: {t}", "{s}  0:{n}\n{t}\n", "[3/4/2025 9:{n} AM] {s}\n{t}\n", "{s}\n9:{n} AM\n{t}"),
        *("Mar 04, 2025  9:{n}:00 AM\n{s}\n{t}\n", "09:{n}\t{s}\t{t}", "{s} (9:{n}): {t}", "[9:{n}] <{s}> {t}"),
    ],
)
def test_message_may_contain_names_times_and_lists(parse_pairs, layout):
    texts = ["Plan:\n10:00 Load\nRoom: 4B", "OK", "Ana Li", "10:30", "Yes\nFriday 14:00\nsuits", "04/03/2025"]
    texts += ["Thanks\nSee you at 10:30\nBring:\n- clay", "Total - 300\nPaid - 50"]
    pairs = [(("Ana Li", "Ben Roy")[index % 2], text) for index, text in enumerate(texts)]
    text = "\n".join(layout.format(n=n, s=s, t=t) for n, (s, t) in enumerate(pairs, 10))
    assert parse_pairs(text) == [(speaker, " ".join(text.split())) for speaker, text in pairs]


@pytest.mark.parametrize(
    "layout", ["{s}:\n[00:00:{n}] {t}", "{s}: {t} #00:00:{n}-5#", "**{s}** [00:00:{n}](https://example.org)\n{t}"]
)
def test_offset_within_turn_becomes_its_time(layout):
    assert list(parse_conversation(write_chat(layout))) == [
        Turn(*pair, f"00:00:{n}") for n, pair in enumerate(CHAT, 10)
    ]


def test_delimited_header_accepts_any_nickname(parse_pairs):
    pairs = [("Ana", "hi"), ("who is this?", "me"), ("Ana", "oh")]
    assert parse_pairs("\n".join(f"{name} — Today at 9:10 AM\n{text}" for name, text in pairs)) == pairs


def test_labelled_lines_continue_exported_message():
    conversation = parse_conversation("[3/4/25, 9:05\u202fPM] Dr. Li: who pays\nAna: 5\nBen: 6\n10:30 Ana: 7")
    assert list(conversation) == [Turn("Dr. Li", "who pays Ana: 5 Ben: 6 10:30 Ana: 7", "3/4/25, 9:05 PM")]


@pytest.mark.parametrize(
    ("text", "expected_pairs"),
    [
        ("[00:01] so we began\n[00:04] and then ate", [("", "so we began"), ("", "and then ate")]),
        ("0:01\nso we began\n0:04\nand then ate", [("", "so we began"), ("", "and then ate")]),
        (
            "9:00 Ana hi\n9:01 Ben yo\n9:02 Ana so\n9:03 Ben no",
            [("Ana", "hi"), ("Ben", "yo"), ("Ana", "so"), ("Ben", "no")],
        ),
        ("Ana: hi\nBen: yo\n[0:30] Ana: so\nBen: no", [("Ana", "hi"), ("Ben", "yo"), ("Ana", "so"), ("Ben", "no")]),
        ("[9:00] Ana: hi\n[9:01] Ben: yes\nAna: bye", [("Ana", "hi"), ("Ben", "yes"), ("Ana", "bye")]),
        (
            "Ana: So.\nThe catch is this: no cash.\nBen: Oh.",
            [("Ana", "So. The catch is this: no cash."), ("Ben", "Oh.")],
        ),
    ],
    ids=["no-speakers", "times-above", "no-separator", "one-timestamp", "missing-timestamp", "clause-before-colon"],
)
def test_line_may_lack_speaker_or_timestamp(parse_pairs, text, expected_pairs):
    assert parse_pairs(text) == expected_pairs


@pytest.mark.parametrize("speakers", [("Ana", "Ben", "Cleo"), ("ana", "ben_r", "ana", "cleo", "ben_r")])
def test_name_above_text_need_not_recur(parse_pairs, speakers):
    pairs = [(speaker, f"Shelf {index} is full.") for index, speaker in enumerate(speakers)]
    assert parse_pairs("\n".join(f"{speaker}\n{text}" for speaker, text in pairs)) == pairs


def test_input_format_overrides_inference(parse_pairs):
    text = "Ana\nLunch?\nBen\nYes."
    assert parse_conversation(text).input_format == "unlabelled"
    assert parse_pairs(text, options=ReadOptions("label-above")) == [("Ana", "Lunch?"), ("Ben", "Yes.")]
    assert parse_pairs("Ana: hi", options=ReadOptions("unlabelled")) == [("", "Ana: hi")]
    with pytest.raises(InputError, match="not in the format 'label-before'"):
        parse_conversation(text, options=ReadOptions("label-before"))
