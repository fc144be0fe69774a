"""The input rows of a bulk run, from a data set or from the topic directories of a DUC release."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from ..data.columns import Row
from ..data.loading import DataSet
from ..errors import InputError
from ..readers.cluster import parse_cluster
from ..readers.cluster_files import read_documents
from ..readers.limits import LengthLimitError
from ..readers.query import parse_query
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from ..utils.files import compute_digest, compute_file_digest


class ClusterDirectories(NamedTuple):
    """Directories that each hold the documents of one cluster. `include_private` is as in `parse_cluster`."""

    directories: Sequence[Path]
    include_private: bool = False


BulkSource = DataSet | ClusterDirectories


class BulkRow(NamedTuple):
    """An input row that has not been parsed.

    Args:
        id: the id of its output row.
        location: its location in the input, for error messages.
        identity: its id and content as ASCII text. Rows with equal identities have equal results.
        parse_input: returns its conversation or cluster, or raises `InputError`.
        attach_query: adds the row's query to a parsed conversation, or raises `InputError`.
        length_error: the error of a row that was too long to be read.
    """

    id: object
    location: str
    identity: str
    parse_input: Callable[[], Conversation | Cluster]
    attach_query: Callable[[Conversation | Cluster], Conversation | Cluster] = lambda source: source
    length_error: LengthLimitError | None = None


class RowIndex(NamedTuple):
    """The ids and identity digests of all input rows, in order, and one digest of the complete input."""

    ids: list[object]
    row_digests: list[str]
    input_digest: str


def iterate_rows(source: BulkSource, input_defaults: Mapping[str, object]) -> Iterator[BulkRow]:
    """Yield the rows of `source`.

    Args:
        source: a data set, or directories that each hold one cluster.
        input_defaults: the `query` and `triples` of a row that has none.
    """
    if isinstance(source, DataSet):
        return (_convert_dataset_row(row, input_defaults) for row in source)
    return (_convert_directory(path, input_defaults, source.include_private) for path in source.directories)


def build_row_index(rows: Iterable[BulkRow]) -> RowIndex:
    """Return the index of `rows`, none of which is parsed.

    Raises:
        InputError: if every row is too long to be read.
    """
    ids = []
    row_digests = []
    input_hash = hashlib.sha256()
    oversized_rows = []
    for row in rows:
        if row.length_error:
            oversized_rows.append(row)
        identity = row.identity.encode()
        ids.append(row.id)
        row_digests.append(compute_digest(identity))
        input_hash.update(identity)
    if ids and len(oversized_rows) == len(ids):
        raise InputError(f"{oversized_rows[0].location}: {oversized_rows[0].length_error}")
    return RowIndex(ids, row_digests, input_hash.hexdigest())


def get_row_id(row: Row) -> object:
    """Return the id of `row`, or its number if it has none."""
    return row.number if row.id is None else row.id


def _convert_dataset_row(row: Row, input_defaults: Mapping[str, object]) -> BulkRow:
    row_id = get_row_id(row)
    location = row.location.capitalize()
    try:
        identity = ascii((row_id, row.content))
    except RecursionError:
        return BulkRow(row.number, location, ascii(row.number), _raise_nesting_error)
    length_error = row.content if isinstance(row.content, LengthLimitError) else None
    return BulkRow(row_id, location, identity, partial(_parse_row, row, input_defaults), row.attach_query, length_error)


def _raise_nesting_error() -> NoReturn:
    raise InputError("The row is nested too deeply.")


def _parse_row(row: Row, input_defaults: Mapping[str, object]) -> Conversation | Cluster:
    # Beside a `documents` column, `title` is a label and not the query.
    source = row.parse_input({"query": None, **input_defaults} if "documents" in row.fields else input_defaults)
    if isinstance(source, Cluster):
        return source
    if "triples" in input_defaults:
        raise InputError("The row is a conversation, and triples apply only to rows with `documents`.", "triples")
    return source.attach_query(parse_query(input_defaults.get("query")))


def _convert_directory(directory: Path, input_defaults: Mapping[str, object], include_private: bool) -> BulkRow:
    file_digests = [(path.name, compute_file_digest(path)) for path in sorted(directory.rglob("*")) if path.is_file()]
    return BulkRow(
        directory.name,
        directory.name,
        ascii((directory.name, file_digests)),
        lambda: parse_cluster({"documents": read_documents([directory]), **input_defaults}, include_private),
    )
