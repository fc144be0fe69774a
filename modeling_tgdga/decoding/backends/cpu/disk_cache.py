"""Int8 weights on disk, with which a new process neither reads nor quantizes the fp32 ones."""

import logging
from collections.abc import Mapping
from pathlib import Path

import torch
from filelock import FileLock
from huggingface_hub import constants
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from ....models.modeling_utils import SummarizerModel
from ....utils.files import write_atomically
from ....utils.hashing import compute_change_signature, compute_checksum
from ..base import GroupCollector
from .int8_linear import QuantizedLinearWeights
from .quantization import collect_parameters, quantize_backbone

logger = logging.getLogger(__name__)

_FORMAT_VERSION = 2  # increment it when `QuantizedLinearWeights` or its computation changes


def get_quantized_weights_path(model_directory: Path) -> Path:
    """Return the path of the cache file, which is a sibling of `model_directory`."""
    return Path(f"{model_directory}.int8-{_FORMAT_VERSION}.safetensors")


def load_cached_weights(
    model: SummarizerModel, collect_groups: GroupCollector, signature: str
) -> dict[str, QuantizedLinearWeights] | None:
    """Map the int8 weights of a model from the Hugging Face assets cache, building the file if it is not valid.

    Args:
        model: the model. Only one that was loaded from the assets cache, as bundled checkpoints are, has a file.
        collect_groups: returns the layers to load.
        signature: the `compute_change_signature` of those layers' current parameters.

    Returns:
        The weights by group name, or `None` if the model has no file, the file cannot be written, or the model's
        weights differ from those in its directory.
    """
    model_directory = Path(model.name_or_path).resolve()
    if Path(constants.HF_ASSETS_CACHE).resolve() not in model_directory.parents or not model_directory.is_dir():
        return None
    path = get_quantized_weights_path(model_directory)
    tensors = _read_file(path, model_directory, signature)
    if tensors is None:
        try:
            with FileLock(f"{path}.lock"):
                _update_file(path, model_directory, model.__class__, collect_groups)
        except (OSError, SafetensorError) as error:
            logger.warning("Cannot cache the int8 weights in %s, so every process quantizes them: %s", path, error)
        tensors = _read_file(path, model_directory, signature)
    if tensors is None:
        return None
    return {
        name: QuantizedLinearWeights(*(tensors[f"{name}.{field}"] for field in QuantizedLinearWeights._fields))
        for name in collect_groups(model.backbone)
    }


def _read_file(path: Path, model_directory: Path, signature: str) -> dict[str, Tensor] | None:
    """Return the memory-mapped tensors, or `None` if the file is missing, corrupt or not made from these weights."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key) for key in file.offset_keys()}
    except (OSError, SafetensorError):
        return None
    is_valid = metadata.get("source") == signature and (
        metadata.get("checksum") == _compute_file_checksum(tensors, model_directory)
    )
    return tensors if is_valid else None


def _compute_file_checksum(tensors: Mapping[str, Tensor], model_directory: Path) -> str:
    """Hash the content with the size and time of each weight file, so that replacing one invalidates the cache."""
    statuses = [weights_path.stat() for weights_path in sorted(model_directory.glob("*.safetensors"))]
    # Archives and container images keep modification times to the second only.
    return compute_checksum(tensors, str([(status.st_size, int(status.st_mtime)) for status in statuses]))


@torch.inference_mode(False)  # inference tensors have no version counter, which would change the signature
def _update_file(
    path: Path, model_directory: Path, model_class: type[SummarizerModel], collect_groups: GroupCollector
) -> None:
    """Make the file match the saved model. That is loaded again, since the caller's may have been edited or cast."""
    backbone = model_class.from_pretrained(model_directory, use_safetensors=True).backbone
    groups = collect_groups(backbone)
    signature = compute_change_signature(collect_parameters(groups))
    if _read_file(path, model_directory, signature) is not None:
        return
    if path.exists():
        logger.warning("Rebuilding %s, which is corrupt or out of date.", path)
    with write_atomically(path) as temporary_path:
        tensors = {
            f"{name}.{field}": tensor
            for name, weights in quantize_backbone(backbone, groups)
            for field, tensor in weights._asdict().items()
        }
        metadata = {"source": signature, "checksum": _compute_file_checksum(tensors, model_directory)}
        save_file(tensors, temporary_path, metadata)
