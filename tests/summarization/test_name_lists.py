import time

import pytest

from modeling_tgdga.summarization.name_lists import abbreviate_name_list, is_name_list, normalize_speaker_mentions

SPEAKERS = ["Ana", "Ben", "Eve", "Team Manager"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana, Ben, Ana and Ben met Ben, Ana and Ben's sister.", "Ana and Ben met Ben, Ana and Ben's sister."),
        ("Ana, Ben, Eve and Team Manager will go.", "The group will go."),
        ("Ana, Ben and Eve discuss it. Ana, Ben and Eve will pay.", "The group discuss it. Ana, Ben and Eve will pay."),
        ("Team Manager thanks Ana and Team Manager.", "The Team Manager thanks Ana and the Team Manager."),
        ("Anabel asks the Team Manager.", "Anabel asks the Team Manager."),
    ],
)
def test_normalize_speaker_mentions_rewrites_lists_and_roles(text, expected):
    assert normalize_speaker_mentions(text, SPEAKERS) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana, Ben, Eve and.", True),
        ("Priya Shah, Dr. Li, Jean-Luc O'Neil and", True),
        ("user_1, user_2 and 李明…", True),
        ("Ana and others.", True),
        ("The Team Manager, the Chair, Ana and Ben are…", True),
        ("Ana, Ben and Eve will go.", False),
        ("Ana, Ben, Cleo, Dan, Eve and Finn agree.", False),
        ("Happy Birthday", False),
        ("", False),
    ],
)
def test_is_name_list_requires_missing_predicate(text, expected):
    assert is_name_list(text, [*SPEAKERS, "user_1", "user_2"]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana, Ben, Cleo, Dan and Eve booked it.", "Ana and others booked it."),
        ("Ana, Ben, Cleo, Dan, or Eve will pay.", "Ana or others will pay."),
        ("Today, Ana, Ben, Cleo, Dan and Eve booked it.", "Today, Ana and others booked it."),
        ("Late last night, Cy, Di, Ed, Flo, Gus and Hal won.", "Late last night, Cy, Di and others won."),
        ("According to Ana, Ben and Eve will book the room.", "According to Ana, Ben and Eve will book the room."),
        ("Ana, Ben, Cleo, Dan and Eve's teacher left.", "Ana, Ben, Cleo, Dan and Eve's teacher left."),
        ("Ana and Ben booked a table for Friday at six.", "Ana and Ben booked a table for Friday at six."),
    ],
)
def test_abbreviate_name_list_shortens_only_dominant_lists(text, expected):
    assert abbreviate_name_list(text, 8, SPEAKERS) == expected


@pytest.mark.parametrize("unit", ["Ana, ", "Ana and Ben, ", "Team Manager ", "A-", "A. "])
@pytest.mark.slow
def test_patterns_take_linear_time(unit):
    text = unit * 10_000 + "x"
    start_time = time.process_time()
    normalize_speaker_mentions(text, ["Ana", "Ana, Ana", "Ben", "Team Manager"])
    is_name_list(text, SPEAKERS)
    abbreviate_name_list(text, 10, SPEAKERS)
    assert time.process_time() - start_time < 3
