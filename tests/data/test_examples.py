import json

import pytest

from modeling_tgdga.data.columns import Row
from modeling_tgdga.data.examples import read_examples
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.errors import InputError


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"summary": ["A.", "B."]}\n' + "{}\n" * 22 + '{"summary": "C."}')
    return DataSet(tmp_path / "rows.jsonl")


def test_read_examples_skips_and_reports_invalid_rows(dataset, caplog):
    assert read_examples(dataset, Row.get_summaries) == ["A.", "B.", "C."]
    assert len(caplog.messages) == 21
    assert "line 2 is left out" in caplog.messages[0]
    assert caplog.messages[-1].endswith("line 22, line 23.")


def test_read_examples_can_stop_after_first_valid_row(dataset):
    assert read_examples(dataset, Row.get_summaries, first_only=True) == ["A.", "B."]


def test_read_examples_raises_first_error_if_no_row_is_valid(dataset):
    with pytest.raises(InputError, match="Line 1: The row has no 'dialogue'") as error:
        read_examples(dataset, Row.parse_conversation)
    assert error.value.parameter == "input_column"


def test_read_examples_propagates_other_errors(dataset):
    with pytest.raises(ValueError, match="invalid literal"):
        read_examples(dataset, lambda row: [int(row.location)])


def test_read_examples_counts_private_messages_in_one_warning(tmp_path, caplog):
    chat = "10:00:01 From Ana to Everyone: Lunch?\n10:00:09 From Ben to Ana(Direct Message): Not with Cy."
    (tmp_path / "chats.jsonl").write_text(f"{json.dumps({'dialogue': chat})}\n" * 3)
    read_examples(DataSet(tmp_path / "chats.jsonl"), Row.parse_conversation)
    assert [message.partition(" (")[0] for message in caplog.messages] == ["Left out 3 private messages"]
