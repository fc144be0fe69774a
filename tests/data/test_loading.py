import csv
import gzip
import json
from pathlib import Path

import pyarrow.parquet
import pytest
from datasets import Dataset, DatasetDict

from modeling_tgdga.data.loading import DataSet, resolve_recipe_data_path
from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.readers.formats.transcript import ReadOptions
from support.fake_hub import serve_fake_hub

CHAT = "Ana: Lunch at one?\nBen: Yes."
TEXTS = ["OSLO: It rained, all day.", 'The "Ark" sailed.']


def format_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write_csv(path, rows, encoding="utf-8", delimiter=",", title=""):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(title)
        csv_output = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        csv_output.writeheader()
        csv_output.writerows(rows)


WRITERS = {
    "rows.jsonl": lambda path, rows: path.write_text(format_json_lines(rows), "utf-16"),
    "rows.jsonl.gz": lambda path, rows: path.write_bytes(gzip.compress(format_json_lines(rows).encode())),
    "rows.json": lambda path, rows: path.write_text(json.dumps(rows, indent=1)),
    "lines.json": lambda path, rows: path.write_text(format_json_lines(rows)),
    "array.jsonl": lambda path, rows: path.write_text(json.dumps(rows, indent=1)),
    "fenced.json": lambda path, rows: path.write_text(f"```json\n{json.dumps(rows)}\n```\n"),
    "comment.jsonl": lambda path, rows: path.write_text("// June\n" + format_json_lines(rows)),
    "rows.csv": write_csv,
    "excel.CSV": lambda path, rows: write_csv(path, rows, "utf-8-sig", ";", "sep=;\r\n"),
    "rows.tsv": lambda path, rows: write_csv(path, rows, "utf-16", "\t", "Chats, week 3\t\r\n\r\n"),
    "rows.parquet": lambda path, rows: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path),
    "saved": lambda path, rows: DatasetDict(train=Dataset.from_list(rows)).save_to_disk(path),
}


@pytest.fixture
def load_dataset_calls(tmp_path, monkeypatch):
    """Replace `datasets.load_dataset` with a recorder, in an empty working directory."""
    calls = []

    def load_dataset(location, subset, split):
        calls.append((location, subset, split))
        return [{"dialogue": CHAT}]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.load_dataset", load_dataset)
    return calls


@pytest.mark.parametrize("name", WRITERS)
def test_dataset_formats_give_identical_rows(tmp_path, name):
    rows = [
        {"ID": "a", "Dialogue": CHAT, "Documents": None, "Summary": "Zoë; ok"},
        {"ID": "b", "Dialogue": None, "Documents": TEXTS, "Summary": "NA"},
    ]
    WRITERS[name](tmp_path / name, rows)
    assert [(row.id, row.parse_input(), row.get_summaries()) for row in DataSet(tmp_path / name)] == [
        ("a", parse_conversation(CHAT), ["Zoë; ok"]),
        ("b", parse_cluster(TEXTS), ["NA"]),
    ]


def test_row_location_counts_json_lines_and_csv_rows(tmp_path):
    (tmp_path / "rows.jsonl").write_text("{}\n\n{}\n")
    (tmp_path / "rows.csv").write_text('Title\ndialogue\n"a\nb"\n\nc\n')
    assert [row.location for row in DataSet(tmp_path / "rows.jsonl")] == ["line 1", "line 3"]
    assert [row.location for row in DataSet(tmp_path / "rows.csv")] == ["row 1", "row 2"]


@pytest.mark.parametrize(
    ("name", "content", "expected_result"),
    [
        ("a.jsonl", b'{"dialogue": "Hi"}', True),
        ("a.jsonl", b'{"speaker": "Ana", "text": "Hi"}', False),
        ("a.jsonl", b"nope", True),
        ("a.json", b'[{"dialogue": "Hi"}]', True),
        ("a.json", b'[3, {"dialogue": "Hi"}]', True),
        ("a.json", b'[{"speaker": "Ana", "text": "Hi"}]', False),
        ("a.json", b'{"messages": ' + b"[" * 100_000, False),
        ("a.csv", b"id,dialogue\n1,Caf\xe9, too\n", True),
        ("a.csv", b"speaker,text\nAna,Hi\n", False),
        ("a.txt", b'{"dialogue": "Hi"}', False),
    ],
    ids=range(10),
)
def test_has_rows_distinguishes_dataset_from_conversation(tmp_path, name, content, expected_result):
    (tmp_path / name).write_bytes(content)
    assert DataSet(tmp_path / name).has_rows() is expected_result


@pytest.mark.parametrize("path", ["cases/jane-doe", "jane-doe", "cases/today.jsonl", "hf://cases/jane-doe"])
def test_missing_path_is_not_sent_to_hub(load_dataset_calls, path):
    for read in (list, DataSet.has_rows):
        with pytest.raises(InputError, match=r"No such file.*hf://datasets/ORG/NAME"):
            read(DataSet(Path(path)))
    assert load_dataset_calls == []


@pytest.mark.parametrize("command", ["summarize", "evaluate", "train"])
def test_command_does_not_send_missing_path_to_hub(load_dataset_calls, run_cli_expecting_error, command):
    assert "hf://datasets/ORG/NAME" in run_cli_expecting_error(command, "cases/jane-doe")
    assert load_dataset_calls == []


def test_dataset_uri_loads_from_hub_despite_local_directory(load_dataset_calls):
    Path("org/name").mkdir(parents=True)
    dataset = DataSet(Path("hf://datasets/org/name"), subset="small", split="test")
    assert (str(dataset), dataset.hub_id, dataset.has_rows()) == ("hf://datasets/org/name", "org/name", True)
    assert [row.get_value("dialogue") for row in dataset] == [CHAT]
    assert load_dataset_calls == [("hf://datasets/org/name", "small", "test")]


def test_directory_is_loaded_by_absolute_path(load_dataset_calls, tmp_path):
    Path("json").mkdir()
    list(DataSet(Path("json")))
    assert load_dataset_calls == [(str(tmp_path.resolve() / "json"), None, "train")]


def test_resolve_recipe_data_path_accepts_bare_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/local/rows").mkdir(parents=True)
    assert resolve_recipe_data_path("local/rows", Path("data")) == Path("data/local/rows")
    for path in ("org/name", "hf://datasets/org/name"):
        assert DataSet(resolve_recipe_data_path(path, Path("data"))).hub_id == "org/name"
    for path in ("local/mistyped", "data/mistyped", "org/rows.jsonl", "rows"):
        with pytest.raises(InputError, match="hf://datasets/ORG/NAME"):
            resolve_recipe_data_path(path, Path("data"))


def test_has_rows_stops_at_oversized_row(tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_tgdga.readers.files.MAX_SERIALIZED_CHARACTERS", 100)
    monkeypatch.setattr("modeling_tgdga.readers.files.CHUNK_SIZE", 64)
    path = tmp_path / "rows.jsonl.gz"
    path.write_bytes(gzip.compress(b"a" * 2**20)[:-9])  # reading to the truncated end raises
    assert DataSet(path).has_rows()


def test_hub_dataset_times_out_on_silent_server(tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_tgdga.utils.hub_timeouts._MAX_API_TIMEOUT", 0.05)
    monkeypatch.setattr("modeling_tgdga.utils.hub_timeouts._MAX_FILE_TIMEOUT", 0.05)
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)  # the delay between retries
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", False)
    with serve_fake_hub(tmp_path / "cache") as hub:
        monkeypatch.setattr("datasets.config.HF_ENDPOINT", hub.url)
        hub.set_failure("/", None)
        with pytest.raises(InputError, match="hf://datasets/org/rows cannot be"):
            list(DataSet(Path("hf://datasets/org/rows")))
        assert hub.request_paths


@pytest.mark.parametrize("title", ["Summary,June", "Dialogue", "Text,first draft", "# Source: chat"])
def test_csv_title_with_column_name_is_not_header(tmp_path, title):
    write_csv(tmp_path / "rows.csv", [{"id": "a", "transcript": CHAT}], title=title + "\n")
    dataset = DataSet(tmp_path / "rows.csv")
    assert dataset.has_rows()
    assert [(row.id, row.parse_input()) for row in dataset] == [("a", parse_conversation(CHAT))]


def test_has_rows_is_false_for_explicit_read_option(tmp_path):
    write_csv(tmp_path / "rows.csv", [{"id": "a", "text": CHAT}])
    assert not DataSet(tmp_path / "rows.csv", read_options=ReadOptions(text_column="text")).has_rows()


def test_input_format_of_text_applies_to_each_row(tmp_path):
    write_csv(tmp_path / "rows.csv", [{"id": "a", "text": CHAT}])
    dataset = DataSet(tmp_path / "rows.csv", read_options=ReadOptions("captions"))
    assert dataset.has_rows()
    with pytest.raises(InputError, match="captions"):
        next(iter(dataset)).parse_input()
