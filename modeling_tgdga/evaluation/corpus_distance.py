"""Proxy-A distance (Ben-David et al. 2007): how well a linear classifier separates two corpora."""

import itertools
import logging
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.svm import LinearSVC

from ..data.loading import DataSet
from ..errors import InputError
from ..schema.cluster import Cluster
from ..utils.files import write_atomically

logger = logging.getLogger(__name__)

MAX_ROW_COUNT = 2000
_MIN_ROW_COUNT = 10
_MAX_DOCUMENT_COUNT = 10  # per row
_MAX_CHARACTER_COUNT = 20_000  # per document
_FOLD_COUNT = 5

Corpus = Sequence[Sequence[str]]  # the documents of each row


def iterate_row_documents(dataset: DataSet) -> Iterator[list[str]]:
    """Read the input text of a data set. Invalid rows are skipped, and counted in one logged warning.

    Args:
        dataset: Rows with a conversation or a cluster.

    Returns:
        An iterator over the documents of each row. A conversation is one document without its speaker labels, which
        reflect only how the corpus was made.

    Raises:
        InputError: If the data set has fewer than 10 valid rows.
    """
    valid_count = 0
    invalid_count = 0
    first_error = ""
    for row in dataset:
        try:
            parsed_input = row.parse_input({"query": None})
        except InputError as error:
            invalid_count += 1
            first_error = first_error or f"{row.location.capitalize()}: {error}"
            continue
        valid_count += 1
        if isinstance(parsed_input, Cluster):
            yield list(map(" ".join, parsed_input.documents))
        else:
            yield [" ".join(turn.text for turn in parsed_input)]
    if valid_count < _MIN_ROW_COUNT:
        raise InputError(f"{dataset} has {valid_count} valid rows; a distance needs {_MIN_ROW_COUNT}. {first_error}")
    if invalid_count:
        logger.warning("%s: skipped %d invalid rows. %s", dataset, invalid_count, first_error)


def sample_corpus(rows: Iterable[Sequence[str]]) -> Corpus:
    """Draw a seeded reservoir sample in bounded memory.

    Args:
        rows: The documents of each row.

    Returns:
        At most `MAX_ROW_COUNT` rows in random order, each truncated to 10 documents of 20,000 characters.
    """
    rng = random.Random(0)
    reservoir: list[Sequence[str]] = []
    for row_index, documents in enumerate(rows):
        row = [text[:_MAX_CHARACTER_COUNT] for text in documents[:_MAX_DOCUMENT_COUNT]]
        if row_index < MAX_ROW_COUNT:
            reservoir.append(row)
        elif (reservoir_index := rng.randint(0, row_index)) < MAX_ROW_COUNT:
            reservoir[reservoir_index] = row
    rng.shuffle(reservoir)
    return reservoir


def compute_distances(corpora: Sequence[Corpus]) -> np.ndarray:
    """Compute `max(2 (1 - 2e), 0)` for each pair, where `e` is the cross-validation error of a bag-of-words SVM.

    Args:
        corpora: Samples from `sample_corpus`.

    Returns:
        The symmetric matrix of distances from 0 to 2, `[corpus, corpus]`.
    """
    vectorizer = TfidfVectorizer(binary=True, use_idf=False)  # IDF would make a pair depend on the other corpora
    features = vectorizer.fit_transform(text for corpus in corpora for row in corpus for text in row)
    row_sizes = [len(row) for corpus in corpora for row in corpus]
    row_indices = np.repeat(np.arange(len(row_sizes)), row_sizes)  # [document]
    offsets = [0, *itertools.accumulate(sum(map(len, corpus)) for corpus in corpora)]
    distances = np.zeros((len(corpora), len(corpora)))
    for pair in itertools.combinations(range(len(corpora)), 2):
        # The classes are balanced, and the documents of one row stay in one fold.
        document_count = min(offsets[index + 1] - offsets[index] for index in pair)
        canonical_pair = sorted(pair, key=lambda index: list(corpora[index][0]))  # independent of the argument order
        document_indices = np.concatenate([offsets[index] + np.arange(document_count) for index in canonical_pair])
        labels = np.arange(2 * document_count) >= document_count
        folds = list(StratifiedGroupKFold(_FOLD_COUNT).split(document_indices, labels, row_indices[document_indices]))
        classifier = LinearSVC(class_weight="balanced", random_state=0)
        error_rate = np.mean(cross_val_predict(classifier, features[document_indices], labels, cv=folds) != labels)
        distances[pair] = max(2 * (1 - 2 * error_rate), 0)
    return distances + distances.T


def draw_heat_map(names: Sequence[str], distances: np.ndarray, path: Path) -> None:
    """Save a distance matrix as an image.

    Args:
        names: The label of each corpus.
        distances: The result of `compute_distances`.
        path: The output file, whose suffix selects the image format.
    """
    from matplotlib.figure import Figure  # slow to import

    figure = Figure((3 + 0.6 * len(names), 1.5 + 0.6 * len(names)), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(distances, "Blues", vmin=0, vmax=2), label="Proxy-A distance", shrink=0.7)
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    for (row, column), value in np.ndenumerate(distances):
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color="white" if value > 1.1 else "black")
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, dpi=110)
