"""Summarize a conversation, a cluster of documents, or every row of a data set."""

import argparse
import json
import logging
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ...errors import InputError
from ...readers.cluster import parse_cluster
from ...readers.cluster_files import read_documents
from ...readers.formats.duc import find_duc_topics
from ...readers.query import parse_query
from ...readers.triples import read_triples
from ...reporting.files import check_report_path, check_summary_path, has_json_suffix, select_renderer, write_summary
from ...reporting.layout import build_layout
from ...reporting.text import render_text
from ...schema.cluster import Cluster
from ...schema.conversation import Conversation
from ...schema.results import SummaryResult
from ...summarization.bulk import BulkJob
from ...summarization.bulk_rows import BulkSource, ClusterDirectories
from ...summarization.bulk_settings import BulkOptions
from ...utils.files import open_output
from ...utils.progress import advance_progress
from ..options import (
    add_data_options,
    add_reader_options,
    build_dataset,
    build_turn_selection,
    check_cluster_options,
    parse_positive_integer,
    read_conversation_inputs,
)
from ..runtime import initialize_transformers

logger = logging.getLogger(__name__)

_BAR_FORMAT = "{l_bar}{bar}| [{elapsed}<{remaining}]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "inputs",
        metavar="input",
        nargs="+",
        type=Path,
        help="the files of a conversation (- for stdin), or a data set: JSON Lines, JSON, CSV, Parquet or hf://datasets/ID",
    )
    parser.add_argument("--cluster", action="store_true", help="the inputs are documents or directories of one cluster")
    parser.add_argument("--query", help="a question about a conversation, or the focus of a cluster's summary")
    parser.add_argument(
        "--knowledge", type=Path, metavar="FILE", help="triples for a cluster: tab-separated subject, relation, object"
    )
    parser.add_argument(
        "--max-words", type=parse_positive_integer, metavar="N", help="end on a sentence within N words"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write to FILE, as its suffix declares: .md, .docx, .csv, ..."
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace an output that tgdga wrote for another input or other options"
    )
    parser.add_argument("--json", action="store_true", help="write JSON, with the sources of each sentence")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write an HTML report that shows those sources")
    parser.add_argument("--model", help="a bundled name, a directory or a Hub id (default: selected by input type)")
    parser.add_argument("--backbone", type=Path, metavar="DIRECTORY", help="a local copy of the checkpoint's backbone")
    parser.add_argument("--exact", action="store_true", help="compute in fp32, which is several times slower")
    add_reader_options(parser)
    add_data_options(parser, "test", "input", "query")


def run_command(arguments: argparse.Namespace) -> None:
    """Summarize `arguments.inputs`.

    Raises:
        InputError: if an argument or the input is invalid, or if any row of a data set was not summarized.
    """
    paths = arguments.inputs
    options = BulkOptions(
        model=arguments.model,
        backbone=arguments.backbone,
        exact=arguments.exact,
        max_words=arguments.max_words,
        include_details=arguments.json,
        query=arguments.query,
        triples=read_triples(arguments.knowledge) if arguments.knowledge else (),
        overwrite=arguments.overwrite,
        selection=build_turn_selection(arguments),
    )
    if arguments.cluster:
        check_cluster_options(arguments)
    datasets = [build_dataset(path, arguments) for path in paths]
    topic_directories = find_duc_topics(paths[0]) if arguments.cluster and len(paths) == 1 else []
    if any(dataset.has_rows(as_cluster=arguments.cluster) for dataset in datasets):
        if len(paths) > 1:
            raise InputError(f"A data set must be the only input, but there are {len(paths)} inputs.")
        _summarize_rows(datasets[0], options, arguments)
    elif len(topic_directories) > 1:
        _summarize_rows(ClusterDirectories(topic_directories, arguments.include_private), options, arguments)
    elif arguments.cluster:
        fields = {"documents": read_documents(topic_directories or paths), **options.input_defaults}
        _summarize_source(parse_cluster(fields, include_private=arguments.include_private), arguments)
    elif options.triples:
        raise InputError("--knowledge applies only to documents; add --cluster.")
    else:
        conversation = read_conversation_inputs(arguments)
        _summarize_source(conversation.attach_query(parse_query(arguments.query)), arguments)


def _summarize_rows(source: BulkSource, options: BulkOptions, arguments: argparse.Namespace) -> None:
    if arguments.html:
        raise InputError(f"--html applies to one conversation or cluster, but {arguments.inputs[0]} is a data set.")
    job = BulkJob(source, arguments.output, options)
    initialize_transformers()
    statistics = job.summarize_rows(show_progress=True)
    if statistics.first_error:
        raise InputError(
            f"{statistics.error_count} of {statistics.row_count} rows were not summarized and have an `error` field. "
            f"{statistics.first_error}",
            statistics.first_error.parameter,
        )


def _summarize_source(source: Conversation | Cluster, arguments: argparse.Namespace) -> None:
    as_json = arguments.json or (arguments.output is not None and has_json_suffix(arguments.output))
    if arguments.html:
        check_report_path(arguments.html, arguments.output)
    if arguments.output:
        check_summary_path(arguments.output, source, as_json, arguments.overwrite)

    initialize_transformers()
    from ...reporting.html import summarize_with_report  # these import torch
    from ...summarization.loading import load_pipeline, select_checkpoint

    summarizer = load_pipeline(arguments.model or select_checkpoint(source), arguments.backbone, arguments.exact)
    with tqdm(total=1, bar_format=_BAR_FORMAT, leave=False, disable=None) as bar:
        call_options = {"max_words": arguments.max_words, "progress": partial(advance_progress, bar)}
        if arguments.html:
            result, report = summarize_with_report(summarizer, source, **call_options)
        else:
            (result,) = summarizer(source, **call_options)

    _write_result(result, source, as_json, arguments)
    if arguments.html:
        with open_output(arguments.html) as file:
            file.write(report)


def _write_result(
    result: SummaryResult, source: Conversation | Cluster, as_json: bool, arguments: argparse.Namespace
) -> None:
    """Write `result` to the output file or stdout, and log the unsupported terms of the lines that are rendered."""
    layout = build_layout(result, source.query)
    render_document = select_renderer(arguments.output) if arguments.output else None
    content: str | bytes
    if as_json:
        content = json.dumps(result, ensure_ascii=False) + "\n"
    elif render_document:
        layout = layout.remove_sections() if arguments.max_words else layout
        content = render_document(layout)
    elif arguments.max_words:  # the limit applies to the whole text output
        layout = layout._replace(blocks=layout.blocks[:1])
        content = result["summary_text"] + "\n"
    else:
        content = render_text(layout)
    if arguments.output:
        write_summary(arguments.output, content, source, as_json)
    else:
        print(content, end="")
    if unsupported_terms := layout.list_unsupported_terms():
        logger.warning("Check the summary: the input does not contain %s.", ", ".join(unsupported_terms))
