import json

import pytest

from modeling_tgdga.summarization import loading
from support.scripted_minutes import CHAT, build_minutes_pipeline

DOCUMENTS = ["The harbour reopened on Monday. Ferries run hourly.", "Ferries now run hourly from the harbour."]
ROWS = [
    {"id": "a", "dialogue": CHAT, "summary": "## Notes\n**Tasks:**\n- The **printer** jams. Ben will sell the toner."},
    {"id": "b", "dialogue": CHAT},
    {"id": "c", "documents": DOCUMENTS, "summary": "The harbour reopened."},
]


@pytest.fixture
def rows_path(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in ROWS))
    return path


@pytest.fixture
def summarizer(tgdga_directory, monkeypatch):
    summarizer = build_minutes_pipeline(tgdga_directory, lambda source: "No" if "sell" in source else "Yes")
    summarizer.model.config.support_calibration = {"verdict": [0.0, 1.0]}
    monkeypatch.setattr(loading, "load_pipeline", lambda *_: summarizer)
    return summarizer


@pytest.mark.usefixtures("summarizer")
def test_verify_scores_each_sentence_of_each_row(rows_path, run_cli_expecting_error, run_cli, tmp_path):
    output_path = tmp_path / "out.jsonl"
    status, _, stderr = run_cli("verify", rows_path, "-o", output_path)
    assert status == 1
    assert "1 rows were not verified" in stderr
    chat_result, error_result, cluster_result = map(json.loads, output_path.read_text().splitlines())
    true_sentence, false_sentence = chat_result["sentences"]
    assert (true_sentence["text"], false_sentence["text"]) == ("The printer jams.", "Ben will sell the toner.")
    assert chat_result["support_score"] == false_sentence["support_score"] < 0.5 < true_sentence["support_score"]
    assert error_result.keys() == {"id", "error"}
    assert cluster_result["sentences"][0]["sources"][0]["document"] == 1
    assert "--overwrite" in run_cli_expecting_error("verify", rows_path, "-o", output_path)


@pytest.mark.usefixtures("forbid_model_loading")
def test_verify_never_overwrites_its_input(rows_path, run_cli_expecting_error):
    assert "would be overwritten" in run_cli_expecting_error("verify", rows_path, "-o", rows_path, "--overwrite")


def test_verify_rejects_model_without_calibration(summarizer, rows_path, run_cli_expecting_error):
    summarizer.model.config.support_calibration = None
    assert "support_calibration" in run_cli_expecting_error("verify", rows_path)
