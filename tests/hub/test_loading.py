import json
import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from torch.testing import assert_close
from transformers import AutoModel

from modeling_tgdga.errors import InputError, ModelNotFoundError
from modeling_tgdga.hub.loading import load_model, resolve_base_directory


@pytest.fixture
def expected_weights(tgdga_directory, tmp_path):
    """Save `base` and an `adapter` that names it by a relative path, and return the merged weights."""
    base_directory = shutil.copytree(tgdga_directory, tmp_path / "base")
    torch.manual_seed(0)
    lora_config = LoraConfig(r=2, target_modules=["fc1"], init_lora_weights=False)
    adapted_model = get_peft_model(AutoModel.from_pretrained(base_directory), lora_config)
    adapted_model.save_pretrained(tmp_path / "adapter")
    set_base_model(tmp_path / "adapter", "../base")
    return adapted_model.merge_and_unload().state_dict()


def set_base_model(adapter_directory, base_model):
    path = adapter_directory / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"base_model_name_or_path": base_model}))


def test_load_model_merges_adapter(expected_weights, tmp_path):
    assert_close(load_model(str(tmp_path / "adapter"), torch.float32).state_dict(), expected_weights)


def test_load_model_takes_moved_base_as_backbone(expected_weights, tmp_path, monkeypatch):
    (tmp_path / "other/working").mkdir(parents=True)
    moved_directory = (tmp_path / "base").rename(tmp_path / "other/base")
    monkeypatch.chdir(tmp_path / "other/working")
    with pytest.raises(ModelNotFoundError, match=r"\.\./base does not exist"):
        load_model(str(tmp_path / "adapter"), torch.float32)
    assert_close(load_model(str(tmp_path / "adapter"), torch.float32, moved_directory).state_dict(), expected_weights)


@pytest.mark.usefixtures("expected_weights")
def test_resolve_base_directory_accepts_absolute_path_and_hub_id(hub, tgdga_directory, tmp_path):
    set_base_model(tmp_path / "adapter", tgdga_directory)
    assert resolve_base_directory(str(tmp_path / "adapter")) == tgdga_directory
    hub.add_model("org/base", tgdga_directory)
    set_base_model(tmp_path / "adapter", "org/base")
    assert "models--org--base" in resolve_base_directory(str(tmp_path / "adapter"))


@pytest.mark.usefixtures("expected_weights")
def test_resolve_base_directory_rejects_incomplete_adapter(tmp_path):
    set_base_model(tmp_path / "adapter", None)
    with pytest.raises(InputError, match="base_model_name_or_path"):
        resolve_base_directory(str(tmp_path / "adapter"))
    (tmp_path / "adapter/adapter_model.safetensors").rename(tmp_path / "adapter/adapter_model.bin")
    with pytest.raises(InputError, match="pickled weights are not loaded"):
        resolve_base_directory(str(tmp_path / "adapter"))
