"""Open a dataset: JSON Lines, JSON, CSV, Parquet, a `datasets` directory or a Hugging Face Hub dataset."""

import itertools
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..readers.delimited import Header
from ..readers.fields import INPUT_COLUMN_NAMES, normalize_field_name
from ..readers.files import iterate_lines
from ..readers.formats.json_messages import JSON_FORMAT
from ..readers.formats.tables import TABLE_FORMAT
from ..readers.formats.transcript import DEFAULT_READ_OPTIONS, ReadOptions
from ..readers.json_parsing import skip_separator
from ..readers.limits import LengthLimitError
from ..readers.message_fields import SAMPLE_SIZE
from ..readers.record_kinds import is_dataset
from ..utils.files import get_format_suffix
from ..utils.hub_ids import format_dataset_uri, is_hub_id, parse_dataset_uri
from .columns import Columns, Row
from .records import (
    Record,
    decode_json_record,
    is_json_array_file,
    read_csv_header,
    read_csv_records,
    read_json_records,
    read_parquet_records,
)

_CSV_SUFFIXES = (".csv", ".tsv")
DATASET_SUFFIXES = (".jsonl", ".json", *_CSV_SUFFIXES, ".parquet")
_FILE_SUFFIX_PATTERN = re.compile(r"\.[A-Za-z]\w*")
_MAX_SAMPLE_CHARACTERS = 1_000_000


def check_data_path(path: str | Path) -> None:
    """Validate a data location without network access, so that a mistyped path is never sent to the Hub.

    Args:
        path: A local path, `-` for standard input, or `hf://datasets/ORG/NAME`.

    Raises:
        InputError: If `path` is a local path that does not exist.
    """
    if str(path) != "-" and parse_dataset_uri(path) is None and not Path(path).exists():
        raise _build_missing_path_error(path)


def resolve_recipe_data_path(path: str | Path, data_directory: Path) -> Path:
    """Resolve the `file` key of a recipe, which is the only context in which a bare `ORG/NAME` is a Hub id.

    Args:
        path: A path relative to `data_directory`, a dataset URI or a Hub id.
        data_directory: The directory of the recipe's data files.

    Returns:
        The local path if it exists, and otherwise a dataset URI.

    Raises:
        InputError: If the local path does not exist, and `path` is not a Hub id or is likely a mistyped path: it has a
            file suffix, or its first component is a local directory.
    """
    path = Path(path)
    if parse_dataset_uri(path):
        return path
    local_path = data_directory / path
    if local_path.exists():
        return local_path
    is_likely_local = _FILE_SUFFIX_PATTERN.fullmatch(path.suffix) or local_path.parent.exists() or path.parent.exists()
    if is_likely_local or not is_hub_id(path.as_posix()):
        raise _build_missing_path_error(local_path, parameter="data_directory")
    return Path(format_dataset_uri(path.as_posix()))


@dataclass(frozen=True)
class DataSet:
    """An iterable of `Row` objects. Every iteration reads the source again.

    An invalid row does not stop the iteration. Iterating raises `InputError` if the source is missing or unreadable.

    Args:
        path: A file, a directory that `datasets` can open, or `hf://datasets/ORG/NAME`.
        columns: The explicit column names.
        subset: The configuration of a directory or a Hub dataset.
        split: The split of a directory or a Hub dataset.
        include_private: Whether conversations keep their private messages; see `parse_conversation`.
        read_options: How the conversation in a row is read. A choice that concerns JSON or tables also declares to
            `has_rows` that the file is one conversation.
    """

    path: Path
    columns: Columns = field(default_factory=Columns)
    subset: str | None = None
    split: str = "train"
    include_private: bool = False
    read_options: ReadOptions = DEFAULT_READ_OPTIONS

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    def __str__(self) -> str:
        return format_dataset_uri(self.hub_id) if self.hub_id else str(self.path)

    @property
    def hub_id(self) -> str | None:
        """`ORG/NAME` for a Hub dataset, and `None` for a local one."""
        return parse_dataset_uri(self.path)

    def __iter__(self) -> Iterator[Row]:
        check_data_path(self.path)
        records = self._open_records()
        if records is None:
            for line_number, line in iterate_lines(self.path):
                if isinstance(line, str) and skip_separator(line) == len(line):
                    continue
                yield Row(
                    decode_json_record(line), line_number, "line", self.columns, self.include_private, self.read_options
                )
            return
        try:
            for row_number, record in enumerate(records, 1):
                yield Row(record, row_number, "row", self.columns, self.include_private, self.read_options)
        except InputError as error:
            if str(error).startswith(str(self)):
                raise
            raise InputError(f"{self}: {error}", parameter=error.parameter) from error

    def has_rows(self, as_cluster: bool = False) -> bool:
        """Distinguish a dataset from a single input. JSON, JSON Lines and CSV can also hold one conversation.

        Args:
            as_cluster: Whether the caller reads a single input as documents, which JSON and CSV files then are.

        Returns:
            Whether the source has one input per row.

        Raises:
            InputError: If the source is a local path that does not exist, or its rows could be either.
        """
        check_data_path(self.path)
        suffix = get_format_suffix(self.path)
        if self.hub_id or self.columns.input_column or suffix == ".parquet":
            return True
        is_json_lines = suffix == ".jsonl"
        if self.path.is_dir() or self._is_declared_conversation() or (as_cluster and not is_json_lines):
            return False
        if not (is_json_lines or suffix in _CSV_SUFFIXES or (suffix == ".json" and is_json_array_file(self.path))):
            return False
        records = self._sample_records()
        if records is None:
            return True
        if not records and suffix in _CSV_SUFFIXES:
            records = [dict.fromkeys(self._read_csv_header().names)]
        result = is_dataset(records) if records else None
        return is_json_lines if result is None else result

    def _is_declared_conversation(self) -> bool:
        input_format, *other_choices = self.read_options
        return input_format in (*JSON_FORMAT.names, *TABLE_FORMAT.names) or any(other_choices)

    def _sample_records(self) -> list[Mapping[str, Any]] | None:
        """Return the first valid records, or `None` if one is too long to be part of a conversation."""
        records = []
        character_count = 0
        with suppress(InputError):  # the reader of either kind reports an unreadable file
            for row in itertools.islice(self, SAMPLE_SIZE):
                if isinstance(row.content, LengthLimitError):
                    return None
                if not isinstance(row.content, InputError):
                    records.append(row.content)
                    character_count += len(str(row.content))
                if character_count > _MAX_SAMPLE_CHARACTERS:
                    break
        return records

    def _open_records(self) -> Iterator[Record] | None:
        """Return the records, or `None` for JSON Lines, which is the default format."""
        suffix = get_format_suffix(self.path)
        if self.hub_id or self.path.is_dir():
            return self._load_with_datasets()
        if suffix == ".parquet":
            return read_parquet_records(self.path)
        if suffix in _CSV_SUFFIXES:
            return read_csv_records(self.path, self._read_csv_header())
        if suffix in (".json", ".jsonl") and is_json_array_file(self.path):
            return read_json_records(self.path)
        return None

    def _read_csv_header(self) -> Header:
        explicit_names = [normalize_field_name(name) for name in astuple(self.columns) if name]
        return read_csv_header(self.path, {*INPUT_COLUMN_NAMES, *explicit_names})

    def _load_with_datasets(self) -> Iterator[Record]:
        import datasets  # these are slow to import
        from huggingface_hub.utils import httpx

        from ..utils.hub_timeouts import limit_request_timeouts

        # `load_dataset` can take a relative path for a Hub id or a builder name, but not an absolute path or a URI.
        location = str(self) if self.hub_id else str(self.path.resolve())
        try:
            if not self.hub_id and any(self.path.glob("dataset_*.json")):  # written by `save_to_disk`
                dataset = datasets.load_from_disk(location)
                return iter(dataset[self.split] if isinstance(dataset, datasets.DatasetDict) else dataset)
            with limit_request_timeouts():
                return iter(datasets.load_dataset(location, self.subset, split=self.split))
        except httpx.TransportError as error:
            raise InputError(f"{self} cannot be downloaded: {type(error).__name__}: {error}") from error
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise InputError(
                f"{self} cannot be loaded as a dataset with split={self.split!r} and subset={self.subset!r}: {error}",
                parameter="split",
            ) from error


def _build_missing_path_error(path: str | Path, parameter: str | None = None) -> InputError:
    return InputError(
        f"{path}: No such file or directory. For a Hub dataset, write {format_dataset_uri('ORG/NAME')}.",
        parameter=parameter,
    )
