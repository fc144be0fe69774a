import csv

import pytest

from modeling_tgdga.reporting.csv import render_csv
from modeling_tgdga.reporting.layout import build_layout
from support.scripted_minutes import build_minutes_result, build_sentence

CLUSTER_SENTENCE = {"text": "A.", "sources": [{"document": 2}, {"document": 2}, {"triple": "B."}], "unsupported": []}


@pytest.mark.parametrize(
    ("result", "expected_rows"),
    [
        (
            build_minutes_result(),
            [
                "decision,Buy one.,,,turn 2",
                "action_item,Order it,Ana,by Friday,turn 3",
                "action_item,Get toner,,,turn 3",
            ],
        ),
        ({**build_minutes_result(), "decisions": [], "action_items": []}, []),
        ({"summary_text": "A.", "sentences": [build_sentence("A.")], "answered": True}, ["answer,A.,,,turn 1"]),
        ({"summary_text": "A.", "sentences": [CLUSTER_SENTENCE]}, ['summary,A.,,,"document 2, B."']),
        ({"summary_text": "A.\nB."}, ["summary,A. B.,,,"]),
    ],
    ids=["minutes", "no-outcomes", "answer", "cluster", "plain-checkpoint"],
)
def test_render_csv_writes_rows(result, expected_rows):
    assert render_csv(build_layout(result)).splitlines() == ["type,text,owner,due,sources", *expected_rows]


@pytest.mark.parametrize("text", ["=1+1", "\t@SUM(A1)", '+A1,"x"', "-A1"])
def test_render_csv_escapes_formulas(text):
    rows = list(csv.reader(render_csv(build_layout(build_minutes_result(text))).splitlines()))
    assert rows[2][1:4] == 3 * [f"'{text.strip()}"]
