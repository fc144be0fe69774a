import csv
import json

import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modeling_tgdga.data import records
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.errors import InputError

VALID_ROW = b'{"dialogue": "Ana: Hi"}'
INVALID_ROWS = {
    "syntax": b'{"dialogue": nope}',
    "not-object": b"[1]",
    "deep-nesting": b'{"messages": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    "deep-id": b'{"dialogue": "Ana: Hi", "id": ' + b"[" * 500 + b"]" * 500 + b"}",
    "long-integer": b'{"id": ' + b"1" * 5000 + b"}",
    "encoding": b'{"dialogue": "Ana: Caf\xe9?"}',
    "surrogate": b'{"dialogue": "Ana: \\ud83d"}',
    "slack-timestamp": b'{"messages": [{"type": "message", "ts": null, "text": "Hi"}]}',
    "number-input": b'{"dialogue": 3}',
    "mapping-documents": b'{"documents": {"a": 1}}',
}
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "Ana: Hi", "1.0", "service"]),
    lambda values: (
        st.lists(values, max_size=3)
        | st.dictionaries(st.sampled_from(["speaker", "role", "text", "name", "messages"]), values, max_size=3)
    ),
    max_leaves=6,
)
MESSAGE_KEYS = ["user", "user_profile", "username", "subtype", "thread_ts", "speaker", "role", "date_unixtime", "text"]


def parse_rows(path):
    """Return the text of each row's input, or `None` for a row that raises `InputError`."""
    texts = []
    for row in DataSet(path):
        try:
            texts.append(str(row.parse_input()))
        except InputError:
            texts.append(None)
    return texts


@pytest.mark.parametrize("name", INVALID_ROWS)
def test_invalid_json_row_affects_no_other_row(tmp_path, name):
    rows = [VALID_ROW, INVALID_ROWS[name], VALID_ROW]
    (tmp_path / "rows.jsonl").write_bytes(b"\n".join(rows))
    (tmp_path / "rows.json").write_bytes(b"[" + b",".join(rows) + b"]")
    assert parse_rows(tmp_path / "rows.jsonl") == parse_rows(tmp_path / "rows.json") == ["Ana: Hi", None, "Ana: Hi"]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(MESSAGE_KEYS), JSON_VALUES, max_size=3), JSON_VALUES)
def test_wrong_field_types_raise_only_input_error(tmp_path, fields, value):
    rows = [
        {"messages": [{"type": "message", "ts": "1", "text": "Hi", **fields}]},
        {"messages": [{"from": "Ana", "text": "Hi", **fields}]},
        {"text": value},
        {"documents": "Hi", "query": value},
        {"documents": "Hi", "triples": value},
        {"dialogue": "Ana: Hi"},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert parse_rows(tmp_path / "rows.jsonl")[5:] == ["Ana: Hi"]


@pytest.mark.parametrize(
    "line",
    [
        b"2,Ana: yes, ok",
        b"2,",
        b"2",
        b'2,"Ana: "Hi" there"',
        b'2,"Ana: Hi\nBen: so, yes',
        b"2,['a'" + b" 'a'" * 500_000 + b"]",
    ],
    ids=["excess-cells", "empty-cell", "missing-cell", "quoting", "unclosed-quote", "long-literal"],
)
def test_invalid_csv_row_affects_no_other_row(tmp_path, line):
    (tmp_path / "rows.csv").write_bytes(b"id,dialogue\n1,Ana: Hi\n" + line + b"\nid,dialogue\n\n3,Ana: Hi\n")
    assert parse_rows(tmp_path / "rows.csv") == ["Ana: Hi", None, "Ana: Hi"]


def test_invalid_parquet_row_affects_no_other_row(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_SERIALIZED_CHARACTERS", 1000)
    dialogues = pyarrow.array([b"Ana: Hi", b"Ana: Caf\xe9", b"Ana: Hi", b"a" * 10_000]).view(pyarrow.string())
    table = pyarrow.table({"dialogue": dialogues})
    pyarrow.parquet.write_table(table, tmp_path / "rows.parquet", row_group_size=3, write_statistics=False)
    assert parse_rows(tmp_path / "rows.parquet") == ["Ana: Hi", None, "Ana: Hi", None]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab,;\t"\n é', min_size=1).map("x{}".format), min_size=1), st.sampled_from(",;\t"))
def test_csv_round_trips_any_text(tmp_path, texts, delimiter):
    texts = [text.replace("\t", " ") if delimiter == "\t" and "\n" in text else text for text in texts]
    with (tmp_path / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "summary"), *zip(texts, texts, strict=True)])
    assert [row.get_value("summary") for row in DataSet(tmp_path / "rows.csv")] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.csv", "summary,summary\n", "two columns"),
        ("rows.parquet", "PAR1", "not valid Parquet"),
        ("rows.json", '[{"summary": ', "not valid JSON"),
        ("rows.jsonl.gz", "{}", "not a valid gzip file"),
    ],
)
def test_unreadable_file_raises_error_with_path(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(DataSet(tmp_path / name))


def test_tsv_quote_is_text(tmp_path):
    (tmp_path / "rows.tsv").write_text('id\tdocument\na\t"Never again.\nb\tIt was 6"\nc\t"Two\nlines."\n')
    assert [row.get_value("document") for row in DataSet(tmp_path / "rows.tsv")] == [
        '"Never again.',
        'It was 6"',
        "Two\nlines.",
    ]
