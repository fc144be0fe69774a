"""The paths that a caller passes to a run. This module does not import torch, so a mistyped path fails at once."""

from pathlib import Path

from ..data.loading import DATASET_SUFFIXES, check_data_path
from ..utils.files import get_format_suffix
from ..utils.hub_ids import parse_dataset_uri

_RECIPE_SUFFIXES = (".yaml", ".yml")


def is_recipe_file(path: Path) -> bool:
    """Return whether `path` has a YAML suffix, or is an existing file without the suffix of a data set."""
    suffix = get_format_suffix(path)
    return suffix in _RECIPE_SUFFIXES or (path.exists() and not path.is_dir() and suffix not in DATASET_SUFFIXES)


def check_input_paths(input_path: Path, validation_path: Path | None, data_directory: Path) -> None:
    """Reject a missing data path before it enters a recipe, where `org/name` would denote a Hub data set.

    Args:
        input_path: a recipe file, or a data set's path or `hf://datasets/ORG/NAME` URI.
        validation_path: the validation data set, if any.
        data_directory: the directory that relative data paths are resolved against.

    Raises:
        InputError: if a data set is neither an existing path nor a URI.
    """
    for path in (None if is_recipe_file(input_path) else input_path, validation_path):
        if path is not None and parse_dataset_uri(path) is None:
            check_data_path(data_directory / path)


def get_default_output_directory(input_path: Path) -> Path:
    """Return `runs/NAME`, where NAME is the name of the recipe or data set at `input_path` without its suffixes."""
    name = input_path.stem if input_path.suffix in _RECIPE_SUFFIXES else input_path.name.partition(".")[0]
    return Path("runs", name)
