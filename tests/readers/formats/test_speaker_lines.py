import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.readers.formats.text_transcripts import parse_text_transcript
from modeling_tgdga.schema.conversation import Turn

LABELS = st.sampled_from(["Ana", "Dr. Li", "李明", "Żaneta", "user_88", "SPEAKER_00", "#Person1#", "Person2", "7"])
WORDS = st.lists(st.text("abé1:.?/", min_size=1, max_size=9), min_size=1, max_size=12).map(" ".join)
TURNS = st.lists(st.builds(Turn, LABELS, WORDS, st.just(""), st.just("")), min_size=1, max_size=8)


@pytest.mark.parametrize(
    ("text", "expected_pairs"),
    [
        ("Ana:hi\nBen : yes\n李明：好", [("Ana", "hi"), ("Ben", "yes"), ("李明", "好")]),
        ("Dr. Li: meet\nat 10:30 sharp", [("Dr. Li", "meet at 10:30 sharp")]),
        ("Ana: see\nhttps://example.org/a", [("Ana", "see https://example.org/a")]),
        ("Ana: bye\nsee you :)", [("Ana", "bye see you :)")]),
        ("Ana:\nhello\nBen: 10:30", [("Ana", "hello"), ("Ben", "10:30")]),
        ("first line\nsecond line\nAna: hi", [("", "first line"), ("", "second line"), ("Ana", "hi")]),
        ("**Ana:** hi\n**Ben**: yes\n\x1b[32mCleo\x1b[0m: no", [("Ana", "hi"), ("Ben", "yes"), ("Cleo", "no")]),
        ("Zoe\u0308:\u00a0hi\tthere", [("Zoë", "hi there")]),
        ("Ana: meet\nNote: bring ID\n- milk: 2\nBen: ok", [("Ana", "meet Note: bring ID - milk: 2"), ("Ben", "ok")]),
    ],
)
def test_speaker_lines_become_turns(parse_pairs, text, expected_pairs):
    assert parse_pairs(text) == expected_pairs


def test_speaker_line_accepts_long_title():
    label = "Dr. Ines Varga (Head of Roads, Bridges and Ferries)"
    turns = parse_conversation(
        f"Chair: Go ahead.\n{label}: It is closed.\nSo we told them all (as agreed last week): wait."
    )
    assert [turn.speaker for turn in turns] == ["Chair", label]


@given(TURNS, st.sampled_from(["\n", "\r\n", "\r", " \n\n"]))
def test_speaker_lines_round_trip(turns, newline):
    assert list(parse_conversation(newline.join(map(str, turns)))) == turns


@given(st.text("ab1 :：/\n.?"))
def test_speaker_lines_lose_only_colons_and_whitespace(text):
    def remove_separators(value):
        return [character for character in value if character not in " \n:："]

    assert remove_separators("".join(map(str, parse_text_transcript(text).turns))) == remove_separators(text)
