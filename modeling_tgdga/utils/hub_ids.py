"""The syntax of Hugging Face Hub ids and dataset URIs. Nothing here accesses the file system or the network."""

import re
from pathlib import PurePath

_HUB_ID_PATTERN = re.compile(r"[\w-]++/[\w.-]++(?<!\.)")
_DATASET_URI_PATTERN = re.compile(r"hf://?datasets/(?P<hub_id>.*)")  # `pathlib` collapses `//` to `/`


def is_hub_id(name: str) -> bool:
    """Test the syntax of a Hub id.

    Args:
        name: A Hub id or a path.

    Returns:
        Whether `name` has the form `ORG/NAME`, which a relative path can have too.
    """
    return bool(_HUB_ID_PATTERN.fullmatch(name))


def parse_dataset_uri(path: str | PurePath) -> str | None:
    """Extract the Hub id from a dataset URI.

    Args:
        path: A local path or `hf://datasets/ORG/NAME`.

    Returns:
        `ORG/NAME`, or `None` if `path` is not a dataset URI.
    """
    match = _DATASET_URI_PATTERN.fullmatch(PurePath(path).as_posix())
    return match["hub_id"] if match and is_hub_id(match["hub_id"]) else None


def format_dataset_uri(hub_id: str) -> str:
    """Build the URI of a Hub dataset.

    Args:
        hub_id: `ORG/NAME`.

    Returns:
        `hf://datasets/ORG/NAME`.
    """
    return f"hf://datasets/{hub_id}"
