"""Write a model as a complete Hub repository, and optionally upload it."""

import argparse
from pathlib import Path

from ...data.loading import check_data_path
from ...errors import InputError
from ..options import add_data_options, build_dataset
from ..runtime import initialize_transformers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `tgdga export` to `parser`."""
    parser.add_argument("model", help="a bundled name, a Hub id, or the directory of a model or Trainer checkpoint")
    parser.add_argument("directory", type=Path, help="the destination: new, or an export of the same weights")
    parser.add_argument("--push-to-hub", metavar="ID", help="also upload the repository, as ORG/NAME")
    parser.add_argument("--private", action="store_true", default=None, help="make a new repository private")
    parser.add_argument("--terms", action="append", default=[], help="the terms of use of the training data")
    parser.add_argument("--score", type=Path, metavar="DATA", help="summarize a data set, and add ROUGE to the card")
    parser.add_argument("--backbone", type=Path, help="a local copy of the backbone, or of an adapter's base model")
    parser.add_argument(
        "--keep-topics", action="store_true", help="export an unfiltered topic table that was fitted on public data"
    )
    add_data_options(parser, "test")


def run_command(arguments: argparse.Namespace) -> None:
    """Run `tgdga export` with the parsed `arguments`."""
    if arguments.push_to_hub:
        _check_upload(arguments.push_to_hub)
    if arguments.score:
        check_data_path(arguments.score)

    # These import torch, which `--help` must not wait for.
    from ...hub.export import check_export_directory, export_model, replace_unfiltered_topics
    from ...models.modeling_utils import SummarizerModel
    from ...publishing.repository import upload_repository
    from ...summarization.loading import load_pipeline
    from ...summarization.scoring import score_model

    check_export_directory(arguments.directory)
    initialize_transformers()
    summarizer = load_pipeline(arguments.model, arguments.backbone, exact=True)
    model = summarizer.model
    if not isinstance(model, SummarizerModel):
        raise InputError(f"{arguments.model} is not a TGDGA or MemSum model; use its `push_to_hub` method.")
    check_export_directory(arguments.directory, model)
    tokenizer = (
        summarizer.tokenizer if arguments.keep_topics else replace_unfiltered_topics(model, summarizer.tokenizer)
    )
    scores = [score_model(model, tokenizer, build_dataset(arguments.score, arguments))] if arguments.score else []
    export_model(model, tokenizer, arguments.directory, arguments.terms, scores)
    print(f"Saved the repository in {arguments.directory}")
    if arguments.push_to_hub:
        commit = upload_repository(
            arguments.directory, arguments.push_to_hub, replace_tokenizer=True, private=arguments.private
        )
        print(f"Published it as {commit.repo_url}")


def _check_upload(repo_id: str) -> None:
    """Raise if the upload would fail for an invalid id or a missing token."""
    from huggingface_hub import get_token
    from huggingface_hub.utils import validate_repo_id

    validate_repo_id(repo_id)
    if not get_token():
        raise InputError("--push-to-hub requires a Hugging Face token: run `hf auth login`, or set HF_TOKEN.")
