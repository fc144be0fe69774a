"""Reading, sampling and hashing the data sets of a recipe."""

import hashlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ...data.columns import Row
from ...data.examples import read_examples
from ...data.loading import DataSet
from ..examples import Example

ExampleT = TypeVar("ExampleT", bound=Example)


def read_located_examples(dataset: DataSet, build_examples: Callable[[Row], Sequence[ExampleT]]) -> list[ExampleT]:
    """Read the examples of every valid row, and set their `location`. Invalid rows are logged and skipped.

    Args:
        dataset: the rows.
        build_examples: returns a row's examples, or raises `InputError`.

    Returns:
        The examples in row order.

    Raises:
        InputError: if no row is valid.
    """

    def build_located_examples(row: Row) -> list[ExampleT]:
        return [replace(example, location=f"{dataset}, {row.location}") for example in build_examples(row)]

    return read_examples(dataset, build_located_examples)


def sample_examples(examples: list[ExampleT], example_count: int | None, rng: random.Random) -> list[ExampleT]:
    """Return `example_count` examples, or all for `None`. No example repeats until every one has been used."""
    repeat_count, remainder = divmod(example_count or len(examples), len(examples))
    return examples * repeat_count + rng.sample(examples, remainder)


def compute_dataset_digest(dataset: DataSet) -> str:
    """Return a hash of the decoded rows, which does not depend on the data set's path or compression."""
    digest = hashlib.sha256()
    for row in dataset:
        if isinstance(row.content, Mapping):
            digest.update(ascii(row.content).encode())
    return f"sha256:{digest.hexdigest()}"
