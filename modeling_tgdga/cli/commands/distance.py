"""Measure the distance between corpora, to choose pretraining data."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from ...data.loading import check_data_path
from ...errors import InputError
from ...utils.files import check_output
from ..options import add_data_options, build_dataset

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `tgdga distance` to `parser`."""
    parser.add_argument("corpora", metavar="corpus", nargs="+", type=Path, help="two or more data sets")
    parser.add_argument("--json", action="store_true", help='print {"names": [...], "distances": [[...]]}')
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also save a heat map in a new .png, .svg or .pdf")
    add_data_options(parser, "train", "input")


def run_command(arguments: argparse.Namespace) -> None:
    """Print the distance matrix of `arguments.corpora`, and optionally plot it."""
    if len(arguments.corpora) < 2:
        raise InputError(f"A distance needs at least two corpora, got {len(arguments.corpora)}.")
    for path in arguments.corpora:
        check_data_path(path)
    if arguments.plot:
        check_output(arguments.plot, parameter="plot")
        if arguments.plot.suffix.lower() not in _PLOT_SUFFIXES:
            raise InputError(f"--plot must end in one of {', '.join(_PLOT_SUFFIXES)}, got {arguments.plot}.")

    # scikit-learn is slow to import.
    from ...evaluation.corpus_distance import compute_distances, draw_heat_map, iterate_row_documents, sample_corpus

    corpora = [sample_corpus(iterate_row_documents(build_dataset(path, arguments))) for path in arguments.corpora]
    names = _choose_corpus_names(arguments.corpora)
    distances = compute_distances(corpora).round(3)
    if arguments.json:
        print(json.dumps({"names": names, "distances": distances.tolist()}))
    else:
        print(_format_table(names, distances.tolist()))
    if arguments.plot:
        draw_heat_map(names, distances, arguments.plot)


def _choose_corpus_names(paths: Sequence[Path]) -> list[str]:
    """Return the first unique naming: by file stem, by parent directory, by both, or by path."""
    stems = [path.name.partition(".")[0] for path in paths]
    directory_names = [path.resolve().parent.name for path in paths]
    qualified_stems = list(map("/".join, zip(directory_names, stems, strict=True)))
    namings = (stems, directory_names if len(set(stems)) == 1 else [], qualified_stems)
    return next((names for names in namings if len(set(names)) == len(paths)), list(map(str, paths)))


def _format_table(names: Sequence[str], distances: Sequence[Sequence[float]]) -> str:
    name_width = max(map(len, names))
    lines = [" " * (name_width + 4) + "".join(f"{number:>6}" for number in range(1, len(names) + 1))]
    for number, (name, row) in enumerate(zip(names, distances, strict=True), 1):
        lines.append(f"{number:>2}  {name:<{name_width}}" + "".join(f"{value:6.2f}" for value in row))
    return "\n".join(lines)
