"""Merge bundled deltas into the user's cache, and keep that cache valid."""

import hashlib
import logging
import os
from pathlib import Path

import huggingface_hub
from filelock import FileLock

from ..errors import InputError
from ..utils.checksums import record_checksums, verify_checksums
from . import constants
from .constants import DEFAULT_CONVERSATION_CHECKPOINT, list_bundled_checkpoints
from .delta import merge_delta
from .download import download_model

logger = logging.getLogger(__name__)

_CHECKSUMS_NAME = "checksums.json"


def checkpoint(name: str = DEFAULT_CONVERSATION_CHECKPOINT, backbone: str | os.PathLike[str] | None = None) -> str:
    """Return the directory of a bundled checkpoint, for `from_pretrained` or `pipeline`.

    The first call downloads the backbone and merges the checkpoint's delta into it. Later calls need no network. They
    verify the cached files, and merge again if one is missing or corrupt.

    Args:
        name: the name of a bundled checkpoint.
        backbone: a local copy of the backbone, for a machine that cannot reach the Hugging Face Hub.

    Returns:
        A Transformers model directory in the Hugging Face assets cache.

    Raises:
        InputError: if `name` is unknown, or the backbone is not the one that the checkpoint was trained on.
        ModelNotFoundError: if the backbone is needed and is not available.
    """
    if name not in list_bundled_checkpoints():
        raise InputError(f"There is no bundled checkpoint {name!r}; choose from {list_bundled_checkpoints()}.")
    delta_directory = constants.BUNDLED_DELTAS_DIRECTORY / name
    cache_directory = huggingface_hub.cached_assets_path(
        "tgdga", namespace="", subfolder="", assets_dir=huggingface_hub.constants.HF_ASSETS_CACHE
    )
    model_directory = cache_directory / f"{name}-{_hash_delta(delta_directory)}"
    checksums_path = model_directory / _CHECKSUMS_NAME
    if not verify_checksums(checksums_path):
        with FileLock(cache_directory / f"{name}.lock"):
            if not verify_checksums(checksums_path):  # another process may have merged it in the meantime
                if model_directory.exists():
                    logger.warning("The cached model %s is incomplete or corrupt. Rebuilding it.", model_directory)
                paths = merge_delta(delta_directory, model_directory, None if backbone is None else os.fspath(backbone))
                record_checksums(paths, checksums_path)
    return str(model_directory)


def resolve_model_directory(model: str, backbone: str | Path | None = None, parameter: str = "model") -> str:
    """Return a local directory for any model reference.

    Args:
        model: a bundled name, a directory or a Hub id.
        backbone: a local copy of a bundled checkpoint's backbone.
        parameter: the caller's name for `model`, for the error.

    Returns:
        The directory, after any download or merge.

    Raises:
        InputError: if `backbone` is not the one that the checkpoint was trained on.
        ModelNotFoundError: if the model or its backbone is not available.
    """
    return checkpoint(model, backbone) if model in list_bundled_checkpoints() else download_model(model, parameter)


def _hash_delta(delta_directory: Path) -> str:
    """Return a short hash of a delta, so that new weights get a new cache directory."""
    digest = hashlib.sha256()
    for file_name in (constants.DELTA_MANIFEST_NAME, constants.DELTA_WEIGHTS_NAME):
        digest.update((delta_directory / file_name).read_bytes())
    return digest.hexdigest()[:12]
