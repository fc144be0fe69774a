"""Score how well each row's input supports its summary, sentence by sentence."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ...data.columns import Row
from ...errors import InputError
from ...hub.constants import MINUTES_CHECKPOINT
from ...summarization.bulk_formats import JsonLinesFormat, OutputRow
from ...summarization.bulk_rows import get_row_id
from ...utils.batching import iterate_chunks
from ...utils.files import check_output, check_output_suffix, open_output
from ..options import add_data_options, build_dataset
from ..runtime import initialize_transformers

if TYPE_CHECKING:
    from ...summarization.pipeline import SummarizationPipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `tgdga verify` to `parser`."""
    parser.add_argument("input", type=Path, help="rows with a conversation or `documents`, and a `summary`")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write JSON Lines to FILE")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    parser.add_argument("--model", default=MINUTES_CHECKPOINT, help="a minutes model (default: %(default)s)")
    parser.add_argument("--backbone", type=Path, metavar="DIRECTORY", help="a local copy of the checkpoint's backbone")
    parser.add_argument("--exact", action="store_true", help="compute in fp32, which is slower")
    add_data_options(parser, "test", "input", "summary")


def run_command(arguments: argparse.Namespace) -> None:
    """Write one result for each row of `arguments.input`.

    Raises:
        InputError: if an argument is invalid, or if any row was not verified.
    """
    output_path = arguments.output
    if output_path is not None:
        check_output_suffix(output_path, (".jsonl", ".ndjson"), "output")
        check_output(
            output_path,
            lambda path: arguments.overwrite and path.resolve() != arguments.input.resolve(),
            parameter="overwrite",
        )
    chunks = iterate_chunks(iter(build_dataset(arguments.input, arguments)), lambda row: len(str(row.content)))
    first_chunk = next(chunks, None)  # an unreadable input fails before the model is loaded
    if first_chunk is None:
        raise InputError(f"{arguments.input} has no rows.")
    initialize_transformers()
    from ...summarization.loading import load_pipeline  # imports torch

    summarizer = load_pipeline(arguments.model, arguments.backbone, arguments.exact)
    errors = []
    with nullcontext(sys.stdout) if output_path is None else open_output(output_path) as file:
        results = (result for rows in chain([first_chunk], chunks) for result in _verify_rows(summarizer, rows))
        for result in tqdm(results, unit="row", disable=output_path is None):
            print(JsonLinesFormat().encode_row(result).decode(), file=file)
            errors += [result["error"]] if "error" in result else []
    if errors:
        raise InputError(f"{len(errors)} rows were not verified and have an `error` field. {errors[0]}")


def _verify_rows(summarizer: "SummarizationPipeline", rows: Sequence[Row]) -> Iterator[OutputRow]:
    from ...summarization.verification import verify_summaries

    pairs = {}
    results: dict[int, OutputRow] = {}
    for index, row in enumerate(rows):
        try:
            pairs[index] = (row.parse_input(), "\n".join(row.get_summaries()))
        except InputError as error:
            results[index] = {"error": str(error)}
    results |= zip(pairs, verify_summaries(summarizer, list(pairs.values())), strict=True)
    for index, row in enumerate(rows):
        result = results[index]
        if "error" in result:
            result = {"error": f"{row.location.capitalize()}: {result['error']}"}
        yield {"id": get_row_id(row), **result}
