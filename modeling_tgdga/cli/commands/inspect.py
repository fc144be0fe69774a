"""Show how a conversation or a cluster is parsed, without loading a model."""

import argparse
import json
from pathlib import Path

from ...errors import InputError
from ...hub.constants import BUNDLED_DELTAS_DIRECTORY, CHAT_SUMMARY_CHECKPOINT, read_delta_manifest
from ...readers.cluster import parse_cluster
from ...readers.cluster_files import read_documents
from ...readers.conversation import format_counts
from ...reporting.text import format_cluster, format_conversation, list_numbered_documents
from ...schema.cluster import Cluster
from ...schema.conversation import Conversation
from ...utils.hub_ids import parse_dataset_uri
from ..options import add_privacy_option, add_reader_options, check_cluster_options, read_conversation_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "inputs", metavar="input", nargs="+", type=Path, help="the files of a conversation, or - for stdin"
    )
    parser.add_argument("--cluster", action="store_true", help="the inputs are documents or directories of one cluster")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_privacy_option(parser)
    add_reader_options(parser)


def run_command(arguments: argparse.Namespace) -> None:
    """Print the turns or the sentences of `arguments.inputs`.

    Raises:
        InputError: if the input is invalid.
    """
    paths = arguments.inputs
    if hub_id := next(filter(None, map(parse_dataset_uri, paths)), None):
        raise InputError(f"{hub_id} is a Hub data set, and inspect reads one local conversation or cluster.")
    if arguments.cluster:
        check_cluster_options(arguments)
        _print_cluster(parse_cluster(read_documents(paths), include_private=arguments.include_private), arguments.json)
    else:
        _print_conversation(read_conversation_inputs(arguments), arguments.json)


def _print_conversation(conversation: Conversation, as_json: bool) -> None:
    from ...nlp.topic_model import TopicTable  # NumPy is slow to import

    manifest = read_delta_manifest(BUNDLED_DELTAS_DIRECTORY / CHAT_SUMMARY_CHECKPOINT)
    topic_words = TopicTable(manifest["tokenizer"]["topics"]).find_topic_words(conversation)
    if as_json:
        turns = [turn.to_dict() for turn in conversation]
        origin = {"format": conversation.input_format, "omitted": dict(conversation.omitted_counts)}
        print(json.dumps({"turns": turns, "topics": topic_words, **origin}, ensure_ascii=False))
    else:
        print(format_conversation(conversation, topic_words))
        print(
            f"Format: {conversation.input_format}\nOmitted: {format_counts(conversation.omitted_counts) or 'nothing'}"
        )


def _print_cluster(cluster: Cluster, as_json: bool) -> None:
    if as_json:
        documents = [
            {"document": number, "sentences": document} for number, document in list_numbered_documents(cluster)
        ]
        print(json.dumps({"documents": documents, "boilerplate": cluster.boilerplate_numbers}, ensure_ascii=False))
    else:
        print(format_cluster(cluster))
        for number in cluster.boilerplate_numbers:
            print(f"Omitted: document {number}, which is only boilerplate")
