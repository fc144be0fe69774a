import pytest
from transformers import AutoConfig, BartConfig, BertConfig, T5Config

from modeling_tgdga import MemSumConfig, TGDGAConfig
from modeling_tgdga.errors import InputError
from modeling_tgdga.models.backbones.recurrent import RecurrentConfig


def test_config_rejects_unsupported_backbone():
    with pytest.raises(InputError, match="got 'bert'"):
        TGDGAConfig(backbone_config=BertConfig())


@pytest.mark.parametrize("config_class", [TGDGAConfig, MemSumConfig])
def test_languages_survive_reload(config_class, tmp_path):
    assert config_class().languages is None
    config_class(languages=["en", "de"]).save_pretrained(tmp_path)
    assert AutoConfig.from_pretrained(tmp_path).languages == ["en", "de"]


@pytest.mark.parametrize("code", ["English", "EN", "en-US", ""])
def test_config_rejects_invalid_language_code(code):
    with pytest.raises(InputError, match="ISO 639"):
        TGDGAConfig(languages=[code])


def test_saved_config_has_no_backbone_path(tmp_path):
    config = TGDGAConfig(backbone_config=BartConfig(name_or_path="/home/ana/bart"))
    config.save_pretrained(tmp_path)
    assert "/home/ana" not in (tmp_path / "config.json").read_text()
    assert config.backbone_config.name_or_path == "/home/ana/bart"


@pytest.mark.parametrize(
    ("backbone_config", "expected_limits"),
    [(BartConfig(max_position_embeddings=90), (90, 90)), (T5Config(), (512, None)), (RecurrentConfig(), (1024, None))],
    ids=["bart", "t5", "recurrent"],
)
def test_length_limits_follow_backbone(backbone_config, expected_limits):
    config = MemSumConfig(backbone_config=backbone_config)
    assert (config.max_source_length, config.max_target_length) == expected_limits
