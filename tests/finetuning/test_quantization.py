import pytest
import torch

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.lora import add_lora
from modeling_tgdga.finetuning.quantization import quantize_frozen_layers
from support import tiny_models


def compute_gradients(model, inputs):
    model.zero_grad()
    model(**inputs).loss.backward()
    return torch.cat([parameter.grad.flatten() for name, parameter in model.named_parameters() if "lora_B" in name])


@pytest.mark.parametrize("backbone", ["bart", "t5"])
def test_quantize_frozen_layers_approximates_gradients_within_block(backbones, backbone):
    model, tokenizer = tiny_models.build_tgdga(backbones[backbone])
    peft_model = add_lora(model, 2, 2).eval()
    inputs = tokenizer(tiny_models.DIALOGUES[0], text_target=tiny_models.SUMMARIES[0], return_tensors="pt")
    expected_gradients = compute_gradients(peft_model, inputs)
    with quantize_frozen_layers(model):
        gradients = compute_gradients(peft_model, inputs)
    assert 0 < (gradients - expected_gradients).norm() < 0.15 * expected_gradients.norm()
    assert torch.equal(compute_gradients(peft_model, inputs), expected_gradients)


def test_recipe_rejects_quantization_in_bf16(tgdga_run):
    with pytest.raises(InputError, match=r"`lora\.quantize` requires fp32"):
        tgdga_run.run_training({"bf16": True}, lora={"rank": 2, "alpha": 2, "quantize": True})
