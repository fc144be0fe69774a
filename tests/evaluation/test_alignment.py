import json

import pytest

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.errors import InputError
from modeling_tgdga.evaluation.alignment import align_rows


@pytest.fixture
def write_dataset(tmp_path):
    """Write one row per letter of `texts`, with that letter as its prediction and its reference."""

    def write_rows(name, texts, ids=None):
        rows = [
            {"id": row_id, "summary_text": None if text == "-" else text, "summary": text}
            for row_id, text in zip(ids or [None] * len(texts), texts, strict=True)
        ]
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return DataSet(path)

    return write_rows


def test_align_rows_matches_ids_of_any_type(write_dataset):
    aligned_rows = align_rows([write_dataset("output", "ba", ["2", "1"])], write_dataset("gold", "ab", [1, 2]))
    assert aligned_rows == ([["a", "b"]], [["a"], ["b"]])


@pytest.mark.parametrize(
    ("prediction_ids", "reference_ids", "excluded_id"),
    [("xyz", "xyz", "y"), ("xyz", None, "y"), (None, "xyz", "y"), (None, None, "2"), ([None, "y", None], None, "y")],
)
def test_align_rows_excludes_row_with_or_without_ids(write_dataset, prediction_ids, reference_ids, excluded_id):
    predictions = write_dataset("output", "a-c", prediction_ids)
    references = write_dataset("gold", "abc", reference_ids)
    assert align_rows([predictions], references, excluded_ids={excluded_id}) == ([["a", "c"]], [["a"], ["c"]])


def test_align_rows_allows_excluded_row_to_be_missing(write_dataset):
    aligned_rows = align_rows([write_dataset("output", "b", "y")], write_dataset("gold", "ab", "xy"), None, {"x"})
    assert aligned_rows == ([["b"]], [["b"]])


def test_align_rows_matches_systems_by_id_without_reference_ids(write_dataset):
    systems = [write_dataset("output", "ab", "xy"), write_dataset("baseline", "ba", "yx")]
    assert align_rows(systems, write_dataset("gold", "ab"))[0] == [["a", "b"], ["a", "b"]]


def test_align_rows_reports_unknown_excluded_id(write_dataset, caplog):
    dataset = write_dataset("output", "ab", "xy")
    assert align_rows([dataset], dataset, excluded_ids={"q"})[0] == [["a", "b"]]
    assert "1 of the excluded ids match no row, such as 'q'" in caplog.text


@pytest.mark.parametrize(
    ("texts", "ids", "message"),
    [
        ("a", "x", r"output.jsonl lacks 1 of the ids in .*gold.jsonl, such as 'y'"),
        ("abc", "xyz", r"gold.jsonl lacks 1 of the ids in .*output.jsonl, such as 'z'"),
        ("aab", "xxy", "repeats the id 'x'"),
        ("a", None, r"output.jsonl has 1 rows and .*gold.jsonl has 2"),
        ("ba", ["y", None], r"has the id 'y' where .*gold.jsonl has 'x'"),
        ("a-", "xy", r"output.jsonl, line 2: .* is empty"),
    ],
)
def test_align_rows_rejects_mismatched_rows(write_dataset, texts, ids, message):
    with pytest.raises(InputError, match=message):
        align_rows([write_dataset("output", texts, ids)], write_dataset("gold", "ab", "xy"))


def test_align_rows_rejects_empty_selection(write_dataset):
    dataset = write_dataset("output", "a", "x")
    with pytest.raises(InputError, match="no rows to score"):
        align_rows([dataset], dataset, excluded_ids={"x"})
