import json
import os
import shutil
import stat
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from modeling_tgdga.errors import InputError, ModelNotFoundError
from modeling_tgdga.hub.constants import read_delta_manifest
from modeling_tgdga.hub.delta import merge_delta, rebase_delta, save_delta
from modeling_tgdga.publishing.model_card import CardMetadata
from support import tiny_models

LAYER_NAME = "backbone.model.decoder.layers.0.fc1"


def update_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.fixture
def backbone_copy(backbones, tmp_path):
    return shutil.copytree(backbones["bart"], tmp_path / "backbone")


def test_merge_delta_restores_trained_model(delta_directory, trained_delta, tmp_path):
    paths = merge_delta(delta_directory, tmp_path / "model")
    assert set(paths) == set((tmp_path / "model").iterdir())
    model = AutoModel.from_pretrained(tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "model")
    assert_close(model(**trained_delta.batch).logits, trained_delta.logits, atol=0.05, rtol=0)
    topic_ids = tokenizer(tiny_models.DIALOGUES[0])["topic_ids"]
    assert any(topic_ids)
    assert topic_ids == trained_delta.batch["topic_ids"][0].tolist()
    assert model.generation_config.max_length == 14
    assert model.config.languages == ModelCard.load(tmp_path / "model/README.md").data.language == ["de"]


def test_merge_delta_rejects_other_backbone_weights(delta_directory, backbone_copy, backbones, tmp_path):
    backbone = AutoModelForSeq2SeqLM.from_pretrained(backbones["bart"])
    backbone.model.decoder.layers[1].fc2.weight.data += 1
    backbone.save_pretrained(backbone_copy)
    with pytest.raises(InputError, match=r"weights in .* differ.*org/bart"):
        merge_delta(delta_directory, tmp_path / "model", str(backbone_copy))
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("backbone_name", "field_name", "value"),
    [
        ("bart", "activation_function", "relu"),
        ("bart", "scale_embedding", True),
        ("bart", "decoder_attention_heads", 4),
        ("t5", "relative_attention_max_distance", 64),
        ("t5", "layer_norm_epsilon", 0.1),
    ],
)
def test_merge_delta_rejects_other_backbone_config(backbones, tmp_path, backbone_name, field_name, value):
    backbone_directory = shutil.copytree(backbones[backbone_name], tmp_path / "backbone")
    save_delta(tmp_path / "delta", "org/backbone", *tiny_models.build_tgdga(backbones[backbone_name]), {})
    update_json(backbone_directory / "config.json", **{field_name: value})
    with pytest.raises(InputError, match=f"has {field_name}={value!r}"):
        merge_delta(tmp_path / "delta", tmp_path / "model", str(backbone_directory))


def test_merge_delta_accepts_other_dropout(delta_directory, backbone_copy, tmp_path):
    update_json(backbone_copy / "config.json", dropout=0.3)
    assert tmp_path / "model/model.safetensors" in merge_delta(delta_directory, tmp_path / "model", str(backbone_copy))


def test_merge_delta_accepts_manifest_without_optional_fields(delta_directory, trained_delta, backbones, tmp_path):
    manifest = read_delta_manifest(delta_directory)
    del manifest["backbone_config"], manifest["card"], manifest["model"]["languages"]
    (delta_directory / "delta.json").write_text(json.dumps(manifest | {"backbone": backbones["bart"]}))
    merge_delta(delta_directory, tmp_path / "model")
    model = AutoModel.from_pretrained(tmp_path / "model")
    assert_close(model(**trained_delta.batch).logits, trained_delta.logits, atol=0.05, rtol=0)


def test_merge_delta_names_corrupt_backbone(delta_directory, backbone_copy, tmp_path):
    os.truncate(backbone_copy / "model.safetensors", 10_000)
    with pytest.raises(ModelNotFoundError, match="backbone is corrupt"):
        merge_delta(delta_directory, tmp_path / "model", str(backbone_copy))


def test_merge_delta_rejects_later_format(delta_directory, tmp_path):
    update_json(delta_directory / "delta.json", format=99)
    with pytest.raises(InputError, match="upgrade"):
        merge_delta(delta_directory, tmp_path / "model")


def test_merged_license_is_not_inherited_by_further_delta(delta_directory, tmp_path):
    update_json(delta_directory / "delta.json", card=CardMetadata(license="apache-2.0").to_dict())
    merge_delta(delta_directory, tmp_path / "model")
    assert ModelCard.load(tmp_path / "model/README.md").data.license == "apache-2.0"
    model = AutoModel.from_pretrained(tmp_path / "model")
    updates = {LAYER_NAME: (torch.ones(28, 1), torch.ones(1, 20))}
    save_delta(tmp_path / "further", "org/model", model, AutoTokenizer.from_pretrained(tmp_path / "model"), updates)
    assert read_delta_manifest(tmp_path / "further")["card"]["license"] is None


@pytest.mark.parametrize("is_relative", [False, True])
def test_save_delta_records_no_local_path(backbones, tmp_path, monkeypatch, is_relative):
    monkeypatch.chdir(tmp_path)
    backbone_directory = shutil.copytree(backbones["bart"], tmp_path / "jane-doe/bart")
    backbone = "jane-doe/bart" if is_relative else str(backbone_directory)
    save_delta(Path("delta"), backbone, *tiny_models.build_tgdga(backbone), {})
    with pytest.raises(ModelNotFoundError, match="trained on a local model"):
        merge_delta(Path("delta"), Path("model"))
    paths = merge_delta(Path("delta"), Path("model"), backbone)
    assert [path for path in (*paths, *Path("delta").iterdir()) if b"jane-doe" in path.read_bytes()] == []


def test_rebase_delta_adds_both_updates(delta_directory, tmp_path):
    merge_delta(delta_directory, tmp_path / "parent")
    model = AutoModel.from_pretrained(tmp_path / "parent")
    updates = {LAYER_NAME: (torch.ones(28, 1), torch.ones(1, 20))}
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "parent")
    save_delta(tmp_path / "child", str(tmp_path / "parent"), model, tokenizer, updates)
    rebase_delta(tmp_path / "child", delta_directory)
    merge_delta(tmp_path / "child", tmp_path / "model")
    expected_weights = model.state_dict()
    expected_weights[f"{LAYER_NAME}.weight"] = expected_weights[f"{LAYER_NAME}.weight"] + 1
    assert_close(AutoModel.from_pretrained(tmp_path / "model").state_dict(), expected_weights)


def test_rebase_delta_drops_local_path_of_parent(delta_directory, tmp_path):
    child_directory = shutil.copytree(delta_directory, tmp_path / "child")
    update_json(delta_directory / "delta.json", backbone="/home/jane-doe/bart")
    rebase_delta(child_directory, delta_directory)
    assert read_delta_manifest(child_directory)["backbone"] is None


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of memory mappings")
def test_rebase_delta_replaces_no_mapped_file(delta_directory, tmp_path, monkeypatch):
    child_directory = shutil.copytree(delta_directory, tmp_path / "child")
    is_mapped_by_name = {}

    def replace_file(source, target):
        is_mapped_by_name[target.name] = str(target) in Path("/proc/self/maps").read_text()
        os.replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_file)
    rebase_delta(child_directory, delta_directory)
    assert is_mapped_by_name == {"delta.json": False, "delta.safetensors": False}


def test_save_delta_follows_umask(backbones, tmp_path):
    previous_umask = os.umask(0o027)
    try:
        save_delta(tmp_path / "delta", "org/bart", *tiny_models.build_tgdga(backbones["bart"]), {})
    finally:
        os.umask(previous_umask)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "delta").iterdir()} == {0o640}
