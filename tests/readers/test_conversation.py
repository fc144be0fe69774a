import csv
import html
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.formats.transcript import ReadOptions
from modeling_tgdga.readers.limits import MAX_CONVERSATION_CHARACTERS
from modeling_tgdga.schema.conversation import Conversation, Turn

CHAT = [
    ("Dr. Li", "meet at 10:30, gate 4"),
    ("Żaneta", 'Is "</s>" a tag, like <script>alert(1)</script> & co?'),
    ("Żaneta", "Just asking"),
    ("李明", "No; it is text."),
]


def build_formatter(layout):
    """Return a function that formats each turn with `layout`, whose fields are the number, speaker and text."""
    return lambda chat: "".join(
        layout.format(n=number, s=speaker, t=text) + "\n" for number, (speaker, text) in enumerate(chat, 10)
    )


def write_table(chat, header=("Time", "Speaker", "Text"), **dialect):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", **dialect).writerows([header, *(("9:00", *turn) for turn in chat)])
    return file.getvalue()


def build_slack_messages(chat):
    return [
        {
            "type": "message",
            "ts": f"{1e9 + index}",
            "user": speaker,
            "user_profile": {"real_name": speaker},
            "text": html.escape(text, False),
        }
        for index, (speaker, text) in enumerate(chat)
    ]


CUE = "00:00:{n}.000 --> 00:00:{n}.900\n"
WRITERS = {
    "speaker-lines": build_formatter("{s}: {t}"),
    "bulleted": build_formatter("- **{s}:** {t}"),
    "android": build_formatter("3/4/25, 9:{n}\u202fPM - {s}: {t}"),
    "android-de": build_formatter("04.03.25, 21:{n} - {s}: {t}"),
    "android-fi": build_formatter("4.3.2025 klo 21.{n} - {s}: {t}"),
    "android-es": build_formatter("4/3/25 9:{n}\u00a0p.\u00a0m. - {s}: {t}"),
    "android-ko": build_formatter("2025. 3. 4. 오후 9:{n} - {s}: {t}"),
    "android-zh": build_formatter("2025/3/4 晚上9:{n} - {s}: {t}"),
    "android-ar": build_formatter("٤\u200f/٣\u200f/٢٠٢٥، ٩:{n} م - {s}: {t}"),
    "android-ca": build_formatter("2025-03-04 21 h {n} - {s}: {t}"),
    "ios": build_formatter("[3/4/25, 9:{n}:00\u202fPM] {s}: {t}"),
    "web": build_formatter("[21:{n}, 04/03/2025] {s}: {t}"),
    "zoom-chat": build_formatter("09:{n}:00 From {s} to Everyone:\n\t{t}"),
    "zoom-chat-old": build_formatter("09:{n}:00\t From  {s} : {t}"),
    "zoom-chat-dated": build_formatter("2025-03-04 09:{n}:00 From {s} to Bo (Direct Message):\n\t{t}\n"),
    "zoom-chat-cloud": build_formatter("00:{n}:00\t{s}:\t{t}"),
    "timed": build_formatter("[00:{n}] {s}: {t}"),
    "timed-after": build_formatter("{s} (9:{n}): {t}"),
    "recorder": build_formatter("{s}  0:{n}\n{t}\n"),
    "teams": lambda chat: "WEBVTT\n\n" + build_formatter("f3a/{n}-0\n" + CUE + "<v {s}>{t}</v>\n")(chat),
    "zoom": lambda chat: "WEBVTT\n\n" + build_formatter("{n}\n" + CUE + "{s}: {t}\n")(chat),
    "srt": build_formatter("{n}\n" + CUE.replace(".", ",") + "{s}: {t}\n"),
    "csv": write_table,
    "csv-semicolons": lambda chat: "Weekly call\n\n" + write_table(chat, ("start", " Name", "message"), delimiter=";"),
    "tsv": lambda chat: write_table(chat, delimiter="\t"),
    "turns": lambda chat: json.dumps([{"speaker": s, "text": t} for s, t in chat], indent=1),
    "json-lines": lambda chat: "".join(json.dumps({"speaker": s, "text": t}) + "\n" for s, t in chat),
    "roles": lambda chat: json.dumps([{"role": "user", "name": s, "content": [{"text": t}]} for s, t in chat]),
    "telegram": lambda chat: json.dumps({"messages": [{"from": s, "text": [t[:2], {"text": t[2:]}]} for s, t in chat]}),
    "slack": lambda chat: json.dumps(build_slack_messages(chat)),
}
# Corruption can invalidate the syntax of these, or split the direct messages of the last into several conversations.
STRICT_FORMATS = {
    *("srt", "csv", "csv-semicolons", "tsv", "turns", "json-lines", "roles", "telegram", "slack"),
    "zoom-chat-dated",
}
SPEAKERS = st.sampled_from(["Ana", "Dr. Li", "李明", "Żaneta", "user_88", "SPEAKER_00", "Jean-Luc O'Neil", "+44 7700"])
WORDS = st.sampled_from(["so", "10:30", "a,b", '"hi"', "</s>", "<script>", "é;", "&", "-", "x:", "😀", "[1]", "-->"])
# Each turn starts with another word, so that none is a loop or a rolling caption.
FIRST_WORDS = ["Well", "Yes", "Maybe", "Sure", "Also", "Then", "Now", "Fine"]
CHATS = st.lists(st.tuples(SPEAKERS, st.lists(WORDS, max_size=12)), min_size=2, max_size=len(FIRST_WORDS)).map(
    lambda turns: [(speaker, " ".join([FIRST_WORDS[index], *words])) for index, (speaker, words) in enumerate(turns)]
)


def get_pairs(conversation):
    return [(turn.speaker, turn.text) for turn in conversation]


@pytest.mark.parametrize("format_name", WRITERS)
def test_read_conversation_supports_format_in_all_encodings(format_name, tmp_path):
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
        (tmp_path / "chat").write_text(WRITERS[format_name](CHAT), encoding, newline=newline)
        assert get_pairs(read_conversation(tmp_path / "chat")) == CHAT, encoding


@settings(max_examples=30)
@given(CHATS)
def test_parse_conversation_round_trips_all_formats(chat):
    for format_name, write_chat in WRITERS.items():
        assert get_pairs(parse_conversation(write_chat(chat))) == chat, format_name


@settings(max_examples=40)
@given(st.integers(0, 400), st.integers(0, 30), st.text('\n ":,[{-<1a', max_size=4))
def test_parse_conversation_tolerates_corruption(offset, deleted_count, noise):
    rejected_formats = set()
    for format_name, write_chat in WRITERS.items():
        text = write_chat(CHAT)
        try:
            conversation = parse_conversation(text[:offset] + noise + text[offset + deleted_count :])
        except InputError:
            rejected_formats.add(format_name)
        else:
            assert all(isinstance(field, str) and "\n" not in field for turn in conversation for field in turn)
    assert rejected_formats <= STRICT_FORMATS


def test_parse_conversation_returns_parsed_input_unchanged():
    conversation = parse_conversation([Turn(" Ana ", "Hi\nthere")])
    assert (type(conversation), conversation) == (Conversation, (Turn("Ana", "Hi there"),))
    assert parse_conversation(conversation) is conversation


def test_parse_conversation_can_skip_format_detection():
    text = "speaker,text\nAna,Hi"
    assert get_pairs(parse_conversation(text)) == [("Ana", "Hi")]
    assert get_pairs(parse_conversation(text, options=ReadOptions("speaker-lines"))) == [
        ("", "speaker,text"),
        ("", "Ana,Hi"),
    ]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "not NoneType"),
        (b"Ana: hi", "not bytes"),
        ([{"speaker": "Ana"}], "Turn 1"),
        ({"rows": []}, "`messages` list"),
        ("Ana:\nBen:", "empty"),
        ("3/4/25, 9:05 - Ana: <Media omitted>", r"empty: as label-before, it has only attachment \(1\)"),
        ("Ana: great \ud83d", "surrogate U.D83D at index 11"),
        ("a" * (MAX_CONVERSATION_CHARACTERS + 1), "limit of 5,000,000"),
        ([Turn("Ana", "a" * MAX_CONVERSATION_CHARACTERS)], "limit of 5,000,000"),
    ],
    ids=["none", "bytes", "no-text", "no-messages", "empty", "only-omissions", "surrogate", "long-text", "long-turns"],
)
def test_parse_conversation_rejects_invalid_input(value, message):
    with pytest.raises(InputError, match=message):
        parse_conversation(value)


def test_read_conversation_suggests_cluster_for_document_directory(tmp_path):
    (tmp_path / "article.txt").write_text("It rained.")
    with pytest.raises(InputError, match="not a Slack or WhatsApp export") as error:
        read_conversation(tmp_path)
    assert error.value.parameter == "cluster"


def test_read_conversation_rejects_json_list_of_strings(tmp_path):
    (tmp_path / "texts.json").write_text('["It rained."]')
    with pytest.raises(InputError, match="not a JSON list of turns"):
        read_conversation(tmp_path / "texts.json")
