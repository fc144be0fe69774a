import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.nlp.minutes_format import (
    format_answer,
    format_minutes,
    format_revision,
    parse_answer,
    parse_minutes,
    parse_revision,
    parse_verdict,
)
from modeling_tgdga.schema.minutes import ActionItem, Minutes, Revision, Statement

TEXTS = st.text("abc ,.:12", min_size=1).map(str.strip).filter(bool)
INDICES = st.sets(st.integers(0, 119), max_size=3).map(sorted).map(tuple)
STATEMENTS = st.builds(Statement, TEXTS, INDICES)
ACTION_ITEMS = st.builds(ActionItem, st.none() | TEXTS, TEXTS, st.none() | TEXTS, INDICES)


def build_tuples(elements):
    return st.lists(elements, max_size=3, unique=True).map(tuple)


@given(st.builds(Minutes, TEXTS, build_tuples(STATEMENTS), build_tuples(STATEMENTS), build_tuples(ACTION_ITEMS)))
def test_parse_minutes_inverts_format_minutes(minutes):
    assert parse_minutes(format_minutes(minutes), 120) == minutes


@given(st.none() | STATEMENTS)
def test_parse_answer_inverts_format_answer(answer):
    assert parse_answer(format_answer(answer), 120) == answer


@given(STATEMENTS | ACTION_ITEMS, st.none() | STATEMENTS | ACTION_ITEMS)
def test_parse_revision_inverts_format_revision(earlier, current):
    for revision in (Revision(earlier, current), Revision(earlier, earlier)):
        assert parse_revision(format_revision(revision), earlier, 120) == revision


def test_format_minutes_escapes_delimiters():
    minutes = Minutes("Logs", (Statement("Ana typed [action 1] Ben | pay.", (0,)),))
    parsed = parse_minutes(format_minutes(minutes), 1)
    assert parsed == Minutes("Logs", (Statement("Ana typed (action 1) Ben / pay.", (0,)),))


def test_parse_minutes_drops_repeats_empty_lines_and_invalid_turn_numbers():
    text = "[decision 0 2 9] Ship it. [decision 2] Ship it. [action 1] Ana | | - [action 1] Pay [summary 1] [topic"
    expected = Minutes(decisions=(Statement("Ship it.", (1,)),), action_items=(ActionItem(None, "Pay", None, (0,)),))
    assert parse_minutes(text, 3) == expected


def test_parse_minutes_scores_each_line_without_its_turn_numbers():
    tokens = ["[", "action", "2", "]", "Ben |", "Pay", "[", "summary", "1]", "Done.", "</s>"]
    scores = [-9, -0.5, -9, -9, -1, -3, -9, -0.25, -9, -4, 0]
    minutes = parse_minutes("[action 2] Ben | Pay [summary 1] Done.", 2, list(zip(tokens, scores, strict=True)))
    assert [line.confidence.generation for line in minutes.lines] == [(-0.5, -2, -3), (-0.25, -2, -4)]


@pytest.mark.parametrize(("text", "expected"), [("Yes", math.log(4)), ("no", -math.log(4)), ("[unanswered]", None)])
def test_parse_verdict_returns_log_odds(text, expected):
    assert parse_verdict(text, [(text, math.log(0.8)), ("</s>", -1)]) == pytest.approx(expected)
