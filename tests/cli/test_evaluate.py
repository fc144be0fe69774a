import json

import pytest

from support.tiny_models import write_rows


@pytest.fixture
def evaluate_arguments(tmp_path):
    predictions = [{"id": "2", "summary_text": "a"}, {"id": "1", "summary_text": "red bus"}]
    references = [{"id": 1, "summary": "red bus"}, {"id": 2, "summaries": ["a", "b"]}]
    prediction_path = write_rows(tmp_path / "predictions.jsonl", predictions)
    return "evaluate", prediction_path, "--references", write_rows(tmp_path / "references.jsonl", references)


def test_evaluate_prints_scores_and_settings(run_cli, evaluate_arguments):
    lines = run_cli(*evaluate_arguments)[1].splitlines()
    assert lines[0] == "ROUGE-1  75.00  [50.00, 100.00]"
    assert lines[3] == "ROUGE-Lsum  75.00  [50.00, 100.00]"
    assert lines[4].startswith("2 rows, 1.5 words per summary; rouge-score F1 with stemming")


def test_evaluate_reports_paired_gain(run_cli, evaluate_arguments, tmp_path):
    baseline = [{"id": 1, "summary_text": "red car"}, {"id": 2, "summary_text": "c"}]
    arguments = (*evaluate_arguments, "--against", write_rows(tmp_path / "baseline.jsonl", baseline))
    assert run_cli(*arguments)[1].startswith("ROUGE-1  75.00  [50.00, 100.00]  gain 50.00  [50.00, 50.00]")
    assert json.loads(run_cli(*arguments, "--json")[1])["gain"]["rouge2"] == 50


def test_evaluate_excludes_rows_without_reference_ids(run_cli, evaluate_arguments, tmp_path):
    write_rows(tmp_path / "references.jsonl", [{"summary": "unrelated"}, {"summary": "red bus"}])
    (tmp_path / "ids.txt").write_text("2\r\n")
    scores = json.loads(run_cli(*evaluate_arguments, "--json", "--exclude", tmp_path / "ids.txt")[1])
    assert (scores["rows"], scores["rouge1"]) == (1, 100)


def test_evaluate_scores_identical_russian_text_as_100(run_cli, tmp_path):
    row = {"prediction": "Олег купит билеты.", "summary": "Олег купит билеты."}
    scores = json.loads(run_cli("evaluate", write_rows(tmp_path / "rows.jsonl", [row]), "--json")[1])
    assert [scores[name] for name in ("rouge1", "rouge2", "rougeL", "rougeLsum")] == [100] * 4


def test_evaluate_names_flag_for_missing_prediction_column(run_cli_expecting_error, tmp_path):
    error_line = run_cli_expecting_error(
        "evaluate", write_rows(tmp_path / "rows.jsonl", [{"summary": "a", "out": "a"}])
    )
    assert "line 1" in error_line
    assert "--prediction-column" in error_line
