import pytest
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from transformers import AutoConfig, AutoModel

from modeling_tgdga.decoding import eligibility
from modeling_tgdga.decoding.backends.cpu import backend as cpu_backend
from modeling_tgdga.decoding.eligibility import select_load_dtype, supports_fast_path, unwrap_model
from support import tiny_models


def test_supports_fast_path_rejects_training_and_autocast(model):
    assert supports_fast_path(model, {})
    with torch.autocast("cpu"):
        assert not supports_fast_path(model, {})
    assert not supports_fast_path(model.train(), {})


def test_supports_fast_path_rejects_recurrent_backbone(backbones):
    model, _ = tiny_models.build_tgdga(backbones["lstm"])
    assert not supports_fast_path(model, {})


def test_supports_fast_path_rejects_peft_features_of_wrapper(tgdga_directory):
    model = AutoModel.from_pretrained(tgdga_directory)
    lora_model = get_peft_model(model, LoraConfig(target_modules=["fc2"])).eval()
    assert unwrap_model(lora_model) is model
    assert supports_fast_path(lora_model, {})
    assert not supports_fast_path(lora_model, {"adapter_names": ["default"]})
    sizes = {"num_virtual_tokens": 2, "token_dim": 20, "num_layers": 2, "num_attention_heads": 2}
    prompt_config = PromptTuningConfig(task_type="SEQ_2_SEQ_LM", **sizes)
    assert not supports_fast_path(get_peft_model(AutoModel.from_pretrained(tgdga_directory), prompt_config).eval(), {})


@pytest.mark.parametrize(
    ("is_plain", "device_type", "has_int8", "has_bf16", "exact", "expected_dtype"),
    [
        (False, "cpu", True, True, False, torch.float32),
        (False, "cpu", False, True, False, torch.bfloat16),
        (True, "cpu", True, True, False, torch.bfloat16),
        (False, "cuda", True, True, False, torch.bfloat16),
        (False, "cuda", True, True, True, torch.float32),
        (False, "cuda", True, False, False, torch.float32),
    ],
)
def test_select_load_dtype_prefers_bf16_without_int8(
    backbones, tgdga_directory, monkeypatch, is_plain, device_type, has_int8, has_bf16, exact, expected_dtype
):
    monkeypatch.setattr(cpu_backend, "select_instruction_set", lambda: object() if has_int8 else None)
    monkeypatch.setattr(eligibility, "supports_bf16", lambda device: has_bf16)
    config = AutoConfig.from_pretrained(backbones["bart"] if is_plain else tgdga_directory)
    assert select_load_dtype(config, torch.device(device_type), exact) == expected_dtype
