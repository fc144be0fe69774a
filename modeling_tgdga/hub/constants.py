"""Names and manifests of the bundled checkpoints. This module does not import torch."""

import json
from pathlib import Path
from typing import Any, NotRequired, TypedDict

MINUTES_CHECKPOINT = "tgdga-minutes"
CHAT_SUMMARY_CHECKPOINT = "tgdga-samsum"  # it generates prose, and has a topic table
DEFAULT_CONVERSATION_CHECKPOINT = MINUTES_CHECKPOINT
DEFAULT_CLUSTER_CHECKPOINT = "memsum-news"
BUNDLED_DELTAS_DIRECTORY = Path(__file__).parent / "checkpoints"
DELTA_MANIFEST_NAME = "delta.json"
DELTA_WEIGHTS_NAME = "delta.safetensors"


class DeltaManifest(TypedDict):
    """The content of `delta.json`, which docs/reference/delta_format.md specifies."""

    format: int
    architecture: str
    backbone: str | None
    backbone_fingerprint: str
    backbone_config: NotRequired[dict[str, Any]]
    model: dict[str, Any]
    generation: dict[str, Any]
    card: NotRequired[dict[str, Any]]
    tokenizer: dict[str, Any]


def list_bundled_checkpoints() -> list[str]:
    """List the bundled checkpoints.

    Returns:
        The sorted names that `checkpoint` accepts.
    """
    return sorted(path.parent.name for path in BUNDLED_DELTAS_DIRECTORY.glob(f"*/{DELTA_MANIFEST_NAME}"))


def read_delta_manifest(delta_directory: Path) -> DeltaManifest:
    """Read a delta's manifest.

    Args:
        delta_directory: the directory that contains `delta.json`.

    Returns:
        The parsed manifest.
    """
    return json.loads((delta_directory / DELTA_MANIFEST_NAME).read_bytes())
