import json

import pytest
from safetensors.torch import load

from modeling_tgdga.finetuning.recipe import parse_recipe
from modeling_tgdga.finetuning.runner import run_recipe
from support import tiny_models

TRAINING_OPTIONS = {
    "max_steps": 4,
    "save_steps": 2,
    "per_device_train_batch_size": 2,
    "learning_rate": 0.01,
    "logging_steps": 1,
    "use_cpu": True,
    "bf16": False,
    "disable_tqdm": True,
}


class TrainingRun:
    """A data directory with `rows.jsonl`, and a run directory inside it."""

    def __init__(self, data_directory, backbone, architecture):
        self.data_directory = data_directory
        self.directory = data_directory / "run"
        self.sections = {"architecture": architecture, "backbone": backbone, "data": {"train": "rows.jsonl"}}
        self.write_rows(tiny_models.TRAINING_ROWS[architecture])

    def write_rows(self, rows):
        return tiny_models.write_rows(self.data_directory / "rows.jsonl", rows)

    def build_recipe(self, training=None, **sections):
        return parse_recipe({**self.sections, "training": TRAINING_OPTIONS | (training or {}), **sections})

    def run_training(self, training=None, **sections):
        return run_recipe(self.build_recipe(training, **sections), self.data_directory, self.directory)

    def read_weights(self, name="model/model.safetensors"):
        return load((self.directory / name).read_bytes())

    def read_json(self, name):
        return json.loads((self.directory / name).read_text())

    def read_history(self, step, key):
        """Return `key` by step, from the log of the checkpoint at `step`."""
        history = self.read_json(f"checkpoint-{step}/trainer_state.json")["log_history"]
        return {entry["step"]: entry[key] for entry in history if key in entry}

    def list_checkpoints(self):
        return sorted(str(path.relative_to(self.directory)) for path in self.directory.rglob("checkpoint-*"))

    def find_files_containing(self, text):
        paths = filter(lambda path: path.is_file(), self.directory.rglob("*"))
        return [path for path in paths if text.lower().encode() in path.read_bytes().lower()]


@pytest.fixture
def tgdga_run(tmp_path, tgdga_directory):
    return TrainingRun(tmp_path, tgdga_directory, "tgdga")


@pytest.fixture
def memsum_run(tmp_path, memsum_directory):
    return TrainingRun(tmp_path, memsum_directory, "memsum")


@pytest.fixture(params=[None, pytest.param({"rank": 4, "alpha": 8}, marks=pytest.mark.slow)], ids=["full", "lora"])
def lora(request):
    return request.param
