"""The arguments of `model.generate`."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from ..models.modeling_utils import SummarizerModel

Options = Mapping[str, Any]  # keyword arguments of `model.generate`, including the input tensors

POSITIONAL_PARAMETER_NAMES = (
    *("inputs", "generation_config", "logits_processor", "stopping_criteria", "prefix_allowed_tokens_fn"),
    *("synced_gpus", "assistant_model", "streamer", "negative_prompt_ids", "negative_prompt_attention_mask"),
    "custom_generate",
)


def bind_arguments(model: PreTrainedModel, args: Sequence[object], kwargs: Options) -> dict[str, Any]:
    """Convert the arguments of `model.generate` to keywords, with `inputs` renamed to the model's main input.

    Raises:
        TypeError: if there are too many positional arguments, or one is also passed by keyword.
    """
    if len(args) > len(POSITIONAL_PARAMETER_NAMES):
        raise TypeError(f"generate() takes {len(POSITIONAL_PARAMETER_NAMES)} positional arguments, got {len(args)}.")
    options = dict(**dict(zip(POSITIONAL_PARAMETER_NAMES, args, strict=False)), **kwargs)
    # If both are set, `model.generate` reports the conflict.
    if options.get("inputs") is not None and options.get(model.main_input_name) is None:
        options[model.main_input_name] = options.pop("inputs")
    return options


def merge_options(model: PreTrainedModel, options: Options) -> dict[str, Any]:
    """Return every option that is set, from `options`, their `generation_config`, or the model's generation config."""
    config = options.get("generation_config")
    merged_options = {**model.generation_config.to_diff_dict(), **(config.to_diff_dict() if config else {}), **options}
    return {name: value for name, value in merged_options.items() if value is not None and name != "generation_config"}


def override_options(options: Options, **overrides: object) -> dict[str, Any]:
    """Return `options` with `overrides`, set in a copy of `generation_config` if any, as Transformers requires."""
    if options.get("generation_config") is None:
        return {**options, **overrides}
    config = copy.deepcopy(options["generation_config"])
    for name, value in overrides.items():
        setattr(config, name, value)
    return {name: value for name, value in options.items() if name not in overrides} | {"generation_config": config}


def get_encoder_inputs(model: SummarizerModel, options: Options) -> dict[str, Tensor]:
    """Return the tensors in `options` that the model's encoder takes."""
    return {name: options[name] for name in model.encoder_class.input_names if options.get(name) is not None}
