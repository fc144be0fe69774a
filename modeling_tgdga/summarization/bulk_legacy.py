"""Recompute the digests in the resume metadata of tgdga 0.1.0, which has no `format` key and no line records."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ..data.columns import Columns, Row
from ..data.loading import DataSet
from ..hub.constants import list_bundled_checkpoints
from ..readers.files import iterate_lines
from .bulk_rows import BulkSource, get_row_id
from .bulk_settings import BulkOptions


class LegacyDigests:
    """The digests that tgdga 0.1.0 stored for a run. They are computed on demand.

    Args:
        source: the run's input.
        options: the run's options.
    """

    def __init__(self, source: BulkSource, options: BulkOptions) -> None:
        self._source = source
        self._options = options

    @cached_property
    def input_digest(self) -> str:
        """The `rows` value of the metadata."""
        input_hash = hashlib.sha256()
        for identity in self._iterate_identities():
            input_hash.update(ascii(identity).encode())
        return input_hash.hexdigest()

    def iterate_settings_digests(self) -> Iterator[str]:
        """Yield the `settings` value for each directory that the run may have loaded its first model from."""
        options = self._options
        if options.selection:  # 0.1.0 had no such option
            return
        columns = self._source.columns if isinstance(self._source, DataSet) else Columns()
        for model in options.models:
            for directory in _list_model_directories(model, options.backbone):
                weights = [(path.name, path.stat().st_mtime_ns) for path in sorted(directory.glob("*.safetensors"))]
                settings = [
                    *("0.1.0", directory.name, weights, options.input_defaults),
                    *(options.model, options.exact, options.include_details, options.max_words, options.query),
                    *(columns.input_column, columns.query_column),
                ]
                yield hashlib.sha256(ascii(settings).encode()).hexdigest()

    def _iterate_identities(self) -> Iterator[tuple[object, object]]:
        if not isinstance(self._source, DataSet):
            for directory in self._source.directories:
                yield directory.name, [(path.name, path.stat().st_size) for path in sorted(directory.rglob("*"))]
            return
        lines = iterate_lines(self._source.path)
        for row in self._source:
            line = next(lines)[1] if row.unit == "line" else None
            yield get_row_id(row), _get_legacy_content(row, line)


def _get_legacy_content(row: Row, line: object) -> object:
    """Return the row's content. For a malformed line of JSON Lines, 0.1.0 hashed the `repr` of these errors."""
    if not (isinstance(row.content, Exception) and isinstance(line, str)):
        return row.content
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        return ValueError(f"It is not JSON ({error.msg}, column {error.colno}).")
    except RecursionError:  # 0.1.0 could not start a run with this line, so no digest can match
        return row.content
    return ValueError("It is not a JSON object; write one {...} on each line.")


def _list_model_directories(model: str, backbone: Path | None) -> list[Path]:
    from huggingface_hub import constants  # slow to import

    from ..hub.bundled import resolve_model_directory
    from ..hub.loading import resolve_base_directory

    if model in list_bundled_checkpoints():  # the name of its cache directory differs between releases
        return list(Path(constants.HF_ASSETS_CACHE, "tgdga").glob(f"{model}-*/"))
    return [Path(resolve_base_directory(resolve_model_directory(model, backbone), backbone))]
