"""Resolve the input, the reference summaries and the id of a dataset row."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import InputError
from ..nlp.normalization import normalize_text
from ..readers.cluster import parse_cluster
from ..readers.conversation import parse_conversation
from ..readers.detection import detect_conversation
from ..readers.fields import (
    CLUSTER_COLUMN_NAMES,
    CONVERSATION_COLUMN_NAMES,
    ID_COLUMN_NAMES,
    INPUT_COLUMN_NAMES,
    SUMMARY_COLUMN_NAMES,
    get_first_value,
    normalize_field_name,
    normalize_fields,
)
from ..readers.formats.transcript import DEFAULT_READ_OPTIONS, ReadOptions
from ..readers.query import parse_query
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from .input_column import select_input_column

_NUMBERED_SUMMARY_COLUMN_NAMES = ("summary1", "summary2", "summary3")  # as in the DialogSum test split
_CANONICAL_COLUMN_NAMES = ("dialogue", "documents", "summary")  # error messages suggest only these


@dataclass(frozen=True)
class Columns:
    """Explicit column names. `None` selects a column by its default names, and `query_column=""` selects none."""

    input_column: str | None = None
    summary_column: str | None = None
    query_column: str | None = None


@dataclass(frozen=True)
class Row:
    """One row of a dataset. If the row could not be decoded, `fields` and every method raise its error.

    Args:
        content: The decoded record, or the decoding error.
        number: The 1-based position in the dataset.
        unit: What `number` counts: `"line"` or `"row"`.
        columns: The explicit column names.
        include_private: Whether the input keeps its private messages; see `parse_conversation`.
        read_options: How a conversation is read. Any choice makes an untyped column a conversation.
    """

    content: Mapping[str, Any] | InputError
    number: int = 1
    unit: str = "row"
    columns: Columns = Columns()
    include_private: bool = False
    read_options: ReadOptions = DEFAULT_READ_OPTIONS

    @property
    def location(self) -> str:
        """The position for error messages, such as `line 3`."""
        return f"{self.unit} {self.number}"

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The values by normalized column name."""
        if isinstance(self.content, InputError):
            raise self.content
        return normalize_fields(self.content)

    @property
    def id(self) -> Any:
        """The value of the id column, or `None` if the row has none or is invalid."""
        try:
            return get_first_value(self.fields, ID_COLUMN_NAMES)
        except InputError:
            return None

    def get_value(self, *names: str, parameter: str | None = None) -> Any:
        """Look up a column that may have several names.

        Args:
            names: The accepted names, in order of priority.
            parameter: The parameter that selects another column, for the error.

        Returns:
            The first value that is not `None`.

        Raises:
            InputError: If there is no such value.
        """
        return self.fields[self._resolve_column(names, parameter)]

    def parse_input(self, defaults: Mapping[str, Any] | None = None) -> Conversation | Cluster:
        """Parse the input column as the type that its name, or else its content, indicates.

        Args:
            defaults: See `parse_cluster`.

        Returns:
            The conversation or the cluster.

        Raises:
            InputError: If the column is missing or ambiguous, or its value is empty, too long or malformed.
        """
        name = self._resolve_input_column()
        if name in CLUSTER_COLUMN_NAMES:
            return self.parse_cluster(defaults)
        if name in CONVERSATION_COLUMN_NAMES or self.read_options != DEFAULT_READ_OPTIONS:
            return self.parse_conversation()
        return detect_conversation(self.fields[name], self.include_private) or self.parse_cluster(defaults)

    def parse_conversation(self) -> Conversation:
        """Parse the input column as a conversation.

        Returns:
            The conversation.

        Raises:
            InputError: If the column is missing or ambiguous, or its value is empty, too long or malformed.
        """
        return parse_conversation(self.fields[self._resolve_input_column()], self.include_private, self.read_options)

    def parse_cluster(self, defaults: Mapping[str, Any] | None = None) -> Cluster:
        """Parse the input column as documents, together with the query and the triples of the row.

        Args:
            defaults: The `query` and `triples` for a row that has none. Without a `query` key, the row's `title` is the
                default query, as in WikiSum.

        Returns:
            The cluster.

        Raises:
            InputError: If a column is missing, or the cluster is empty, too long or malformed.
        """
        defaults = defaults or {}
        query = self._get_query(defaults)
        triples = self.fields.get("triples")
        if triples is None:
            triples = defaults.get("triples")
        documents = self.fields[self._resolve_input_column()]
        return parse_cluster({"documents": documents, "query": query, "triples": triples}, self.include_private)

    def attach_query(self, source: Conversation | Cluster) -> Conversation | Cluster:
        """Add the row's query to a conversation. Call this only for a model that answers queries.

        Args:
            source: The output of `parse_input`. A cluster already has its query, and is returned unchanged.

        Returns:
            The input, whose own query remains if the row has none. The row's `title` is never used.

        Raises:
            InputError: If the query is invalid, or `columns.query_column` is missing.
        """
        if isinstance(source, Cluster):
            return source
        return source.attach_query(parse_query(self._get_query({"query": None})) or source.query)

    def get_summaries(self) -> list[str]:
        """Look up the reference summaries.

        Returns:
            One or more summaries.

        Raises:
            InputError: If the column is missing, or a summary is not a non-empty string.
        """
        column = self.columns.summary_column
        value: Any = [] if column else list(filter(None, map(self.fields.get, _NUMBERED_SUMMARY_COLUMN_NAMES)))
        if not value:
            value = self.get_value(*([column] if column else SUMMARY_COLUMN_NAMES), parameter="summary_column")
        if isinstance(value, Mapping) and isinstance(value.get("text"), list):  # WikiSum lists a summary's sentences
            value = " ".join(map(str, value["text"]))
        summaries = value if isinstance(value, list) else [value]
        if not (summaries and all(isinstance(summary, str) and normalize_text(summary) for summary in summaries)):
            raise InputError(f"The summary must be a non-empty string, got {reprlib.repr(value):.80}.")
        return summaries

    def _get_query(self, defaults: Mapping[str, Any]) -> object:
        column = self.columns.query_column
        if column is None:
            default_query = defaults["query"] if "query" in defaults else self.fields.get("title")
            return self.fields.get("query") or default_query
        name = normalize_field_name(column)
        if column and name not in self.fields:
            raise self._build_missing_column_error([column], "query_column")
        return (self.fields[name] if column else None) or defaults.get("query")

    def _resolve_input_column(self) -> str:
        if self.columns.input_column:
            return self._resolve_column([self.columns.input_column], "input_column")
        other_roles = (self.columns.summary_column, self.columns.query_column)
        reserved_names = {normalize_field_name(name) for name in other_roles if name}
        name = select_input_column({name: value for name, value in self.fields.items() if name not in reserved_names})
        # Without a choice, the error names an empty column, or else the missing ones.
        empty_names = [name for name in INPUT_COLUMN_NAMES if self.fields.get(name) is None]
        return name or self._resolve_column(empty_names, "input_column")

    def _resolve_column(self, names: Sequence[str], parameter: str | None) -> str:
        """Return the normalized form of the first of `names` whose value is not `None`."""
        present_names = [name for name in names if normalize_field_name(name) in self.fields]
        for name in map(normalize_field_name, present_names):
            if self.fields[name] is not None:
                return name
        if present_names:
            raise InputError(f"The column {present_names[0]!r} is empty.")
        raise self._build_missing_column_error(names, parameter)

    def _build_missing_column_error(self, names: Sequence[str], parameter: str | None) -> InputError:
        suggested_names = [name for name in names if name in _CANONICAL_COLUMN_NAMES] or names
        column_names = list(self.content) if isinstance(self.content, Mapping) else []
        return InputError(
            f"The row has no {' or '.join(map(repr, suggested_names))} column; its columns are {column_names!r:.300}.",
            parameter=parameter,
        )
