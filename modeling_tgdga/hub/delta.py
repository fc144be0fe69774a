"""Save and merge deltas: the added layers and a low-rank update, which form a full model together with a backbone.

docs/reference/delta_format.md specifies the format.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers import GenerationConfig

from ..errors import InputError, ModelNotFoundError
from ..models.auto import ARCHITECTURES
from ..models.configuration_utils import SummarizerConfig
from ..models.modeling_utils import SummarizerModel
from ..models.tokenization_utils import SummarizerTokenizer
from ..publishing.model_card import CardMetadata, get_hub_id
from ..utils.directories import write_directory_atomically
from ..utils.hashing import compute_fingerprint
from .constants import DELTA_MANIFEST_NAME, DELTA_WEIGHTS_NAME, DeltaManifest, read_delta_manifest
from .download import download_model

FORMAT_VERSION = 1

# The fields of BART's and T5's configs that change what the same weights compute. Dropout is a training option.
BACKBONE_ARCHITECTURE_FIELDS = (
    "model_type",
    "activation_function",
    "d_ff",
    "d_kv",
    "d_model",
    "decoder_attention_heads",
    "decoder_ffn_dim",
    "decoder_layers",
    "decoder_start_token_id",
    "dense_act_fn",
    "encoder_attention_heads",
    "encoder_ffn_dim",
    "encoder_layers",
    "eos_token_id",
    "feed_forward_proj",
    "layer_norm_epsilon",
    "max_position_embeddings",
    "num_decoder_layers",
    "num_heads",
    "num_layers",
    "pad_token_id",
    "relative_attention_max_distance",
    "relative_attention_num_buckets",
    "scale_decoder_outputs",
    "scale_embedding",
    "tie_word_embeddings",
    "vocab_size",
)
_BACKBONE_PREFIX = "backbone."

# Maps the name of a linear layer to its factors, `[outputs, rank]` and `[rank, inputs]`.
LowRankUpdates = Mapping[str, tuple[Tensor, Tensor]]


def save_delta(
    delta_directory: Path,
    backbone: str,
    model: SummarizerModel,
    tokenizer: SummarizerTokenizer,
    updates: LowRankUpdates,
) -> None:
    """Write a delta.

    Args:
        delta_directory: the destination.
        backbone: what the model was initialized from. It is recorded only if it is a Hub id.
        model: the trained model, whose backbone weights do not include `updates`.
        tokenizer: the model's tokenizer.
        updates: the low-rank update of each adapted layer.
    """
    tensors = {
        name: weight.half() if weight.is_floating_point() else weight
        for name, weight in model.state_dict().items()
        if not name.startswith(_BACKBONE_PREFIX)
    }
    for name, (up, down) in updates.items():
        tensors[f"{name}.up"], up_scale = _quantize_rows(up.T)
        tensors[f"{name}.down"], down_scale = _quantize_rows(down)
        tensors[f"{name}.scale"] = up_scale * down_scale
    option_names = {field.name for field in fields(model.config)} - {field.name for field in fields(SummarizerConfig)}
    generation_options = model.generation_config.to_diff_dict()
    generation_options.pop("transformers_version", None)
    card = model.get_card_metadata()
    card_values = (card.drop_scores_and_license() if updates else card).to_dict()
    del card_values["weights"]  # the fingerprint is known only after merging
    manifest: DeltaManifest = {
        "format": FORMAT_VERSION,
        "architecture": model.config.model_type,
        "backbone": get_hub_id(backbone),
        "backbone_fingerprint": compute_fingerprint(model.backbone.named_parameters()),
        "backbone_config": _get_backbone_architecture(model),
        "model": {name: getattr(model.config, name) for name in sorted({*option_names, "languages"})},
        "generation": generation_options,
        "card": card_values,
        "tokenizer": tokenizer.init_options,
    }
    _write_delta(delta_directory, manifest, tensors)


def rebase_delta(delta_directory: Path, parent_directory: Path) -> None:
    """Make a delta that was trained on the merge of a parent delta apply to the parent's backbone.

    The rank of each update becomes the sum of the two ranks.

    Args:
        delta_directory: the delta to rewrite.
        parent_directory: the parent delta.
    """
    tensors = _read_tensors(delta_directory)
    for name, factor in _read_tensors(parent_directory).items():
        if name.startswith(_BACKBONE_PREFIX):
            tensors[name] = torch.cat([factor, tensors[name]]) if name in tensors else factor
    manifest = read_delta_manifest(delta_directory)
    parent_manifest = read_delta_manifest(parent_directory)
    # Merging changes no architecture field, so `backbone_config` holds for the parent's backbone too.
    manifest["backbone"] = get_hub_id(parent_manifest["backbone"] or "")  # release 0.1.0 recorded local paths
    manifest["backbone_fingerprint"] = parent_manifest["backbone_fingerprint"]
    _write_delta(delta_directory, manifest, tensors)


def merge_delta(delta_directory: Path, model_directory: Path, backbone: str | None = None) -> list[Path]:
    """Merge a delta into its backbone, and save the model in fp32 with its tokenizer.

    Args:
        delta_directory: the delta.
        model_directory: the destination.
        backbone: a local copy of the backbone, which overrides the one that the delta names.

    Returns:
        The files that were written.

    Raises:
        InputError: if the format is too new, or the backbone's config or weights differ from the recorded ones.
        ModelNotFoundError: if the backbone is not available or its weights file is corrupt.
    """
    manifest = read_delta_manifest(delta_directory)
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"{delta_directory} has delta format {manifest['format']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade tgdga."
        )
    backbone = backbone or manifest["backbone"]
    if backbone is None:
        raise ModelNotFoundError(
            f"{delta_directory} was trained on a local model, whose path it does not record. Pass that model's "
            "directory as `backbone`.",
            "backbone",
        )
    with write_directory_atomically(model_directory) as staging_directory:
        model, tokenizer = _load_backbone(download_model(backbone, "backbone"), manifest)
        _apply_tensors(model, _read_tensors(delta_directory))
        model.generation_config = GenerationConfig(**manifest["generation"])
        card = CardMetadata.from_dict(manifest.get("card"))
        model.set_card_metadata(replace(card, weights=compute_fingerprint(model.named_parameters())))
        tokenizer.save_pretrained(staging_directory)
        model.save_pretrained(staging_directory)
        return [model_directory / path.name for path in staging_directory.iterdir()]


def _load_backbone(directory: str, manifest: DeltaManifest) -> tuple[SummarizerModel, SummarizerTokenizer]:
    """Build the manifest's model on the backbone in `directory`, and check that it is the recorded backbone."""
    architecture = ARCHITECTURES[manifest["architecture"]]
    try:
        model = architecture.model.from_backbone(directory, manifest["model"], dtype=torch.float32)
    except SafetensorError as error:
        message = f"The weights file in {directory} is corrupt ({error}). Delete it, and download it again."
        raise ModelNotFoundError(message, "backbone") from error
    expected_backbone = manifest["backbone"] or "the model that it was trained from"
    for name, value in _get_backbone_architecture(model).items():
        expected_value = manifest.get("backbone_config", {}).get(name, value)
        if value != expected_value:
            raise InputError(
                f"The config in {directory} has {name}={value!r}, but the checkpoint was trained with "
                f"{name}={expected_value!r}. It requires {expected_backbone}.",
                "backbone",
            )
    if compute_fingerprint(model.backbone.named_parameters()) != manifest["backbone_fingerprint"]:
        raise InputError(
            f"The weights in {directory} differ from those that the checkpoint was trained on. It requires "
            f"{expected_backbone}.",
            "backbone",
        )
    return model, architecture.tokenizer.from_backbone(directory, manifest["tokenizer"])


def _get_backbone_architecture(model: SummarizerModel) -> dict[str, object]:
    config = model.backbone.config.to_dict()
    return {name: config[name] for name in BACKBONE_ARCHITECTURE_FIELDS if name in config}


@torch.no_grad()
def _apply_tensors(model: SummarizerModel, tensors: Mapping[str, Tensor]) -> None:
    """Copy the added layers into `model`, and add `up.T @ diag(scale) @ down` to each adapted weight."""
    for name, weight in model.state_dict().items():
        layer_name = name.removesuffix(".weight")
        if not name.startswith(_BACKBONE_PREFIX):
            weight.copy_(tensors[name])
        elif f"{layer_name}.scale" in tensors:
            scaled_up = tensors[f"{layer_name}.up"].T * tensors[f"{layer_name}.scale"]
            weight.addmm_(scaled_up, tensors[f"{layer_name}.down"].float())


def _quantize_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return `[rank, n]` values as int8, and their `[rank]` scales."""
    rows = rows.detach().float()
    scale = rows.abs().amax(1).clamp(min=1e-12) / 127
    return (rows / scale[:, None]).round().to(torch.int8), scale


def _read_tensors(delta_directory: Path) -> dict[str, Tensor]:
    # `load_file` would memory-map the file, and Windows cannot replace a mapped file.
    return safetensors.torch.load((delta_directory / DELTA_WEIGHTS_NAME).read_bytes())


def _write_delta(delta_directory: Path, manifest: DeltaManifest, tensors: Mapping[str, Tensor]) -> None:
    # `save_file` would ignore the umask.
    content = safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(value)}" for name, value in manifest.items())
    with write_directory_atomically(delta_directory) as staging_directory:
        (staging_directory / DELTA_WEIGHTS_NAME).write_bytes(content)
        (staging_directory / DELTA_MANIFEST_NAME).write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
