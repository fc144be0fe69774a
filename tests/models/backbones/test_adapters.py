import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM, PegasusConfig, T5Config

from modeling_tgdga import TGDGAConfig
from modeling_tgdga.models.backbones.adapters import get_backbone_adapter, get_max_source_length
from support import tiny_models


@pytest.fixture
def untied_t5_directory(backbones, tmp_path):
    """A T5 in the format of FLAN-T5: a separate output head, and no scaling of the decoder's output."""
    directory = shutil.copytree(backbones["t5"], tmp_path / "t5")
    config = json.loads((directory / "config.json").read_text())
    del config["scale_decoder_outputs"]
    (directory / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    tensors = load_file(directory / "model.safetensors")
    tensors = {name: tensor.clone() for name, tensor in tensors.items()}
    tensors["lm_head.weight"] = tensors["shared.weight"].flip(0)
    save_file(tensors, directory / "model.safetensors", {"format": "pt"})
    return str(directory)


@pytest.mark.parametrize("backbone_name", ["bart", "t5", "untied-t5"])
def test_vocabulary_logits_equal_backbone_logits(backbones, untied_t5_directory, backbone_name):
    backbone = AutoModelForSeq2SeqLM.from_pretrained(backbones.get(backbone_name, untied_t5_directory))
    if backbone_name == "bart":
        backbone.final_logits_bias[0, 7] = 3.0
    token_ids = torch.tensor([[5, 6, 7]])
    output = backbone(token_ids, decoder_input_ids=token_ids, output_hidden_states=True)
    logits = get_backbone_adapter(backbone.config).compute_vocabulary_logits(backbone, output.decoder_hidden_states[-1])
    assert_close(logits, output.logits)


@pytest.mark.parametrize("build_model", [tiny_models.build_tgdga, tiny_models.build_memsum])
def test_untied_t5_head_survives_from_backbone_and_reload(untied_t5_directory, build_model, tmp_path):
    tensors = load_file(f"{untied_t5_directory}/model.safetensors")
    model, _ = build_model(untied_t5_directory)
    model.save_pretrained(tmp_path / "model")
    for loaded_model in (model, AutoModel.from_pretrained(tmp_path / "model")):
        assert torch.equal(loaded_model.get_output_embeddings().weight, tensors["lm_head.weight"])
        assert torch.equal(loaded_model.get_input_embeddings().weight, tensors["shared.weight"])
        assert loaded_model.backbone.get_encoder().embed_tokens.weight is loaded_model.get_input_embeddings().weight
        assert not loaded_model.config.backbone_config.scale_decoder_outputs


def test_t5_decoder_may_be_deeper_than_encoder():
    backbone_config = T5Config(
        vocab_size=30, d_model=8, d_ff=8, num_layers=1, num_decoder_layers=2, decoder_start_token_id=0
    )
    model = AutoModel.from_config(TGDGAConfig(backbone_config=backbone_config, **tiny_models.SMALL_LAYERS)).eval()
    structure_ids = dict.fromkeys(("utterance_ids", "speaker_ids", "topic_ids"), torch.tensor([[1, 1, 0]]))
    ids = model.generate(torch.tensor([[5, 6, 1]]), **structure_ids, min_new_tokens=3, max_new_tokens=3, num_beams=2)
    assert ids.shape == (1, 4)


def test_max_source_length_accepts_other_model_types():
    assert get_max_source_length(PegasusConfig(max_position_embeddings=77)) == 77
