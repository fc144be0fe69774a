import json
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import AutoModel, AutoTokenizer, pipeline

from modeling_tgdga import TGDGAForConditionalGeneration
from modeling_tgdga.publishing.repository import ENTRY_FILE_NAME, build_auto_map
from support import tiny_models

CHAT = tiny_models.DIALOGUES[2]
REPOSITORY_FILE_NAMES = {
    ENTRY_FILE_NAME,
    "README.md",
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
}
LOAD_SCRIPT = """
import json, sys
from transformers import AutoModel, AutoTokenizer, pipeline

first_call, chat, output_directory, *names = sys.argv[1:]
options = {"trust_remote_code": True}
if first_call == "import":
    import modeling_tgdga
    options = {}
elif first_call == "tokenizer":
    assert "topic_ids" in AutoTokenizer.from_pretrained(names[0], **options)(chat)
elif first_call == "model":
    AutoModel.from_pretrained(names[0], **options)
results = []
for name in names:
    summary = pipeline("summarization", model=name, device="cpu", **options)(chat)[0]["summary_text"]
    model = AutoModel.from_pretrained(name, **options)
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    results.append([summary, model.generate(**tokenizer(chat, return_tensors="pt")).tolist()])
model.save_pretrained(output_directory)
tokenizer.save_pretrained(output_directory)
print(json.dumps(results))
"""


@pytest.fixture
def tgdga_model(tgdga_directory):
    return AutoModel.from_pretrained(tgdga_directory)


def test_push_to_hub_uploads_complete_repository(hub, model):
    model.push_to_hub("org/name", tags=["news"])
    files = hub.repos["models/org/name"]
    assert set(files) == REPOSITORY_FILE_NAMES
    model_card = ModelCard(files["README.md"].decode())
    assert 'model="org/name"' in model_card.text
    assert model_card.data.tags == [model.config.model_type, "news"]


def test_save_pretrained_uploads_no_other_file(hub, tgdga_model, tmp_path):
    (tmp_path / "customers.csv").write_text("private")
    (tmp_path / "model_backup").mkdir()
    (tmp_path / "model_backup/model.safetensors").write_text("private")
    tgdga_model.save_pretrained(tmp_path, push_to_hub=True, repo_id="org/name")
    assert set(hub.repos["models/org/name"]) == REPOSITORY_FILE_NAMES
    assert b'model="org/name"' in hub.repos["models/org/name"]["README.md"]


def test_push_to_hub_retains_pushed_tokenizer(hub, tgdga_model, tgdga_directory):
    AutoTokenizer.from_pretrained(tgdga_directory, topics=[{"kettle": 1.0}]).push_to_hub("org/name")
    tgdga_model.push_to_hub("org/name")
    assert b"kettle" in hub.repos["models/org/name"]["tokenizer_config.json"]
    assert b'model="org/name"' in hub.repos["models/org/name"]["README.md"]


def test_push_to_hub_updates_generated_terms(hub, tgdga_model):
    for terms in ("Terms A.", "Terms B."):
        tgdga_model.config.card["terms"] = [terms]
        tgdga_model.push_to_hub("org/name")
    files = hub.repos["models/org/name"]
    assert files["LICENSE"] == b"Terms B.\n"
    assert b"Terms B." in files["README.md"]
    assert b"Terms A." not in files["README.md"]


@pytest.mark.parametrize("local_readme", ["", "Local notes."])
def test_upload_retains_remote_readme_and_license_of_user(hub, tgdga_model, tmp_path, local_readme):
    user_files = {"README.md": b"Remote notes.", "LICENSE": b"Company license."}
    hub.repos["models/org/name"] = dict(user_files)
    (tmp_path / "README.md").write_text(local_readme)
    tgdga_model.config.card["terms"] = ["Research only."]
    tgdga_model.save_pretrained(tmp_path, push_to_hub=True, repo_id="org/name")
    assert set(hub.repos["models/org/name"]) == REPOSITORY_FILE_NAMES | {"LICENSE"}
    assert user_files.items() <= hub.repos["models/org/name"].items()
    assert local_readme in (tmp_path / "README.md").read_text()


def test_build_auto_map_names_package_class_for_subclass(tgdga_model):
    class CustomModel(TGDGAForConditionalGeneration):
        pass

    assert build_auto_map(CustomModel(tgdga_model.config))["AutoModel"] == "entry_tgdga.TGDGAForConditionalGeneration"


@pytest.mark.subprocess
@pytest.mark.parametrize("first_call", ["import", "pipeline", "model", "tokenizer"])
def test_pushed_model_gives_same_summary_in_new_process(hub, tgdga_directory, memsum_directory, tmp_path, first_call):
    """Without the import, the first call loads the package through the entry file."""
    directory_by_name = {"org/tgdga": tgdga_directory, "org/memsum": memsum_directory}
    for name, directory in directory_by_name.items():
        AutoModel.from_pretrained(directory).push_to_hub(name)
    if first_call == "model":
        directory_by_name = {tgdga_directory: tgdga_directory, **directory_by_name}
    expected_results = []
    for directory in directory_by_name.values():
        summarizer = pipeline("summarization", model=directory, device="cpu")
        token_ids = AutoModel.from_pretrained(directory).generate(**summarizer.tokenizer(CHAT, return_tensors="pt"))
        expected_results.append([summarizer(CHAT)[0]["summary_text"], token_ids.tolist()])
    process = subprocess.run(
        [sys.executable, "-c", LOAD_SCRIPT, first_call, CHAT, tmp_path / "saved", *directory_by_name],
        env=hub.build_environment(tmp_path / "cache"),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout) == expected_results
    assert {path.name for path in (tmp_path / "saved").iterdir()} == REPOSITORY_FILE_NAMES


@pytest.mark.subprocess
def test_entry_file_explains_missing_package(tgdga_directory):
    command = [sys.executable, "-IS", Path(tgdga_directory, ENTRY_FILE_NAME)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert "ImportError: This model needs the package tgdga" in process.stderr
