import copy
import weakref
from types import SimpleNamespace

import pytest
import torch
import transformers
from torch.testing import assert_close
from transformers import AutoTokenizer

from modeling_tgdga import MemSumForConditionalGeneration, TGDGAForConditionalGeneration
from modeling_tgdga.errors import InputError
from modeling_tgdga.models.layers.coverage_cache import CoverageCache
from support import tiny_models


@pytest.fixture
def tokenizer(model_directory):
    return AutoTokenizer.from_pretrained(model_directory)


@pytest.fixture
def inputs(tokenizer):
    return tokenizer(tiny_models.DIALOGUES[:2], padding=True, return_tensors="pt")


def test_forward_rejects_left_padding(model, tokenizer):
    with pytest.raises(InputError, match="Left padding"):
        model.generate(**tokenizer(tiny_models.DIALOGUES, padding=True, padding_side="left", return_tensors="pt"))


def test_forward_rejects_input_over_limit(model, inputs):
    model.config.max_input_tokens = 10
    with pytest.raises(InputError, match="the limit is 10"):
        model.generate(**inputs)


def test_forward_requires_labels_or_decoder_inputs(model, inputs):
    with pytest.raises(InputError, match="Pass `labels` or `decoder_input_ids`"):
        model(**inputs)


def test_forward_rejects_summary_longer_than_decoder(model, inputs):
    assert model(**inputs, labels=torch.full((2, tiny_models.WINDOW), 9)).loss.isfinite()
    with pytest.raises(InputError, match="129 tokens, but the decoder's limit is 128"):
        model(**inputs, labels=torch.full((2, tiny_models.WINDOW + 1), 9))


def test_generate_rejects_assisted_decoding(model, tokenizer):
    inputs = tokenizer(tiny_models.DIALOGUES[0], return_tensors="pt")
    with pytest.raises(InputError, match="assisted decoding"):
        model.generate(**inputs, num_beams=1, prompt_lookup_num_tokens=3)


def test_prepare_cache_for_generation_hook_creates_coverage_cache(model, inputs, monkeypatch):
    monkeypatch.delattr(CoverageCache, "convert_caller_cache")
    cache = model.generate(**inputs, num_beams=1, return_dict_in_generate=True).cache
    assert type(cache) is CoverageCache
    assert cache.coverage.sum() > 0


def test_encoder_hook_runs_in_forward_and_generate(model, inputs):
    state_dict_keys = list(model.state_dict())
    outputs = []
    model.get_encoder().register_forward_hook(lambda module, arguments, output: outputs.append(output))
    model(**inputs, labels=torch.full((2, 3), 9))
    model.generate(**inputs, max_length=3)
    assert len(outputs) == 2
    assert list(model.state_dict()) == state_dict_keys


def test_encoder_follows_replaced_layers_and_mode(model):
    assert not model.get_encoder().training
    model.pointer_encoder = copy.deepcopy(model.pointer_encoder)
    assert model.train().get_encoder().pointer_encoder is model.pointer_encoder
    assert model.get_encoder().training
    model_copy = copy.deepcopy(model)
    assert model_copy.get_encoder().pointer_encoder is model_copy.pointer_encoder


def test_encoder_does_not_keep_model_alive(model):
    model_copy = copy.deepcopy(model)
    encoder = model_copy.get_encoder()
    model_reference = weakref.ref(model_copy)
    del model_copy
    assert model_reference() is None
    assert encoder.config.model_type == model.config.model_type


def test_backbone_argument_replaces_encoder_and_output_head(model, inputs):
    modified_model = copy.deepcopy(model)
    modified_model.backbone.get_encoder().layernorm_embedding.weight.data.neg_()
    modified_model.backbone.lm_head.weight = torch.nn.Parameter(-model.backbone.lm_head.weight)
    backbone = SimpleNamespace(
        get_encoder=modified_model.backbone.get_encoder, get_output_embeddings=modified_model.get_output_embeddings
    )
    source = model.get_encoder(backbone=backbone)(**inputs)
    assert_close(source.last_hidden_state, modified_model.get_encoder()(**inputs).last_hidden_state)
    assert not torch.allclose(source.last_hidden_state, model.get_encoder()(**inputs).last_hidden_state)

    arguments = (source.last_hidden_state[:, :3], inputs["input_ids"][:, :3], 0, source, None)
    log_probs, _ = model.predict_log_probs(*arguments, backbone=backbone)
    assert_close(log_probs, modified_model.predict_log_probs(*arguments)[0])
    assert not torch.allclose(log_probs, model.predict_log_probs(*arguments)[0])


def test_encoder_output_declares_its_source_axis_fields(model, tokenizer):
    inputs = tokenizer(tiny_models.DIALOGUES[2], return_tensors="pt")
    source = model.get_encoder()(**inputs, length_budget=torch.tensor([40]))
    source_shape = source.source_ids.shape
    assert {name for name, value in source.items() if value.shape[:2] == source_shape} == set(source.source_axis_fields)
    assert source.length_budget.shape == (1,)


def test_from_backbone_applies_dtype_to_added_layers(model, inputs, backbones):
    half_model = type(model).from_backbone(backbones["bart"], dtype=torch.bfloat16)
    assert half_model.pointer_encoder.norm.weight.dtype == torch.bfloat16
    assert half_model(**inputs, labels=torch.full((2, 3), 9)).loss.isfinite()


def test_from_backbone_continues_from_checkpoint(model, model_directory):
    loaded_model = type(model).from_backbone(model_directory, {"languages": ["de"]}, dropout=0.3)
    assert_close(loaded_model.state_dict(), model.state_dict())
    assert loaded_model.config.languages == ["de"]
    assert loaded_model.get_decoder().dropout == 0.3


def test_from_backbone_validates_options_for_checkpoint(memsum_directory):
    with pytest.raises(InputError, match="`hop_kind` must be one of"):
        MemSumForConditionalGeneration.from_backbone(memsum_directory, {"hop_kind": "episodic"})


def test_from_backbone_rejects_other_architecture(memsum_directory):
    with pytest.raises(InputError, match="is a memsum model, but a tgdga model is required"):
        TGDGAForConditionalGeneration.from_backbone(memsum_directory)


def test_untied_output_head_reloads_without_warning(backbones, tmp_path, monkeypatch):
    backbone = transformers.AutoModelForSeq2SeqLM.from_pretrained(backbones["t5"])
    backbone.lm_head.weight = torch.nn.Parameter(torch.rand_like(backbone.lm_head.weight))
    backbone.save_pretrained(tmp_path / "backbone")
    TGDGAForConditionalGeneration.from_backbone(tmp_path / "backbone").save_pretrained(tmp_path / "model")
    monkeypatch.setattr(transformers.modeling_utils.logger, "warning", pytest.fail)
    model = TGDGAForConditionalGeneration.from_pretrained(tmp_path / "model")
    model.tie_weights()
    assert torch.equal(model.get_output_embeddings().weight, backbone.lm_head.weight)
    assert torch.equal(model.get_decoder().embed_tokens.weight, backbone.shared.weight)
