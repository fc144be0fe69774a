import pytest

from modeling_tgdga.data.columns import Row
from modeling_tgdga.data.minutes import parse_minutes_labels
from modeling_tgdga.errors import InputError
from modeling_tgdga.schema.minutes import ActionItem, Claim, Minutes, Question, Revision, Statement

DIALOGUE = "Ana: The kiln is cracked.\nBen: I will order firebricks on Monday."
MINUTES = {"topic": "Kiln", "summary": [{"text": "The kiln is cracked.", "turns": [0]}]}


def parse_labels(**columns):
    row = Row({"dialogue": DIALOGUE, **columns})
    return parse_minutes_labels(row, row.parse_conversation())


def test_parse_minutes_labels_cites_lines_without_turns():
    item = {"owner": "Ben", "task": "Order firebricks", "due": ""}
    minutes, questions, revisions, claims = parse_labels(
        minutes=MINUTES | {"action_items": [item]},
        questions=[{"query": "Which brand?", "answer": None}],
        revisions=[{"earlier": item, "current": None}],
        claims=[{"text": "Ben will order.", "error": None}, {"text": "Ana will order.", "error": "person"}],
    )
    expected_item = ActionItem("Ben", "Order firebricks", None, (1,))
    assert minutes == Minutes("Kiln", (Statement("The kiln is cracked.", (0,)),), (), (expected_item,))
    assert questions == (Question("Which brand?", None),)
    assert revisions == (Revision(expected_item, None),)
    assert claims == (Claim("Ben will order.", True), Claim("Ana will order.", False))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"summary": "The kiln is cracked."}, "no 'minutes' column"),
        ({"minutes": MINUTES | {"actions": []}}, "minutes.actions"),
        ({"minutes": MINUTES | {"decisions": [{"text": "Repair it.", "turns": [2]}]}}, "turns 0 to 1"),
        ({"minutes": MINUTES | {"action_items": [{"owner": "Ben"}]}}, "action_items.0.task"),
    ],
)
def test_parse_minutes_labels_rejects_invalid_row(columns, message):
    with pytest.raises(InputError, match=message):
        parse_labels(**columns)
