import pytest

from modeling_tgdga.errors import InputError

LORA = {"rank": 2, "alpha": 2}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"model": {"use_grpah": False}}, "use_grpah"),
        ({"model": {"use_graph": "maybe"}}, "use_graph"),
        ({"generation": {"beams": 2}}, "beams"),
        ({"generation": {"temperature": 0.7}, "lora": LORA}, "temperature"),
        ({"generation": {"num_beams": "four"}}, "`generation` section"),
        ({"generation": {"repetition_penalty": -1.0}}, "penalty"),
        ({"backbone_options": {"drop_out": 0.0}}, "drop_out"),
        ({"backbone_options": {"activation_function": "relu"}, "lora": LORA}, "activation_function"),
        ({"backbone": "recurrent", "backbone_options": {"cell": "rnn"}}, "cell"),
        ({"backbone": "recurrent", "lora": LORA}, "remove the `lora` section"),
    ],
)
def test_invalid_model_option_fails_before_first_step(tgdga_run, sections, message):
    with pytest.raises(InputError, match=message):
        tgdga_run.run_training({"save_steps": 1}, **sections)
    assert tgdga_run.list_checkpoints() == []


def test_adapter_is_rejected_as_starting_model(tgdga_run, tmp_path):
    (tmp_path / "adapter").mkdir()
    (tmp_path / "adapter/adapter_config.json").write_text("{}")
    with pytest.raises(InputError, match="is a LoRA adapter"):
        tgdga_run.run_training(backbone=str(tmp_path / "adapter"))
