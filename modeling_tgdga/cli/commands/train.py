"""Fine-tune on a data set, or train from a YAML recipe. Run the command again to resume an interrupted run."""

import argparse
from pathlib import Path

from ...finetuning.input_paths import check_input_paths, get_default_output_directory
from ..options import add_data_options

_SOURCE_OPTIONS = ("input_column", "summary_column", "query_column", "subset")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "input",
        type=Path,
        help="a YAML recipe, or a data set: JSON Lines, JSON, CSV, Parquet or hf://datasets/ORG/NAME",
    )
    parser.add_argument("--validation", type=Path, metavar="DATA", help="a data set whose loss is reported each epoch")
    parser.add_argument("--model", help="the starting checkpoint, BART or T5: a bundled name, a directory or a Hub id")
    parser.add_argument("--data-dir", type=Path, default=Path(), help="the base directory of relative data paths (.)")
    parser.add_argument("--output-dir", type=Path, help="the directory for checkpoints and the model (runs/NAME)")
    add_data_options(parser, None)


def run_command(arguments: argparse.Namespace) -> None:
    """Train, and print the model's directory."""
    check_input_paths(arguments.input, arguments.validation, arguments.data_dir)

    # These modules import torch, which is slow.
    from ...finetuning.default_recipe import RecipeOverrides, resolve_recipe
    from ...finetuning.runner import run_recipe
    from ..runtime import initialize_transformers

    initialize_transformers()
    source_options = {
        name: getattr(arguments, name) for name in _SOURCE_OPTIONS if getattr(arguments, name) is not None
    }
    if arguments.include_private:
        source_options["include_private"] = True
    overrides = RecipeOverrides(arguments.model, arguments.validation, arguments.split, source_options)
    recipe = resolve_recipe(arguments.input, arguments.data_dir, overrides)
    output_directory = arguments.output_dir or get_default_output_directory(arguments.input)
    model_directory = run_recipe(recipe, arguments.data_dir, output_directory)
    if model_directory is not None:
        print(f"Saved the model in {model_directory}")
