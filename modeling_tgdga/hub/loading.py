"""Load a model or a LoRA adapter without running its code or unpickling anything."""

import json
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, PreTrainedModel

from ..errors import InputError
from .download import download_model

RUN_BASE_MODEL_PATH = "../base"  # of a training run, relative to its checkpoints
_ADAPTER_CONFIG_NAME = "adapter_config.json"
_ADAPTER_WEIGHTS_NAME = "adapter_model.safetensors"


def resolve_base_directory(directory: str, backbone: str | Path | None = None) -> str:
    """Return the directory that contains the config and the full weights.

    Args:
        directory: the directory of a model or of a LoRA adapter.
        backbone: a local copy of an adapter's base model, which overrides the one that the adapter names.

    Returns:
        `directory` for a full model. For an adapter, the directory of its `base_model_name_or_path`, which is a path
        relative to `directory`, any other path, or a Hub id.

    Raises:
        InputError: if the adapter has no safetensors file or no base model.
        ModelNotFoundError: if the base model is not available.
    """
    config_path = Path(directory, _ADAPTER_CONFIG_NAME)
    if not config_path.is_file():
        return directory
    if not Path(directory, _ADAPTER_WEIGHTS_NAME).is_file():
        raise InputError(f"The adapter {directory} has no {_ADAPTER_WEIGHTS_NAME}; pickled weights are not loaded.")
    if backbone is not None:
        return download_model(str(backbone), "backbone")
    base_model = json.loads(config_path.read_bytes()).get("base_model_name_or_path")
    if not base_model:
        raise InputError(
            f"{config_path} has no `base_model_name_or_path`; pass the base model as `backbone`.", "backbone"
        )
    relative_directory = Path(directory, base_model)
    # In the working directory, a run's relative path would name an unrelated model.
    is_relative = relative_directory.is_dir() or base_model == RUN_BASE_MODEL_PATH
    return download_model(str(relative_directory) if is_relative else base_model, "backbone")


def load_model(directory: str, dtype: torch.dtype, backbone: str | Path | None = None) -> PreTrainedModel:
    """Load a model, or merge a LoRA adapter into its base model.

    Args:
        directory: the directory of a model or of an adapter.
        dtype: the type of the loaded weights.
        backbone: as for `resolve_base_directory`.

    Returns:
        The model, on the CPU and without adapter layers.

    Raises:
        InputError: if the adapter has no safetensors file or no base model.
        ModelNotFoundError: if the base model is not available.
    """
    base_directory = resolve_base_directory(directory, backbone)
    model = AutoModelForSeq2SeqLM.from_pretrained(
        base_directory, dtype=dtype, use_safetensors=True, trust_remote_code=False
    )
    if base_directory == directory:
        return model
    from peft import PeftModel  # slow to import

    return PeftModel.from_pretrained(model, directory).merge_and_unload()
