"""Alignment of the rows of prediction and reference data sets."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import Generic, TypeVar

from ..data.columns import Row
from ..data.loading import DataSet
from ..errors import InputError

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


class _Column(Generic[Value]):
    """The id and one value of every row. An invalid value raises only when it is selected, so it can be excluded."""

    def __init__(self, dataset: DataSet, get_value: Callable[[Row], Value]) -> None:
        self.dataset = dataset
        self.ids: list[str | None] = []
        self.row_numbers: list[int] = []
        self._values: list[Value | InputError] = []
        for row in dataset:
            self.ids.append(None if row.id is None else str(row.id))
            self.row_numbers.append(row.number)
            try:
                self._values.append(get_value(row))
            except InputError as error:
                self._values.append(InputError(f"{dataset}, {row.location}: {error}", error.parameter))

    @property
    def has_ids(self) -> bool:
        return bool(self.ids) and None not in self.ids

    def get_value(self, index: int) -> Value:
        value = self._values[index]
        if isinstance(value, InputError):
            raise value
        return value


def align_rows(
    prediction_datasets: Sequence[DataSet],
    reference_dataset: DataSet,
    prediction_column: str | None = None,
    excluded_ids: Set[str] = frozenset(),
) -> tuple[list[list[str]], list[list[str]]]:
    """Match the predictions of one or more systems with their references.

    Data sets in which every row has an id are matched by id, and the others by position.

    Args:
        prediction_datasets: The predictions of each system.
        reference_dataset: The references.
        prediction_column: The column of the predictions, instead of `summary_text` or `prediction`.
        excluded_ids: The ids of rows to skip. If no data set has ids, a row's id is its number in the references.

    Returns:
        The predictions as `[system][row]`, and the references as `[row][reference]`.

    Raises:
        InputError: If the data sets do not have the same rows, a selected row is invalid, or no row is selected.
    """
    references = _Column(reference_dataset, Row.get_summaries)
    get_prediction = partial(_get_prediction, prediction_column=prediction_column)
    systems = [_Column(dataset, get_prediction) for dataset in prediction_datasets]

    # The column with the most ids defines the identity and the order of the rows.
    columns: list[_Column] = [references, *systems]
    primary = max(columns, key=lambda column: sum(row_id is not None for row_id in column.ids) / (len(column.ids) or 1))
    row_ids = primary.ids if any(primary.ids) else list(map(str, primary.row_numbers))
    selected_indices = [index for index, row_id in enumerate(row_ids) if row_id not in excluded_ids]
    if unknown_ids := excluded_ids - set(row_ids):
        logger.warning("%d of the excluded ids match no row, such as %r.", len(unknown_ids), min(unknown_ids))
    if not selected_indices:
        raise InputError(f"{primary.dataset} has no rows to score.")

    def select_values(column: _Column[Value]) -> list[Value]:
        if column.has_ids and column.ids != primary.ids:
            indices = _match_by_id(column, primary, excluded_ids)
        else:
            _validate_positions(column, primary)
            indices = selected_indices
        return list(map(column.get_value, indices))

    return list(map(select_values, systems)), select_values(references)


def _get_prediction(row: Row, prediction_column: str | None) -> str:
    column_names = [prediction_column] if prediction_column else ["summary_text", "prediction"]
    prediction = row.get_value(*column_names, parameter="prediction_column")
    if not isinstance(prediction, str):
        raise InputError(f"The prediction must be a string, got {prediction!r:.60}.", "prediction_column")
    return prediction


def _match_by_id(column: _Column, primary: _Column, excluded_ids: Set[str]) -> list[int]:
    """Return the index in `column` of each selected row of `primary`."""
    for source, target in ((column, primary), (primary, column)):
        id_counts = Counter(row_id for row_id in source.ids if row_id not in excluded_ids)
        if duplicate_ids := [row_id for row_id, count in id_counts.items() if count > 1]:
            raise InputError(
                f"{source.dataset} repeats the id {duplicate_ids[0]!r}, so its rows cannot be matched with those of "
                f"{target.dataset}."
            )
        if missing_ids := sorted(map(str, id_counts.keys() - set(target.ids))):
            raise InputError(
                f"{target.dataset} lacks {len(missing_ids)} of the ids in {source.dataset}, such as {missing_ids[0]!r}."
            )
    index_by_id = {row_id: index for index, row_id in enumerate(column.ids)}
    return [index_by_id[row_id] for row_id in primary.ids if row_id not in excluded_ids]


def _validate_positions(column: _Column, primary: _Column) -> None:
    """Raise `InputError` if the row counts differ, or if two rows at the same position have different ids."""
    cause = "Rows without ids are matched by position"
    if len(column.ids) != len(primary.ids):
        raise InputError(
            f"{cause}, but {column.dataset} has {len(column.ids)} rows and {primary.dataset} has {len(primary.ids)}."
        )
    for row_id, primary_id in zip(column.ids, primary.ids, strict=True):
        if None not in (row_id, primary_id) and row_id != primary_id:
            raise InputError(
                f"{cause}, but {column.dataset} has the id {row_id!r} where {primary.dataset} has {primary_id!r}."
            )
