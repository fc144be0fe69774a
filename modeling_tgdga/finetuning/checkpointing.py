"""The run directory: the record that identifies its run, and its checkpoints."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from transformers.trainer import TRAINER_STATE_NAME

from ..errors import OutputExistsError
from ..hub.constants import list_bundled_checkpoints
from ..utils.files import check_output, compute_file_digest, write_atomically
from .preprocessing.sources import compute_dataset_digest
from .recipe import RECURRENT_BACKBONE, ClusterRecipe, Recipe, Source, TopicOptions, parse_recipe

_RECORD_NAME = "recipe.json"
_RESULT_PATTERNS = (f"**/checkpoint-*/{TRAINER_STATE_NAME}", "model/*.safetensors", "memory/*.safetensors")
# Options that name a location or a credential, or depend on the machine. None of them changes the trained model.
_UNRECORDED_OPTIONS = {"attn_implementation", "cache_dir", "offload_folder", "output_dir", "token", "hub_token"}
# These schedules have a state that depends on past validation losses.
_METRIC_SCHEDULER_TYPES = ("reduce_lr_on_plateau", "greedy")


class RunRecord(BaseModel):
    """The content of `recipe.json`, which holds no local path.

    Args:
        sections: the recipe without `training` and `generation`, with a content hash in place of each path.
        optimizer: the `training` options that the checkpoints' optimizer state depends on.
        is_finished: whether the saved model includes every step that was taken.
    """

    sections: dict[str, Any]
    optimizer: dict[str, Any]
    is_finished: bool = False


@dataclass(frozen=True)
class RunDirectory:
    """An output directory that is new, or holds an earlier part of the same run."""

    path: Path
    record: RunRecord
    is_resumed: bool

    @property
    def model_directory(self) -> Path:
        """The directory of the final model."""
        return self.path / "model"

    @property
    def has_final_model(self) -> bool:
        """Whether `model_directory` holds the model of the last step that was taken."""
        return self.record.is_finished and any(self.model_directory.glob("*.safetensors"))

    def write_record(self, is_finished: bool) -> None:
        """Create the directory, and write `record` with the value `is_finished`."""
        record = self.record.model_copy(update={"is_finished": is_finished})
        self.path.mkdir(parents=True, exist_ok=True)
        with write_atomically(self.path / _RECORD_NAME) as temporary_path:
            temporary_path.write_text(record.model_dump_json(indent=2), "utf-8")


def check_output_directory(output_directory: Path) -> None:
    """Check that a run can write to `output_directory`.

    Raises:
        InputError: if the directory is not writable.
        OutputExistsError: if it holds files but no run record.
    """
    check_output(
        output_directory, lambda path: (path / _RECORD_NAME).is_file(), is_directory=True, parameter="output_directory"
    )


def open_run_directory(output_directory: Path, recipe: Recipe, data_directory: Path) -> RunDirectory:
    """Determine whether a recipe starts a run in a directory or resumes one. Nothing is written.

    Args:
        output_directory: a directory that passed `check_output_directory`.
        recipe: the recipe.
        data_directory: the directory that relative data paths are resolved against.

    Returns:
        The directory, with the record of the run.

    Raises:
        InputError: if a data set cannot be read.
        OutputExistsError: if the directory holds results of other data, another starting model or another recipe.
    """
    record = _build_record(recipe, data_directory)
    if not any(path for pattern in _RESULT_PATTERNS for path in output_directory.glob(pattern)):
        return RunDirectory(output_directory, record, is_resumed=False)
    saved_record = _read_record(output_directory / _RECORD_NAME, recipe, data_directory)
    differences = [
        *(name for name, value in saved_record.sections.items() if record.sections.get(name) != value),
        *(f"training.{name}" for name, value in saved_record.optimizer.items() if record.optimizer.get(name) != value),
    ]
    if differences:
        raise OutputExistsError(
            f"{output_directory} holds a run with different `{differences[0]}` content or options, which cannot be "
            "resumed. Choose another output directory.",
            "output_directory",
        )
    return RunDirectory(output_directory, saved_record, is_resumed=True)


def find_last_checkpoint(output_directory: Path) -> Path | None:
    """Return the complete checkpoint with the highest step, or `None`. The Trainer writes the state file last."""
    checkpoints_by_step = {}
    for state_path in output_directory.glob(f"checkpoint-*/{TRAINER_STATE_NAME}"):
        try:
            checkpoints_by_step[json.loads(state_path.read_bytes())["global_step"]] = state_path.parent
        except json.JSONDecodeError:  # the process was killed while writing it
            continue
    return checkpoints_by_step[max(checkpoints_by_step)] if checkpoints_by_step else None


def _build_record(recipe: Recipe, data_directory: Path) -> RunRecord:
    def describe_source(source: Source, default_split: str = "train") -> dict[str, Any]:
        digest = compute_dataset_digest(source.open_dataset(data_directory, default_split))
        return source.model_dump(mode="json") | {"file": digest}

    sections = recipe.model_dump(mode="json", exclude={"training", "generation"})
    sections["backbone"] = _identify_backbone(recipe.backbone)
    sections["backbone_options"] = _drop_unrecorded_options(sections["backbone_options"])
    sections["data"] = {
        "train": list(map(describe_source, recipe.data.train)),
        "validation": recipe.data.validation and describe_source(recipe.data.validation, "validation"),
    }
    if isinstance(recipe, ClusterRecipe) and recipe.memory is not None:
        sections["memory"] = {
            "data": list(map(describe_source, recipe.memory.data)),
            "training": _drop_unrecorded_options(sections["memory"]["training"]),
        }
    return RunRecord(sections=sections, optimizer=_get_optimizer_options(recipe.training))


def _read_record(path: Path, recipe: Recipe, data_directory: Path) -> RunRecord:
    """Read a record, or convert the plain recipe that release 0.1.0 saved under the same name."""
    try:
        return RunRecord.model_validate_json(path.read_bytes())
    except ValidationError:
        record = _build_record(parse_recipe(json.loads(path.read_bytes()), str(path)), data_directory)
    if record.sections.get("topics") == TopicOptions().model_dump() and not getattr(recipe, "topics", None):
        record.sections["topics"] = None  # that release saved the default options for an absent section
    return RunRecord(sections=record.sections, optimizer={}, is_finished=True)


def _identify_backbone(backbone: str) -> str:
    """Return a bundled name or a Hub id unchanged, and a hash of the weights for a directory."""
    if backbone in (RECURRENT_BACKBONE, *list_bundled_checkpoints()) or not Path(backbone).is_dir():
        return backbone
    file_digests = map(compute_file_digest, sorted(Path(backbone).glob("*.safetensors")))
    return f"sha256:{hashlib.sha256(''.join(file_digests).encode()).hexdigest()}"


def _drop_unrecorded_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _UNRECORDED_OPTIONS}


def _get_optimizer_options(training_options: dict[str, Any]) -> dict[str, Any]:
    has_metric_scheduler = training_options.get("lr_scheduler_type") in _METRIC_SCHEDULER_TYPES
    scheduler_names = ("lr_scheduler_type", "lr_scheduler_kwargs", "learning_rate")
    return {
        "optim": training_options.get("optim"),
        "fp16": bool(training_options.get("fp16")),
        **{name: training_options.get(name) if has_metric_scheduler else None for name in scheduler_names},
    }
