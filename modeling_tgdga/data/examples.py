"""Build examples from the valid rows of a dataset."""

import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..errors import InputError
from ..readers.conversation import aggregate_private_message_warnings
from .columns import Row
from .loading import DataSet

logger = logging.getLogger(__name__)

Example = TypeVar("Example")
_MAX_DETAILED_WARNINGS = 20


@aggregate_private_message_warnings()
def read_examples(
    dataset: DataSet, build_examples: Callable[[Row], Iterable[Example]], first_only: bool = False
) -> list[Example]:
    """Convert each row to examples. A row for which `build_examples` raises `InputError` is logged and skipped.

    Args:
        dataset: The rows.
        build_examples: Returns the examples of one row.
        first_only: Whether to return, without logging, as soon as one row has produced an example.

    Returns:
        The examples in row order.

    Raises:
        InputError: If `dataset` cannot be read, or no row produces an example.
    """
    examples: list[Example] = []
    errors: list[tuple[str, InputError]] = []
    other_locations = []
    for row in dataset:
        try:
            examples += list(build_examples(row))
        except InputError as error:
            if len(errors) < _MAX_DETAILED_WARNINGS:
                errors.append((row.location, error))
            else:
                other_locations.append(row.location)
        if first_only and examples:
            return examples
    if not examples:
        message = f"{dataset} has no row with an input and a summary."
        if not errors:
            raise InputError(message)
        location, first_error = errors[0]
        raise InputError(f"{message} {location.capitalize()}: {first_error}", first_error.parameter)
    for location, row_error in errors:
        logger.warning("%s, %s is left out. %s", dataset, location, row_error)
    if other_locations:
        logger.warning("%s: these are left out too: %s.", dataset, ", ".join(other_locations))
    return examples
