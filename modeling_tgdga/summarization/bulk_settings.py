"""The options of a bulk run, and a digest of everything other than a row that determines the row's result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import __version__
from ..data.loading import DataSet
from ..hub.constants import (
    BUNDLED_DELTAS_DIRECTORY,
    DEFAULT_CLUSTER_CHECKPOINT,
    DEFAULT_CONVERSATION_CHECKPOINT,
    list_bundled_checkpoints,
)
from ..readers.selection import NO_SELECTION, TurnSelection
from ..utils.files import compute_digest, compute_file_digest
from .bulk_rows import BulkSource


@dataclass(frozen=True)
class BulkOptions:
    """The options of a bulk run.

    Args:
        model: a bundled name, a directory or a Hub id. By default each row gets the bundled checkpoint for its type.
        backbone: a local copy of the checkpoint's backbone.
        exact: whether to compute in fp32.
        max_words: the word limit of each summary.
        include_details: whether output rows have every field of the result, such as `sentences`.
        query: the query of each row that has none.
        triples: the knowledge triples of each cluster that has none.
        overwrite: whether results of tgdga that do not match the input or the options may be replaced.
        selection: the speaker names and the time range of each conversation. A row need not have every speaker.
    """

    model: str | None = None
    backbone: Path | None = None
    exact: bool = False
    max_words: int | None = None
    include_details: bool = False
    query: str | None = None
    triples: Sequence[Sequence[str]] = ()
    overwrite: bool = False
    selection: TurnSelection = NO_SELECTION

    @property
    def models(self) -> list[str]:
        """The models that the run may load."""
        return [self.model] if self.model else [DEFAULT_CONVERSATION_CHECKPOINT, DEFAULT_CLUSTER_CHECKPOINT]

    @property
    def input_defaults(self) -> dict[str, object]:
        """`query` and `triples`, where they are set."""
        values = {"query": self.query, "triples": list(map(list, self.triples))}
        return {name: value for name, value in values.items() if value}


def compute_settings_digest(source: BulkSource, options: BulkOptions) -> str:
    """Hash the package version, the model files and the options that affect a result.

    Args:
        source: the input, whose column names, read options and privacy setting count.
        options: the run's options.

    Returns:
        The digest.

    Raises:
        ModelNotFoundError: if `options.model` is unavailable.
    """
    settings = (
        __version__,
        [_describe_model_files(model, options.backbone) for model in options.models],
        source.columns if isinstance(source, DataSet) else None,
        source.include_private,
        options.input_defaults,
        options.exact,
        options.include_details,
        options.max_words,
        options.selection,
        source.read_options if isinstance(source, DataSet) else None,
    )
    return compute_digest(ascii(settings).encode())


def _describe_model_files(model: str, backbone: Path | None) -> list[tuple[object, ...]]:
    """Identify a bundled checkpoint by its delta's content, and any other by the size and mtime of its files."""
    from ..hub.bundled import resolve_model_directory  # imports torch

    if model in list_bundled_checkpoints():
        return [(path.name, compute_file_digest(path)) for path in sorted((BUNDLED_DELTAS_DIRECTORY / model).iterdir())]
    directory = Path(resolve_model_directory(model, backbone))
    paths = sorted([*directory.glob("*.safetensors"), *directory.glob("*config.json")])
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
