import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.trainer import ResumableTrainer
from support import tiny_models

MEMORY = {"data": "rows.jsonl", "training": {"max_steps": 3, "learning_rate": 0.02}}


def test_memory_is_trained_once_and_then_frozen(memsum_run, memsum_directory, lora):
    memsum_run.run_training({"max_steps": 1}, memory=MEMORY, lora=lora)
    memory_path = memsum_run.directory / "memory/memory.safetensors"
    modification_time = memory_path.stat().st_mtime_ns
    model = AutoModel.from_pretrained(memsum_run.run_training({"max_steps": 2}, memory=MEMORY, lora=lora))
    assert memory_path.stat().st_mtime_ns == modification_time

    stage_weights = memsum_run.read_weights(memory_path)
    assert_close(model.memory.state_dict(), stage_weights, atol=1e-4, rtol=1e-3)  # a delta stores fp16
    initial_weights = AutoModel.from_pretrained(memsum_directory).memory.state_dict()
    assert max((stage_weights[name] - weight).abs().max() for name, weight in initial_weights.items()) > 0.01
    assert memsum_run.find_files_containing(str(memsum_run.data_directory)) == []


def test_generator_trains_in_bf16_after_fp32_memory_stage(memsum_run, monkeypatch):
    def record_precision(trainer):
        precisions.append(trainer.accelerator.mixed_precision)
        train_or_resume(trainer)

    precisions = []
    train_or_resume = ResumableTrainer.train_or_resume
    monkeypatch.setattr(ResumableTrainer, "train_or_resume", record_precision)
    memsum_run.run_training({"max_steps": 1, "bf16": True}, memory=MEMORY, lora={"rank": 2, "alpha": 2})
    assert precisions == ["no", "bf16"]
    assert {weight.dtype for weight in memsum_run.read_weights().values() if weight.is_floating_point()} == {
        torch.float32
    }


def test_stage_interrupted_after_last_checkpoint_finishes_without_extra_step(memsum_run):
    memsum_run.run_training({"max_steps": 1}, memory=MEMORY)
    expected_weights = memsum_run.read_weights("memory/memory.safetensors")
    (memsum_run.directory / "memory/memory.safetensors").unlink()
    memsum_run.run_training({"max_steps": 2}, memory=MEMORY)
    assert_close(memsum_run.read_weights("memory/memory.safetensors"), expected_weights, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"training": {"eval_strategy": "epoch"}}, "`training` section"),
        ({"generation": {"temperature": 0.7}}, "`generation` section"),
        ({"memory": MEMORY | {"training": {"epochs": 1}}}, "`memory.training` section"),
        ({"data": {"train": "long.jsonl"}, "guard_targets": False}, r"The summary of .*long\.jsonl, line 1 has"),
    ],
)
def test_invalid_recipe_fails_before_memory_stage(memsum_run, sections, message):
    long_row = {"documents": ["The train leaves at six."], "summary": "The train leaves at six. " * 50}
    tiny_models.write_rows(memsum_run.data_directory / "long.jsonl", [long_row])
    with pytest.raises(InputError, match=message):
        memsum_run.run_training(**{"memory": MEMORY, **sections})
    assert memsum_run.list_checkpoints() == []
