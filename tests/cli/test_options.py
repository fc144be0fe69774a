import json

import datasets
import pytest

from modeling_tgdga.summarization import loading
from support import tiny_models

MISTYPED_PATH = "hr-cases/jane-doe"


@pytest.fixture
def dataset_requests(monkeypatch, tmp_path):
    """Replace `datasets.load_dataset`, and list its calls."""
    requests = []

    def load_dataset(name, subset, split, **options):
        requests.append((name, subset, split))
        return datasets.Dataset.from_list([{"id": "first", "dialogue": "Ana: ok"}])

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.chdir(tmp_path)
    return requests


def test_dataset_uri_loads_hub_dataset(run_cli, dataset_requests, tgdga_directory):
    options = ["--subset", "en", "--split", "validation", "--model", tgdga_directory]
    status, stdout, _ = run_cli("summarize", "hf://datasets/org/name", *options)
    assert (status, json.loads(stdout)) == (0, {"id": "first", "summary_text": "Ana: ok"})
    assert set(dataset_requests) == {("hf://datasets/org/name", "en", "validation")}


@pytest.mark.parametrize(
    "arguments",
    [
        ["summarize", MISTYPED_PATH],
        ["summarize", "--cluster", MISTYPED_PATH],
        ["evaluate", MISTYPED_PATH],
        ["evaluate", "rows.jsonl", "--references", MISTYPED_PATH],
        ["distance", MISTYPED_PATH, "rows.jsonl"],
        ["train", MISTYPED_PATH],
        ["train", "rows.jsonl", "--validation", MISTYPED_PATH, "--model", "MODEL"],
        ["export", "MODEL", "exported", "--score", MISTYPED_PATH],
    ],
    ids=" ".join,
)
def test_mistyped_path_is_not_sent_to_hub(
    run_cli_expecting_error, dataset_requests, tgdga_directory, tmp_path, arguments
):
    rows = [{**row, "prediction": row["summary"]} for row in tiny_models.TRAINING_ROWS["tgdga"]]
    tiny_models.write_rows(tmp_path / "rows.jsonl", rows)
    message = run_cli_expecting_error(*(tgdga_directory if argument == "MODEL" else argument for argument in arguments))
    assert MISTYPED_PATH in message
    assert "hf://datasets/" in message
    assert dataset_requests == []


@pytest.mark.parametrize(
    "command",
    [
        "inspect chat.txt",
        "inspect --cluster chat.txt",
        "summarize chat.txt",
        "summarize --cluster chat.txt",
        "summarize rows.jsonl",
    ],
)
def test_include_private_reads_direct_messages(run_cli, tmp_path, monkeypatch, caplog, command):
    text = "10:00:01 From Ana to Everyone:\n\tpublic\n10:00:09 From Bo to Ana (Direct Message):\n\tsecret\n"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chat.txt").write_text(text)
    tiny_models.write_rows(tmp_path / "rows.jsonl", [{"dialogue": text}])
    sources = []

    def summarize_sources(inputs, **options):
        sources.append(inputs)
        return [{"summary_text": "Summary.", "truncated": False}]

    def get_parsed_text(*options):
        status, stdout, _ = run_cli(*command.split(), *options)
        assert status == 0
        return repr(sources.pop()) if sources else stdout

    summarize_sources.answers_queries = False
    monkeypatch.setattr(loading, "load_pipeline", lambda *arguments: summarize_sources)
    assert "secret" in get_parsed_text("--include-private")
    assert caplog.messages == []
    parsed_text = get_parsed_text()
    assert "public" in parsed_text
    assert "secret" not in parsed_text
    assert len(caplog.messages) == 1
