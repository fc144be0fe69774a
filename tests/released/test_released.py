"""Each directory holds files that a release saved, with `expected.json`: its outputs for one input.

Add directories for new releases, and never modify existing ones. `bart-backbone` is the backbone of the deltas, and
`tgdga` is the base model of `tgdga-lora`.
"""

import json
from pathlib import Path

import pytest
import torch
from peft import PeftModel
from transformers import AutoModel, AutoTokenizer

import modeling_tgdga
from modeling_tgdga.hub.delta import merge_delta
from modeling_tgdga.hub.loading import load_model

RELEASED_DIRECTORY = Path(__file__).parent


def assert_released_outputs(model, tokenizer, fixture_name):
    expected = json.loads((RELEASED_DIRECTORY / fixture_name / "expected.json").read_text())
    inputs = tokenizer(expected["input"], return_tensors="pt")
    assert {name: ids[0].tolist() for name, ids in inputs.items()} == expected["encoding"]
    reference_output = model.generate(**inputs, return_dict_in_generate=True, output_scores=True)
    for output in (reference_output, modeling_tgdga.generate(model, details=True, **inputs)):
        assert output.sequences[0].tolist() == expected["ids"]
        assert output.sequences_scores.item() == pytest.approx(expected["score"], abs=1e-4)
    if fixture_name not in ("tgdga", "memsum"):  # These two record no loss.
        batch = tokenizer(expected["input"], text_target=expected["summary"], return_tensors="pt")
        assert model(**batch).loss.item() == pytest.approx(expected["loss"], abs=1e-4)


@pytest.mark.parametrize("fixture_name", ["tgdga", "memsum", "tgdga-lstm", "memsum-gru", "pointer-generator"])
def test_checkpoint_reproduces_released_outputs(fixture_name):
    model_directory = RELEASED_DIRECTORY / fixture_name
    model, loading_info = AutoModel.from_pretrained(model_directory, output_loading_info=True)
    assert not any(loading_info.values())
    assert model.config.languages is None
    assert_released_outputs(model, AutoTokenizer.from_pretrained(model_directory), fixture_name)


@pytest.mark.parametrize("fixture_name", ["tgdga-delta", "memsum-delta"])
def test_delta_reproduces_released_outputs(fixture_name, tmp_path):
    merge_delta(RELEASED_DIRECTORY / fixture_name, tmp_path, str(RELEASED_DIRECTORY / "bart-backbone"))
    assert_released_outputs(AutoModel.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path), fixture_name)


@pytest.mark.parametrize("loader", ["hub", "peft"])
def test_lora_adapter_reproduces_released_outputs(loader, monkeypatch):
    monkeypatch.chdir(RELEASED_DIRECTORY)  # The adapter names its base model by a relative path.
    if loader == "hub":
        model = load_model("tgdga-lora", torch.float32)
    else:
        model = PeftModel.from_pretrained(AutoModel.from_pretrained("tgdga"), "tgdga-lora", torch_device="cpu")
        model = model.merge_and_unload()
    assert_released_outputs(model, AutoTokenizer.from_pretrained("tgdga"), "tgdga-lora")
