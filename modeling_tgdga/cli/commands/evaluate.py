"""Score summaries with ROUGE."""

import argparse
import json
import statistics
from collections.abc import Mapping
from pathlib import Path

from ...evaluation.alignment import align_rows
from ...readers.files import read_lines
from ..options import add_data_options, build_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `tgdga evaluate` to `parser`."""
    parser.add_argument("predictions", type=Path, help="rows with `summary_text` or `prediction`")
    parser.add_argument(
        "--references",
        type=Path,
        help="rows with a `summary`: JSON Lines, JSON, CSV, Parquet or hf://datasets/ORG/NAME (default: predictions)",
    )
    parser.add_argument(
        "--combine",
        choices=["mean", "best"],
        default="mean",
        help="the reduction over the references of a row (default: %(default)s)",
    )
    parser.add_argument("--against", type=Path, help="baseline predictions for the same rows; adds the gain over them")
    parser.add_argument(
        "--exclude", type=Path, help="a file with one id to skip per line, or row numbers if no row has an id"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_data_options(parser, "test", "prediction", "summary")


def run_command(arguments: argparse.Namespace) -> None:
    """Print the ROUGE scores of `arguments.predictions`."""
    excluded_ids = {line for _, line in read_lines(arguments.exclude)} if arguments.exclude else set()
    prediction_datasets = [
        build_dataset(path, arguments) for path in (arguments.predictions, arguments.against) if path
    ]
    reference_dataset = build_dataset(arguments.references or arguments.predictions, arguments)
    systems, references = align_rows(prediction_datasets, reference_dataset, arguments.prediction_column, excluded_ids)

    from ...evaluation.rouge import RESAMPLE_COUNT, ROUGE_TYPES, aggregate_scores, score_rows  # slow to import

    row_scores = [score_rows(predictions, references, combine=arguments.combine) for predictions in systems]
    scores = aggregate_scores(row_scores[0])
    gain = aggregate_scores(row_scores[0] - row_scores[1]) if arguments.against else None
    mean_word_count = statistics.fmean(len(prediction.split()) for prediction in systems[0])
    settings = (
        f"rouge-score F1 with stemming, {arguments.combine} of references, mean over rows, "
        f"95% intervals from {RESAMPLE_COUNT} bootstrap samples"
    )
    if arguments.json:
        metadata = {"rows": len(references), "words": mean_word_count, "settings": settings}
        print(json.dumps({**scores, **({"gain": gain} if gain else {}), **metadata}))
        return
    for name in ROUGE_TYPES:
        gain_text = f"  gain {_format_score(gain, name)}" if gain else ""
        print(f"ROUGE-{name.removeprefix('rouge')}  {_format_score(scores, name)}{gain_text}")
    print(f"{len(references)} rows, {mean_word_count:.1f} words per summary; {settings}")


def _format_score(scores: Mapping[str, float], name: str) -> str:
    return f"{scores[name]:.2f}  [{scores[f'{name}_low']:.2f}, {scores[f'{name}_high']:.2f}]"
