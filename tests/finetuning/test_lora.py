import shutil
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer

from modeling_tgdga import TGDGAForConditionalGeneration
from modeling_tgdga.finetuning.lora import add_lora
from modeling_tgdga.hub.loading import load_model
from support import tiny_models

LORA = {"rank": 4, "alpha": 8}


@pytest.mark.parametrize("backbone", ["tgdga", pytest.param("bart", marks=pytest.mark.slow)])
def test_checkpoint_loads_after_moving_run_directory(tgdga_run, backbones, tmp_path, backbone):
    sections = {"backbone": backbones["bart"], "model": tiny_models.SMALL_LAYERS} if backbone == "bart" else {}
    tgdga_run.run_training(lora=LORA, **sections)
    run_directory = tgdga_run.directory.rename(tmp_path / "moved")
    checkpoint = str(run_directory / "checkpoint-4")
    inputs = AutoTokenizer.from_pretrained(checkpoint)(
        tiny_models.DIALOGUES[0], text_target=tiny_models.SUMMARIES[0], return_tensors="pt"
    )
    base_loss = AutoModel.from_pretrained(run_directory / "base")(**inputs).loss
    expected_loss = AutoModel.from_pretrained(run_directory / "model")(**inputs).loss
    assert expected_loss < base_loss - 0.1
    # The final model is merged from a delta with int8 factors.
    assert_close(load_model(checkpoint, torch.float32)(**inputs).loss, expected_loss, atol=0.02, rtol=0)
    assert_close(AutoModel.from_pretrained(checkpoint)(**inputs).loss, expected_loss, atol=0.02, rtol=0)


@pytest.mark.parametrize("supports_links", [True, False])
def test_checkpoints_link_base_weights_where_supported(tgdga_run, monkeypatch, supports_links):
    def reject_link(*_):
        raise PermissionError("Operation not permitted")

    if not supports_links:
        monkeypatch.setattr(Path, "hardlink_to", reject_link)
    tgdga_run.run_training({"max_steps": 1}, lora=LORA)
    shard_path = min((tgdga_run.directory / "base").glob("*.safetensors"))
    checkpoint_shard_path = tgdga_run.directory / "checkpoint-1" / shard_path.name
    assert checkpoint_shard_path.read_bytes() == shard_path.read_bytes()
    assert checkpoint_shard_path.samefile(shard_path) == supports_links


@pytest.mark.slow
def test_keep_scales_merged_update(tgdga_run, tgdga_directory):
    def read_adapted_weight(model_directory):
        return AutoModel.from_pretrained(model_directory).backbone.model.encoder.layers[0].fc1.weight

    initial_weight = read_adapted_weight(tgdga_directory)
    full_update = read_adapted_weight(tgdga_run.run_training(lora=LORA)) - initial_weight
    shutil.rmtree(tgdga_run.directory)
    scaled_update = read_adapted_weight(tgdga_run.run_training(lora=LORA | {"keep": 0.5})) - initial_weight
    assert full_update.abs().max() > 1e-4
    assert_close(scaled_update, full_update / 2, atol=1e-6, rtol=0)


@pytest.mark.slow
def test_delta_of_second_run_includes_update_of_first(tgdga_run, tmp_path):
    first_model_directory = tgdga_run.run_training({"max_steps": 1}, lora=LORA)
    tgdga_run.directory = tmp_path / "second"
    tgdga_run.run_training({"max_steps": 1}, lora={"rank": 2, "alpha": 2}, backbone=str(first_model_directory))
    tensors = tgdga_run.read_weights("delta/delta.safetensors")
    assert tensors["backbone.model.encoder.layers.0.fc1.scale"].shape == (6,)
    assert tgdga_run.find_files_containing(str(tmp_path)) == []


@pytest.mark.parametrize(("backbone", "layer_name"), [("bart", "layers"), ("t5", "block")])
def test_add_lora_skips_frozen_encoder_layers(backbones, backbone, layer_name):
    model = TGDGAForConditionalGeneration.from_backbone(backbones[backbone], tiny_models.SMALL_LAYERS)
    names = " ".join(name for name, _ in add_lora(model, 2, 2, 1).named_parameters() if "lora_A" in name)
    assert f"decoder.{layer_name}.0." in names
    assert f"encoder.{layer_name}.0." not in names
