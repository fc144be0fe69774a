"""LoRA on the backbone, and adapter checkpoints that load without a path to their base model."""

import re
import shutil
from pathlib import Path

from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from peft.utils import CONFIG_NAME as ADAPTER_CONFIG_NAME
from torch import nn

from ..errors import InputError
from ..hub.delta import LowRankUpdates
from ..hub.loading import RUN_BASE_MODEL_PATH
from ..models.modeling_utils import SummarizerModel
from ..utils.directories import write_directory_atomically

BASE_DIRECTORY_NAME = Path(RUN_BASE_MODEL_PATH).name
_ENCODER_LAYER_PATTERN = re.compile(r"\.encoder\.(?:layers|block)\.(\d+)\.")  # BART's and T5's module names


def add_lora(model: SummarizerModel, rank: int, alpha: float, frozen_encoder_layers: int = 0) -> PeftModel:
    """Adapt every linear layer of the backbone except its output head. Unfrozen added layers train in full.

    Args:
        model: the model, which is modified in place.
        rank: the rank of each update.
        alpha: the update is scaled by `alpha / rank`.
        frozen_encoder_layers: the number of lower encoder layers that get no adapter, and hence no backward pass.

    Returns:
        The wrapped model.
    """
    output_head = model.get_output_embeddings()

    def is_frozen(name: str) -> bool:
        match = _ENCODER_LAYER_PATTERN.search(name)
        return match is not None and int(match[1]) < frozen_encoder_layers

    layer_names = [
        name
        for name, module in model.backbone.named_modules(prefix="backbone")
        if isinstance(module, nn.Linear) and module is not output_head and not is_frozen(name)
    ]
    config = LoraConfig(r=rank, lora_alpha=alpha, target_modules=layer_names, modules_to_save=model.own_layers)
    return get_peft_model(model, config)


def extract_lora_updates(peft_model: PeftModel) -> tuple[SummarizerModel, LowRankUpdates]:
    """Remove the adapters from a model.

    Args:
        peft_model: a result of `add_lora`, which is modified in place.

    Returns:
        The model with its trained added layers and its original backbone weights, and the update of each layer.
    """
    adapter_name = peft_model.active_adapter
    updates = {}
    for name, layer in peft_model.get_base_model().named_modules():
        if isinstance(layer, LoraLayer):
            up = layer.lora_B[adapter_name].weight
            down = layer.lora_A[adapter_name].weight
            updates[name] = (up.detach() * layer.scaling[adapter_name], down.detach())
            nn.init.zeros_(up)
    # Merging the zeroed adapters changes no weight, whereas `unload` would restore the untrained added layers.
    return peft_model.merge_and_unload(), updates


def save_base_model(model: SummarizerModel, base_directory: Path) -> None:
    """Save the model that a run's adapters apply to.

    The weights are always sharded. The Trainer would resume from a checkpoint's `model.safetensors` instead of its
    adapter, but prefers the adapter to shards.

    Args:
        model: the model before `add_lora`.
        base_directory: the destination, which is replaced.
    """
    shutil.rmtree(base_directory, ignore_errors=True)
    with write_directory_atomically(base_directory) as staging_directory:
        model.save_pretrained(staging_directory, max_shard_size=model.get_memory_footprint() // 2)


def link_base_model(checkpoint_directory: Path) -> None:
    """Make an adapter checkpoint loadable through the base model in its run directory.

    `hub.loading` and PEFT users get the relative path in the adapter's config. `from_pretrained` would resolve that
    against the working directory, but it prefers a base model inside the checkpoint, so the files are also linked.

    Args:
        checkpoint_directory: a checkpoint beside the directory that `save_base_model` wrote.
    """
    config = LoraConfig.from_pretrained(str(checkpoint_directory))
    config.base_model_name_or_path = RUN_BASE_MODEL_PATH
    config.save_pretrained(str(checkpoint_directory))
    for source_path in (checkpoint_directory.parent / BASE_DIRECTORY_NAME).iterdir():
        destination_path = checkpoint_directory / source_path.name
        destination_path.unlink(missing_ok=True)
        if source_path.suffix != ".safetensors" or not _create_hard_link(source_path, destination_path):
            shutil.copyfile(source_path, destination_path)


def check_is_full_model(model_directory: str) -> None:
    """Reject an adapter as the starting point of a run.

    Raises:
        InputError: if `model_directory` contains an adapter.
    """
    if Path(model_directory, ADAPTER_CONFIG_NAME).is_file():
        raise InputError(
            f"{model_directory} is a LoRA adapter, and training requires a full model. "
            "Start from the run's `model` directory, or from an export of the adapter."
        )


def _create_hard_link(source_path: Path, destination_path: Path) -> bool:
    """Return whether the link was created. FAT and some network file systems have no hard links."""
    try:
        destination_path.hardlink_to(source_path)
    except OSError:
        return False
    return True
