import json

import pytest

from support.tiny_models import write_rows


@pytest.fixture
def corpus_paths(tmp_path):
    chat_rows = [{"dialogue": f"Ana: Lunch at {hour}?\nBen: Sounds good."} for hour in range(10)]
    news_rows = [{"documents": [f"The council approved budget item {number}."]} for number in range(10)]
    # matplotlib would reject the first name as a formula.
    return write_rows(tmp_path / "$x^$.jsonl", chat_rows), write_rows(tmp_path / "news.jsonl", [*news_rows, {"a": 1}])


def test_distance_prints_json_and_counts_invalid_rows(run_cli, corpus_paths, caplog):
    _, stdout, _ = run_cli("distance", *corpus_paths, "--json")
    assert json.loads(stdout) == {"names": ["$x^$", "news"], "distances": [[0, 2], [2, 0]]}
    assert "skipped 1 invalid rows. Line 11" in caplog.text


def test_distance_prints_table_and_saves_plot(run_cli, corpus_paths, tmp_path):
    _, stdout, _ = run_cli("distance", *corpus_paths, "--plot", tmp_path / "map.png")
    assert stdout.splitlines()[2].split() == ["2", "news", "2.00", "0.00"]
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("plot_name", "message"),
    [("news.jsonl", "overwritten"), ("missing/map.png", "does not exist"), ("map.txt", "must end in one of .png")],
)
def test_distance_rejects_invalid_plot_path(run_cli_expecting_error, corpus_paths, tmp_path, plot_name, message):
    assert message in run_cli_expecting_error("distance", *corpus_paths, "--plot", tmp_path / plot_name)


def test_distance_rejects_insufficient_data(run_cli_expecting_error, corpus_paths, tmp_path):
    invalid_path = write_rows(tmp_path / "invalid.jsonl", [{"a": 1}])
    assert "at least two corpora" in run_cli_expecting_error("distance", corpus_paths[0])
    assert "has 0 valid rows" in run_cli_expecting_error("distance", corpus_paths[0], invalid_path)
