"""The recipe of a run that names a data set or a recipe file, with the caller's overrides applied."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import AutoConfig, BartConfig, T5Config

from ..data.columns import Row
from ..data.examples import read_examples
from ..decoding.backends.cpu.int8_linear import select_instruction_set
from ..hub.bundled import resolve_model_directory
from ..hub.constants import CHAT_SUMMARY_CHECKPOINT, DEFAULT_CLUSTER_CHECKPOINT, MINUTES_CHECKPOINT
from ..models.backbones.adapters import get_backbone_adapter
from ..models.configuration_utils import SummarizerConfig
from ..schema.cluster import Cluster
from ..utils.devices import select_device, supports_bf16
from .input_paths import check_input_paths, is_recipe_file
from .lora import check_is_full_model
from .recipe import Recipe, Source, load_recipe, parse_recipe

_DEFAULT_BACKBONES = {
    "tgdga": (CHAT_SUMMARY_CHECKPOINT, BartConfig),
    "memsum": (DEFAULT_CLUSTER_CHECKPOINT, BartConfig),
    "minutes": (MINUTES_CHECKPOINT, T5Config),
}
_T5_MINUTES_MODEL_OPTIONS = {"graph_size": 128, "use_pointer": False, "window_size": 2048}
_DEFAULT_LORA_OPTIONS = {"rank": 16, "alpha": 32}
_DEFAULT_TRAINING_OPTIONS = {
    "per_device_train_batch_size": 4,
    "num_train_epochs": 1,
    "learning_rate": 3e-4,
    "warmup_steps": 0.05,
    "adam_beta2": 0.99,
    "weight_decay": 0.01,
    "logging_steps": 20,
    "save_steps": 50,
    "save_total_limit": 2,
    "seed": 0,
}


@dataclass(frozen=True)
class RecipeOverrides:
    """Values that replace those of a recipe.

    Args:
        backbone: the starting model.
        validation: the validation data set.
        split: the split of every training source.
        source_options: keys of `Source` that apply to every training and validation source.
    """

    backbone: str | None = None
    validation: Path | None = None
    split: str | None = None
    source_options: dict[str, str | bool] = field(default_factory=dict)


def resolve_recipe(input_path: Path, data_directory: Path, overrides: RecipeOverrides) -> Recipe:
    """Load a recipe file, or build the default recipe for a data set.

    Args:
        input_path: a recipe file, or a data set's path or `hf://datasets/ORG/NAME` URI.
        data_directory: the directory that relative data paths are resolved against.
        overrides: values that replace those of the recipe.

    Returns:
        The recipe with `overrides` applied.

    Raises:
        InputError: if the recipe is invalid or a data path does not exist.
        ModelNotFoundError: if the default recipe's starting model is not available.
    """
    check_input_paths(input_path, overrides.validation, data_directory)
    if is_recipe_file(input_path):
        recipe = load_recipe(input_path)
    else:
        source = Source.model_validate({"file": input_path, "split": overrides.split, **overrides.source_options})
        recipe = _build_default_recipe(source, data_directory, overrides.backbone)
    return _apply_overrides(recipe, overrides)


def _build_default_recipe(source: Source, data_directory: Path, backbone: str | None) -> Recipe:
    """Return one epoch of LoRA, or of full training for a recurrent backbone, whose cells LoRA cannot adapt."""
    config = None
    if backbone is not None:
        model_directory = resolve_model_directory(backbone)
        check_is_full_model(model_directory)
        config = AutoConfig.from_pretrained(model_directory)
    if isinstance(config, SummarizerConfig):
        task = "minutes" if getattr(config, "task", None) == "minutes" else config.model_type
    else:
        task = _detect_task(source, data_directory)
    if config is None:
        backbone, config_class = _DEFAULT_BACKBONES[task]
        config = config_class()
    adapter = get_backbone_adapter(config.get_text_config())
    backbone_options: dict[str, Any] = {adapter.dropout_option: 0.0}  # a single epoch needs no dropout
    device = select_device()
    if device.type == "cpu":
        backbone_options["attn_implementation"] = "eager"  # its backward pass is faster than that of fused attention
    sections: dict[str, Any] = {"task": task} if task == "minutes" else {"architecture": task}
    if task == "minutes" and isinstance(config, T5Config):
        sections["model"] = _T5_MINUTES_MODEL_OPTIONS
    lora_options: dict[str, Any] = dict(_DEFAULT_LORA_OPTIONS)
    if task == "minutes" and device.type == "cpu" and not supports_bf16(device) and select_instruction_set():
        lora_options["quantize"] = True
    return parse_recipe(
        {
            **sections,
            "backbone": backbone,
            "backbone_options": backbone_options,
            "data": {"train": source.model_dump()},
            "lora": lora_options if adapter.is_pretrained else None,
            "training": _DEFAULT_TRAINING_OPTIONS,
        }
    )


def _detect_task(source: Source, data_directory: Path) -> str:
    """Return a key of `_DEFAULT_BACKBONES`, by the input type and the references of the first valid row."""

    def classify_row(row: Row) -> list[str]:
        if isinstance(row.parse_input(), Cluster):
            return ["memsum"] * len(row.get_summaries())
        return ["minutes"] if isinstance(row.fields.get("minutes"), Mapping) else ["tgdga"] * len(row.get_summaries())

    return read_examples(source.open_dataset(data_directory), classify_row, first_only=True)[0]


def _apply_overrides(recipe: Recipe, overrides: RecipeOverrides) -> Recipe:
    sections = recipe.model_dump()
    sections["backbone"] = overrides.backbone or recipe.backbone
    data = sections["data"]
    if overrides.validation is not None:
        data["validation"] = {"file": overrides.validation}
    if data["validation"] is not None:
        data["validation"].update(overrides.source_options)
    for source in data["train"]:
        source.update(overrides.source_options, split=overrides.split or source["split"])
    return parse_recipe(sections)
