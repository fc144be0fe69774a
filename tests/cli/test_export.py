import json
import os
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest
from huggingface_hub import ModelCard
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoTokenizer, pipeline

from modeling_tgdga.hub import constants
from support import tiny_models
from support.fake_hub import serve_fake_hub

PRIVATE_WORD = "quokkington"
PRIVATE_TOPICS = [{PRIVATE_WORD: 0.5, "printer": 0.5}]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def read_topics(directory):
    return AutoTokenizer.from_pretrained(directory).topics


def read_bundled_topics():
    delta_directory = constants.BUNDLED_DELTAS_DIRECTORY / constants.CHAT_SUMMARY_CHECKPOINT
    return constants.read_delta_manifest(delta_directory)["tokenizer"]["topics"]


def save_first_release_model(source_directory, directory, topics):
    """Copy a model, with `topics` and with the card keys of release 0.1.0."""
    shutil.copytree(source_directory, directory)
    AutoTokenizer.from_pretrained(directory, topics=topics).save_pretrained(directory)
    config = json.loads((directory / "config.json").read_text())
    config["card"] = {name: config["card"][name] for name in ("base_model", "datasets", "terms", "scores", "weights")}
    (directory / "config.json").write_text(json.dumps(config))
    return directory


def test_export_adds_scores_and_terms_but_no_path(run_cli, tgdga_directory, tmp_path):
    (result,) = pipeline("summarization", model=tgdga_directory)(tiny_models.DIALOGUES[0], quantize=True)
    rows = [
        {"dialogue": tiny_models.DIALOGUES[0], "summary": result["summary_text"]},
        {"dialogue": tiny_models.DIALOGUES[2], "summary": "qqq"},
        {"dialogue": tiny_models.DIALOGUES[1]},
    ]
    rows_path = tiny_models.write_rows(tmp_path / "held out.jsonl", rows)
    status, _, stderr = run_cli("export", tgdga_directory, tmp_path / "out", "--score", rows_path, "--terms", "A.")
    assert status == 0, stderr
    data = ModelCard.load(tmp_path / "out/README.md").data
    assert (data.license, data.license_link) == ("other", "LICENSE")
    assert (data.eval_results[0].dataset_name, data.eval_results[0].metric_value) == ("held out.jsonl", 50)
    files = read_files(tmp_path / "out")
    assert files["LICENSE"].decode().split() == ["A."]
    assert [name for name, content in files.items() if str(tmp_path.parent).encode() in content] == []
    assert read_topics(tmp_path / "out") == read_topics(tgdga_directory) != []


def test_export_updates_terms_of_previous_export(run_cli, tgdga_directory, tmp_path):
    for terms in ("Terms A.", "Terms B."):
        assert run_cli("export", tgdga_directory, tmp_path, "--terms", terms)[0] == 0
    files = read_files(tmp_path)
    assert {name for name, content in files.items() if b"Terms B." in content} == {
        "config.json",
        "README.md",
        "LICENSE",
    }
    assert not any(b"Terms A." in content for content in files.values())
    assert run_cli("export", tgdga_directory, tmp_path)[0] == 0
    assert not any(b"Terms B." in content for content in read_files(tmp_path).values())


def test_export_retains_edits_of_previous_export(run_cli, tgdga_directory, tmp_path):
    assert run_cli("export", tgdga_directory, tmp_path)[0] == 0
    edited_readme = (tmp_path / "README.md").read_text().replace("## Limits", "Notes.\n\n## Limits")
    (tmp_path / "README.md").write_text(edited_readme)
    (tmp_path / "LICENSE").write_text("Company license.")
    assert run_cli("export", tgdga_directory, tmp_path, "--terms", "Terms B.")[0] == 0
    assert (tmp_path / "README.md").read_text() == edited_readme + "\nTerms B.\n"
    assert (tmp_path / "LICENSE").read_text() == "Company license."


def test_export_checks_arguments_before_loading(run_cli_expecting_error, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("Notes.")
    model = tmp_path / "missing_model"
    assert "other files" in run_cli_expecting_error("export", model, tmp_path)
    assert "not a directory" in run_cli_expecting_error("export", model, tmp_path / "notes.txt")
    assert "Cannot write" in run_cli_expecting_error("export", model, tmp_path / "notes.txt/out")
    assert "rows.jsonl" in run_cli_expecting_error(
        "export", model, tmp_path / "out", "--score", tmp_path / "rows.jsonl"
    )
    monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
    assert "hf auth login" in run_cli_expecting_error("export", model, tmp_path / "out", "--push-to-hub", "org/name")
    assert os.listdir(tmp_path) == ["notes.txt"]


def test_export_rejects_other_model(
    run_cli, run_cli_expecting_error, tgdga_directory, memsum_directory, backbones, tmp_path
):
    assert run_cli("export", tgdga_directory, tmp_path / "out")[0] == 0
    assert "another model" in run_cli_expecting_error("export", memsum_directory, tmp_path / "out")
    assert "not a TGDGA or MemSum" in run_cli_expecting_error("export", backbones["bart"], tmp_path / "plain")


def test_export_changes_nothing_on_failure(run_cli, tgdga_directory, tmp_path, monkeypatch):
    assert run_cli("export", tgdga_directory, tmp_path / "existing")[0] == 0
    expected_files = read_files(tmp_path / "existing")
    monkeypatch.setattr("transformers.modeling_utils.safe_save_file", Mock(side_effect=OSError("disk full")))
    for name in ("existing", "new"):
        assert run_cli("export", tgdga_directory, tmp_path / name, "--terms", "Terms B.")[0] == 1
    assert os.listdir(tmp_path) == ["existing"]
    assert read_files(tmp_path / "existing") == expected_files


def test_export_reuses_directory_of_killed_export(run_cli, tgdga_directory, tmp_path):
    (tmp_path / "out/.out.partial/out").mkdir(parents=True)
    assert run_cli("export", tgdga_directory, tmp_path / "out")[0] == 0
    assert set(os.listdir(tmp_path / "out")) == set(os.listdir(tgdga_directory))


@pytest.mark.parametrize("source_type", ["model", "saved again", "adapter"])
def test_export_replaces_unfiltered_topics(run_cli, tgdga_directory, tmp_path, caplog, source_type):
    source_directory = save_first_release_model(tgdga_directory, tmp_path / "model", PRIVATE_TOPICS)
    if source_type == "saved again":
        AutoModel.from_pretrained(source_directory).save_pretrained(tmp_path / "copy")
    elif source_type == "adapter":
        adapted_model = get_peft_model(AutoModel.from_pretrained(tgdga_directory), LoraConfig(target_modules=["fc1"]))
        adapted_model.save_pretrained(tmp_path / "copy")
        AutoTokenizer.from_pretrained(source_directory).save_pretrained(tmp_path / "copy")
    assert run_cli("export", tmp_path / ("model" if source_type == "model" else "copy"), tmp_path / "out")[0] == 0
    assert not any(PRIVATE_WORD.encode() in content for content in read_files(tmp_path / "out").values())
    assert read_topics(tmp_path / "out") == read_bundled_topics()
    assert "topic table" in caplog.text
    source_ids, exported_ids = (
        AutoTokenizer.from_pretrained(directory)(tiny_models.DIALOGUES[2])["input_ids"]
        for directory in (source_directory, tmp_path / "out")
    )
    assert exported_ids == source_ids


def test_export_retains_bundled_or_requested_topics(run_cli, tgdga_directory, tmp_path, caplog):
    bundled_directory = save_first_release_model(tgdga_directory, tmp_path / "bundled", read_bundled_topics())
    assert run_cli("export", bundled_directory, tmp_path / "first")[0] == 0
    public_directory = save_first_release_model(tgdga_directory, tmp_path / "public", PRIVATE_TOPICS)
    assert run_cli("export", public_directory, tmp_path / "second", "--keep-topics")[0] == 0
    assert read_topics(tmp_path / "second") == PRIVATE_TOPICS
    assert "topic table" not in caplog.text


def test_export_pushes_repository(run_cli, tgdga_directory, tmp_path):
    with serve_fake_hub(tmp_path / "cache") as hub:
        hub.repos["models/org/name"] = {"tokenizer_config.json": b"{}"}
        status, stdout, _ = run_cli("export", tgdga_directory, tmp_path / "out", "--push-to-hub", "org/name")
    assert status == 0
    assert f"{hub.url}/org/name" in stdout
    assert hub.repos["models/org/name"] == read_files(tmp_path / "out")


@pytest.mark.subprocess
def test_export_card_names_hub_dataset_of_training_and_scoring(tgdga_directory, tmp_path):
    rows = [{"id": text[:3], "dialogue": text, "summary": summary} for text, summary in tiny_models.ROWS]
    uri = "hf://datasets/org/chats"
    commands = [
        ["train", uri, "--model", tgdga_directory, "--output-dir", "run"],
        ["export", "run/model", "out", "--score", uri],
        ["summarize", uri, "--model", "out", "-o", "results.jsonl"],
        ["evaluate", "results.jsonl", "--references", uri, "--json"],
    ]
    script = f"from modeling_tgdga.cli import main\nassert not any(map(main, {commands}))"
    with serve_fake_hub(tmp_path / "cache") as hub:
        hub.repos["datasets/org/chats"] = {
            f"{split}.jsonl": tiny_models.write_rows(tmp_path / split, split_rows).read_bytes()
            for split, split_rows in (("train", rows), ("test", rows[:2]))
        }
        environment = hub.build_environment(tmp_path / "cache")
        process = subprocess.run(
            [sys.executable, "-c", script], env=environment, cwd=tmp_path, capture_output=True, text=True
        )
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout.splitlines()[-1])["rows"] == 2
    data = ModelCard.load(tmp_path / "out/README.md").data
    assert data.datasets == ["org/chats"]
    assert (data.eval_results[0].dataset_name, data.eval_results[0].dataset_split) == ("org/chats", "test")
