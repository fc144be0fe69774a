import json

import pytest
from transformers import AutoConfig

from support import tiny_models


@pytest.mark.parametrize(
    ("architecture", "start"), [("tgdga", "checkpoint"), ("memsum", "checkpoint"), ("tgdga", "t5"), ("memsum", "gru")]
)
def test_train_requires_only_data(request, run_cli, backbones, tmp_path, monkeypatch, architecture, start):
    start_directory = backbones.get(start) or request.getfixturevalue(f"{architecture}_directory")
    rows = [
        {"body": row.get("dialogue") or row["documents"], "gist": row["summary"]}
        for row in tiny_models.TRAINING_ROWS[architecture]
    ]
    data_path = tiny_models.write_rows(tmp_path / "rows.jsonl", rows * 2)
    monkeypatch.chdir(tmp_path)
    options = ("--input-column", "body", "--summary-column", "gist", "--validation", data_path)
    status, stdout, stderr = run_cli("train", data_path, "--model", start_directory, *options)
    assert status == 0, stderr
    assert "eval_loss" in stdout
    assert "2/2" in stderr
    assert stdout.splitlines()[-1].startswith("Saved the model in runs")
    assert AutoConfig.from_pretrained(tmp_path / "runs/rows/model").model_type == architecture
    assert (tmp_path / "runs/rows/delta").exists() == (start != "gru")


def test_train_refuses_finished_run_and_changed_data(run_cli, run_cli_expecting_error, tgdga_directory, tmp_path):
    data_path = tiny_models.write_rows(tmp_path / "rows.jsonl", tiny_models.TRAINING_ROWS["tgdga"])
    arguments = ("train", data_path, "--model", tgdga_directory, "--output-dir", tmp_path / "run")
    assert run_cli(*arguments)[0] == 0
    assert run_cli("export", tmp_path / "run/checkpoint-1", tmp_path / "exported")[0] == 0
    assert "No step remains" in run_cli_expecting_error(*arguments)
    tiny_models.write_rows(data_path, tiny_models.TRAINING_ROWS["tgdga"][1:])
    message = run_cli_expecting_error(*arguments)
    assert "different `data`" in message
    assert "--output-dir" in message


def test_train_names_flag_for_missing_column(run_cli_expecting_error, tmp_path):
    data_path = tiny_models.write_rows(tmp_path / "rows.jsonl", [{"chat": "Ana: Hello", "gist": "Ana greets."}])
    message = run_cli_expecting_error("train", data_path)
    assert all(text in message for text in ("Line 1", "'gist'", "--summary-column"))


@pytest.mark.parametrize(
    ("sections", "expected_text"), [({"loar": {}}, "loar"), ({"data": {"train": "missing.jsonl"}}, "--data-dir")]
)
def test_train_reports_invalid_recipe_in_one_line(run_cli_expecting_error, tmp_path, sections, expected_text):
    recipe_path = tmp_path / "recipe.yaml"
    recipe_path.write_text(json.dumps({"backbone": "recurrent", "data": {"train": "rows.jsonl"}, **sections}))
    assert expected_text in run_cli_expecting_error("train", recipe_path, "--output-dir", tmp_path / "run")
    assert not (tmp_path / "run").exists()
