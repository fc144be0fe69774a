import json
import os
import shutil
import stat

import pytest
import torch
from huggingface_hub import ModelCard
from transformers import AutoModel, AutoTokenizer, DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

from modeling_tgdga import TGDGAForConditionalGeneration
from support import tiny_models

SCORE = {"data": "chats", "split": "test", "rows": 2, "rouge1": 51.25, "rouge2": 25.0, "rougeL": 40.0}


def read_saved_card(directory):
    return json.loads((directory / "config.json").read_text())["card"]


def test_save_pretrained_leaves_config_unchanged(backbones, tmp_path):
    model, _ = tiny_models.build_tgdga(backbones["bart"])
    expected_card = model.config.card
    model.save_pretrained(tmp_path)
    assert model.config.backbone_config.name_or_path == backbones["bart"]
    assert model.config.card == expected_card != read_saved_card(tmp_path)
    assert not hasattr(model.config, "auto_map")


def test_save_pretrained_retains_unknown_card_key(model, tmp_path):
    model.config.card["later_key"] = 1
    model.save_pretrained(tmp_path)
    assert read_saved_card(tmp_path)["later_key"] == 1


@pytest.mark.parametrize("source_name", ["backbone", "checkpoint"])
def test_save_pretrained_writes_no_local_path(backbones, tgdga_directory, tmp_path, monkeypatch, source_name):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(backbones["bart"] if source_name == "backbone" else tgdga_directory, "jane-doe/model")
    model, tokenizer = tiny_models.build_tgdga("jane-doe/model")
    shutil.rmtree("jane-doe")  # the name is now indistinguishable from a Hub id
    model.pointer.gate_bias.data += 1
    tokenizer.save_pretrained("saved")
    model.save_pretrained("saved")
    assert [path.name for path in (tmp_path / "saved").iterdir() if b"jane-doe" in path.read_bytes()] == []


def test_save_pretrained_records_hub_source_despite_directory_of_same_organization(
    hub, backbones, tgdga_directory, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "org").mkdir()
    hub.add_model("org/bart", backbones["bart"])
    hub.add_model("org/chats", tgdga_directory)
    assert TGDGAForConditionalGeneration.from_backbone("org/bart").get_card_metadata().base_model == "org/bart"
    model = AutoModel.from_pretrained("org/chats")
    model.pointer.gate_bias.data += 1
    model.save_pretrained("saved")
    assert ModelCard.load(tmp_path / "saved/README.md").data.base_model == "org/chats"


def test_save_pretrained_drops_scores_and_license_of_changed_weights(tgdga_directory, tmp_path):
    model = AutoModel.from_pretrained(tgdga_directory)
    model.config.card |= {"scores": [SCORE], "license": "apache-2.0", "terms": ["Attribution required."]}
    model.to(torch.bfloat16).save_pretrained(tmp_path)
    model_card = ModelCard.load(tmp_path / "README.md")
    assert (model_card.data.license, model_card.data.eval_results[0].metric_value) == ("apache-2.0", 51.25)
    assert "released under the license apache-2.0" in (tmp_path / "LICENSE").read_text()

    model.pointer.gate_bias.data += 1
    model.save_pretrained(tmp_path)
    model_card = ModelCard.load(tmp_path / "README.md")
    assert (model_card.data.license, model_card.data.eval_results) == ("other", None)
    assert "51.25" not in model_card.text
    assert (tmp_path / "LICENSE").read_text().startswith("Attribution required.\n\nIt is derived from")


def test_save_pretrained_retains_readme_and_license_of_user(model, tmp_path):
    content = "Écrit par Ana.\r\n".encode("cp1252")
    for name in ("README.md", "LICENSE"):
        (tmp_path / name).write_bytes(content)
    model.config.card["terms"] = ["Research only."]
    model.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_bytes() == (tmp_path / "LICENSE").read_bytes() == content


def test_save_pretrained_follows_umask(model, tmp_path):
    previous_umask = os.umask(0o027)
    try:
        model.save_pretrained(tmp_path, max_shard_size="50KB")
    finally:
        os.umask(previous_umask)
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o640}


def test_save_pretrained_does_not_request_deleted_source(hub, tgdga_directory, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    model = AutoModel.from_pretrained(shutil.copytree(tgdga_directory, "jane-doe/model"))
    shutil.rmtree("jane-doe")
    model.save_pretrained("saved")
    assert "No tokenizer was saved" in caplog.text
    assert hub.request_paths == []


def test_trainer_checkpoint_is_complete_repository(tgdga_directory, tmp_path):
    model = AutoModel.from_pretrained(tgdga_directory)
    tokenizer = AutoTokenizer.from_pretrained(tgdga_directory)
    arguments = Seq2SeqTrainingArguments(tmp_path, max_steps=1, learning_rate=0.01)
    rows = [tokenizer(text, text_target=summary) for text, summary in tiny_models.ROWS]
    Seq2SeqTrainer(model, arguments, DataCollatorForSeq2Seq(tokenizer, model), rows).train()
    assert set(os.listdir(tgdga_directory)) < set(os.listdir(tmp_path / "checkpoint-1"))
    assert read_saved_card(tmp_path / "checkpoint-1")["weights"] == model.get_card_metadata().weights
    assert "auto_map" in json.loads((tmp_path / "checkpoint-1/config.json").read_text())
