import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.nlp.speakers import (
    choose_aliases,
    find_nonstandard_labels,
    normalize_label_case,
    rename_speakers,
    replace_labels,
)
from modeling_tgdga.schema.conversation import Turn

LABELS = st.sampled_from(["Ana", "Dr. Li", "李明", "Żaneta", "user_88", "SPEAKER_00", "#Person1#", "Person2", "7"])
TEXTS = st.lists(st.text("abé1:.?/", min_size=1, max_size=9), min_size=1, max_size=12).map(" ".join)


@given(st.lists(st.tuples(LABELS, TEXTS), min_size=1, max_size=8))
def test_rename_speakers_is_reversible(pairs):
    turns = [*(Turn(*pair) for pair in pairs), Turn("Ana", f"ask {pairs[0][0]}, or Person1")]
    aliases = choose_aliases(find_nonstandard_labels(turns), turns)
    labels = {alias: label for label, alias in aliases.items()}
    assert [replace_labels(str(turn), labels) for turn in rename_speakers(turns, aliases)] == list(map(str, turns))


def test_rename_speakers_keeps_standard_labels_and_numbers():
    turns = [Turn("Will", "Will you bring 2, user_7?"), Turn("user_7", "yes"), Turn("2", "me too")]
    renamed_turns = rename_speakers(turns, choose_aliases(find_nonstandard_labels(turns), turns))
    assert list(map(str, renamed_turns)) == ["Will: Will you bring 2, Person1?", "Person1: yes", "Person2: me too"]


def test_find_nonstandard_labels_skips_phrases_and_partly_mentioned_names():
    turns = [
        Turn("Zoë Park", "hi"),
        Turn("Zoë Kim", "hi Zoë Kim"),
        Turn("Meeting at 5", "cake"),
        Turn("Éric Roy", "hi"),
    ]
    assert find_nonstandard_labels(turns) == ["Zoë Park", "Zoë Kim", "Éric Roy"]
    assert find_nonstandard_labels([*turns, Turn("Ben", "thanks, Éric")]) == ["Zoë Park", "Zoë Kim"]


def test_normalize_label_case_skips_acronyms_and_collisions():
    turns = [Turn(label, "hi") for label in ("bob", "ANNA", "PM", "eve", "Eve")]
    assert normalize_label_case(turns) == {"bob": "Bob", "ANNA": "Anna"}


@pytest.mark.parametrize(
    ("text", "replacements", "expected"),
    [
        ("Ana asks Ben", {"Ana": "Ben", "Ben": "Ana"}, "Ben asks Ana"),
        ("Ana Li, Ana Lim and Anabel", {"Ana": "X", "Ana Li": "Y"}, "Y, X Lim and Anabel"),
        ("^a] and -b", {"^a]": r"\1", "-b": "Z"}, r"\1 and Z"),
        ("Ana", {}, "Ana"),
    ],
)
def test_replace_labels_matches_longest_complete_label(text, replacements, expected):
    assert replace_labels(text, replacements) == expected
