import json
import shutil

import pytest
from torch.testing import assert_close

from modeling_tgdga.errors import InputError, OutputExistsError
from modeling_tgdga.finetuning import runner
from modeling_tgdga.finetuning.checkpointing import find_last_checkpoint
from support import tiny_models

LORA = {"rank": 4, "alpha": 8}


def test_find_last_checkpoint_skips_incomplete_checkpoints(tmp_path):
    for step, state in {2: '{"global_step": 2}', 10: '{"global_step": 10}', 12: '{"global_', 14: None}.items():
        (tmp_path / f"checkpoint-{step}").mkdir()
        if state is not None:
            (tmp_path / f"checkpoint-{step}/trainer_state.json").write_text(state)
    assert find_last_checkpoint(tmp_path) == tmp_path / "checkpoint-10"


def test_directory_with_other_files_is_rejected(tgdga_run):
    (tgdga_run.directory / "model").mkdir(parents=True)
    with pytest.raises(OutputExistsError):
        tgdga_run.run_training()


def test_unwritable_directory_is_rejected(tgdga_run):
    tgdga_run.directory = tgdga_run.data_directory / "rows.jsonl/run"
    with pytest.raises(InputError, match="not writable"):
        tgdga_run.run_training()


@pytest.mark.parametrize("save_strategy", ["steps", "no"])
def test_changed_run_is_rejected(tgdga_run, backbones, save_strategy):
    tgdga_run.run_training({"max_steps": 1, "save_strategy": save_strategy})
    with pytest.raises(OutputExistsError, match="different `lora`"):
        tgdga_run.run_training(lora=LORA)
    with pytest.raises(OutputExistsError, match="different `backbone`"):
        tgdga_run.run_training(backbone=backbones["bart"])
    with pytest.raises(OutputExistsError, match=r"different `training\.optim`"):
        tgdga_run.run_training({"optim": "sgd"})
    first_row, *other_rows = tiny_models.TRAINING_ROWS["tgdga"]
    tgdga_run.write_rows([first_row | {"summary": "Ana bought tickets."}, *other_rows])
    with pytest.raises(OutputExistsError, match="different `data`"):
        tgdga_run.run_training()


def test_run_resumes_with_moved_data_and_backbone(tgdga_run, tgdga_directory, tmp_path):
    tgdga_run.run_training({"max_steps": 1})
    (tmp_path / "rows.jsonl").rename(tmp_path / "moved.jsonl")
    tgdga_run.run_training(
        backbone=str(shutil.copytree(tgdga_directory, tmp_path / "moved")), data={"train": "moved.jsonl"}
    )
    assert tgdga_run.list_checkpoints() == ["checkpoint-1", "checkpoint-2", "checkpoint-4"]


def test_finished_run_fails_unless_generation_section_changed(tgdga_run, lora):
    tgdga_run.run_training({"max_steps": 1}, lora=lora, generation={"num_beams": 3})
    expected_weights = tgdga_run.read_weights()
    with pytest.raises(OutputExistsError, match="No step remains"):
        tgdga_run.run_training({"max_steps": 1, "learning_rate": 0.5}, lora=lora, generation={"num_beams": 3})
    tgdga_run.run_training({"max_steps": 1}, lora=lora, generation={"num_beams": 2})
    assert tgdga_run.read_json("model/generation_config.json")["num_beams"] == 2
    assert_close(tgdga_run.read_weights(), expected_weights, atol=0, rtol=0)


def test_extended_run_interrupted_before_saving_replaces_outdated_model(tgdga_run, monkeypatch):
    def interrupt_saving(*_):
        raise KeyboardInterrupt

    tgdga_run.run_training({"max_steps": 1})
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_save_full_model", interrupt_saving)
        with pytest.raises(KeyboardInterrupt):
            tgdga_run.run_training({"max_steps": 3})
    tgdga_run.run_training({"max_steps": 3})
    assert_close(tgdga_run.read_weights(), tgdga_run.read_weights("checkpoint-3/model.safetensors"), atol=0, rtol=0)
    assert tgdga_run.list_checkpoints() == ["checkpoint-1", "checkpoint-2", "checkpoint-3"]


def test_run_directory_of_release_0_1_0_resumes(tgdga_run, tgdga_directory):
    tgdga_run.run_training({"max_steps": 2}, lora=LORA)
    shutil.rmtree(tgdga_run.directory / "base")
    released_record = {
        "architecture": "tgdga",
        "backbone": tgdga_directory,
        "data": {"train": [{"file": "rows.jsonl", "rows": None}], "validation": None},
        "lora": {**LORA, "keep": 1.0},
        "topics": {"num_topics": 50, "words_per_topic": 100},
    }
    (tgdga_run.directory / "recipe.json").write_text(json.dumps(released_record))
    with pytest.raises(OutputExistsError, match="different `lora`"):
        tgdga_run.run_training()
    with pytest.raises(OutputExistsError, match="No step remains"):
        tgdga_run.run_training({"max_steps": 2}, lora=LORA)
    tgdga_run.run_training(lora=LORA)
    assert tgdga_run.list_checkpoints() == ["checkpoint-2", "checkpoint-4"]
    assert tgdga_run.find_files_containing(tgdga_directory) == []
