"""The model and tokenizer that a recipe starts from, and the checks of the options that configure them."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, GenerationConfig, set_seed

from ..errors import InputError
from ..hub.bundled import resolve_model_directory
from ..hub.delta import BACKBONE_ARCHITECTURE_FIELDS
from ..models.auto import ARCHITECTURES
from ..models.backbones.recurrent import RecurrentConfig, save_recurrent_backbone
from ..models.configuration_utils import SummarizerConfig
from ..models.modeling_utils import SummarizerModel
from ..models.tokenization_utils import SummarizerTokenizer
from .lora import check_is_full_model
from .preprocessing.base import PreprocessingContext
from .preprocessing.vocabulary import iterate_vocabulary_texts
from .recipe import RECURRENT_BACKBONE, MinutesRecipe, Recipe, report_invalid_section

_MINUTES_MAX_LENGTH = 512
_TRIAL_INPUT = "Ana: The report is ready."


def check_model_options(recipe: Recipe) -> None:
    """Check the `model`, `generation` and `backbone_options` sections as far as possible without loading a model.

    Raises:
        InputError: if an option is unknown, or cannot be combined with the `lora` section.
    """
    _check_option_names("model", recipe.model, ARCHITECTURES[recipe.architecture].config())
    _check_option_names("generation", recipe.generation, GenerationConfig())
    if recipe.backbone == RECURRENT_BACKBONE:
        _check_option_names("backbone_options", recipe.backbone_options, RecurrentConfig())
        with report_invalid_section("backbone_options"):
            RecurrentConfig(**recipe.backbone_options)
        if recipe.lora is not None:
            raise InputError(
                "A recurrent backbone has random weights and must train in full; remove the `lora` section."
            )
    architecture_options = [name for name in recipe.backbone_options if name in BACKBONE_ARCHITECTURE_FIELDS]
    if recipe.lora is not None and architecture_options:
        raise InputError(
            f"`backbone_options.{architecture_options[0]}` cannot be combined with `lora`, whose update is merged into "
            "the unmodified backbone."
        )


def resolve_backbone_directory(recipe: Recipe, output_directory: Path) -> str:
    """Return the local directory of the recipe's starting model, downloading or merging it if necessary.

    For a recurrent backbone, this is where `create_recurrent_backbone` must write it.

    Raises:
        InputError: if the starting model is a LoRA adapter.
        ModelNotFoundError: if it is not available.
    """
    if recipe.backbone == RECURRENT_BACKBONE:
        return str(output_directory / "backbone")
    backbone_directory = resolve_model_directory(recipe.backbone)
    check_is_full_model(backbone_directory)
    return backbone_directory


def create_recurrent_backbone(recipe: Recipe, data_directory: Path, backbone_directory: str, seed: int) -> None:
    """Write a random recurrent backbone with a vocabulary that is learned from the recipe's training data."""
    set_seed(seed)
    texts = iterate_vocabulary_texts(source.open_dataset(data_directory) for source in recipe.data.train)
    save_recurrent_backbone(texts, backbone_directory, **recipe.backbone_options)


def load_starting_model(
    recipe: Recipe, backbone_directory: str, data_directory: Path, seed: int
) -> PreprocessingContext:
    """Load the model in fp32 and its tokenizer, and apply the recipe's `model` and `generation` sections.

    Args:
        recipe: the recipe.
        backbone_directory: the result of `resolve_backbone_directory`.
        data_directory: the directory that relative data paths are resolved against.
        seed: the seed for the added layers' weights, and for preprocessing.

    Returns:
        The model, the tokenizer and the other arguments of a data set builder.

    Raises:
        InputError: if the model cannot be built, saved or run with the recipe's options.
    """
    architecture = ARCHITECTURES[recipe.architecture]
    loading_options = {} if recipe.backbone == RECURRENT_BACKBONE else recipe.backbone_options
    is_new_model = not isinstance(AutoConfig.from_pretrained(backbone_directory), SummarizerConfig)
    set_seed(seed)
    with report_invalid_section("backbone", "backbone_options", "model"):
        model = architecture.model.from_backbone(
            backbone_directory, recipe.model, dtype=torch.float32, **loading_options
        )
    tokenizer_options = {}
    if isinstance(recipe, MinutesRecipe):
        if model.config.task != recipe.task:
            model.generation_config.update(
                max_length=min(_MINUTES_MAX_LENGTH, model.config.max_target_length or _MINUTES_MAX_LENGTH),
                no_repeat_ngram_size=None,
            )
            model.config.update({"task": recipe.task, "consensus": False})
        tokenizer_options["number_turns"] = True
    elif getattr(model.config, "task", None) == "minutes":
        raise InputError(f"{recipe.backbone} generates minutes. Add `task: minutes` to the recipe.")
    tokenizer = architecture.tokenizer.from_backbone(backbone_directory, tokenizer_options)
    if recipe.generation:
        _apply_generation_options(model, tokenizer, recipe.generation)
    return PreprocessingContext(model, tokenizer, is_new_model, data_directory, seed)


def _apply_generation_options(model: SummarizerModel, tokenizer: SummarizerTokenizer, options: dict[str, Any]) -> None:
    with report_invalid_section("generation"):
        model.generation_config.update(**options)
        model.generation_config.validate(strict=True)  # as `save_pretrained` does
        # Most values are checked only by `generate`. With `max_time=0` it stops after one token.
        model.generate(**tokenizer([_TRIAL_INPUT], return_tensors="pt"), tokenizer=tokenizer, max_time=0.0)


def _check_option_names(section_name: str, options: dict[str, Any], default_config: object) -> None:
    """Reject unknown names, which a Transformers config would store and ignore."""
    for name in options:
        if not hasattr(default_config, name):
            raise InputError(f"The recipe's `{section_name}` section has the unknown option {name!r}.")
