import pytest
from transformers import AutoConfig, T5Config

from modeling_tgdga import TGDGAConfig
from modeling_tgdga.errors import InputError
from modeling_tgdga.models.backbones.recurrent import RecurrentConfig


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph_size": 10, "graph_heads": 4}, "got 10 and 4"),
        ({"utterance_encoder": "lstm"}, "got 'lstm'"),
        ({"task": "translation"}, "got 'translation'"),
        ({"window_size": 0}, "positive, got 0"),
        ({"window_size": 1025}, r"\(1024\), got 1025"),
        ({"backbone_config": RecurrentConfig(), "use_pointer": False}, "`use_pointer` must be true"),
    ],
)
def test_config_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        TGDGAConfig(**options)


def test_task_and_window_size_survive_reload(tmp_path):
    TGDGAConfig(backbone_config=T5Config(), task="minutes", window_size=2048).save_pretrained(tmp_path)
    config = AutoConfig.from_pretrained(tmp_path)
    assert (config.task, config.max_source_length) == ("minutes", 2048)
