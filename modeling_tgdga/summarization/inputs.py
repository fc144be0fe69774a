"""Convert a pipeline input to the type that the model summarizes, and validate it for that model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from ..errors import InputError
from ..hub.constants import DEFAULT_CLUSTER_CHECKPOINT, DEFAULT_CONVERSATION_CHECKPOINT
from ..nlp.language import check_language
from ..readers.cluster import parse_cluster
from ..readers.conversation import remove_private_messages
from ..readers.detection import is_cluster, parse_input
from ..readers.query import parse_query
from ..schema.cluster import Cluster, ClusterInput, convert_cluster_to_turns
from ..schema.conversation import Conversation, ConversationInput
from .strategies.base import Source

logger = logging.getLogger(__name__)

PipelineInput = ConversationInput | ClusterInput


def parse_source(
    value: PipelineInput, input_types: tuple[type, ...], include_private: bool = False, query: str = ""
) -> Source:
    """Parse `value` once, for a tokenizer that encodes `input_types`.

    Args:
        value: A conversation or a cluster in any supported form, or an already parsed one.
        input_types: The schema types that the tokenizer encodes. Empty for a plain checkpoint.
        include_private: Whether to keep the direct messages and private channels of an export.
        query: The normalized query for an input that has none.

    Returns:
        The parsed input. Text stays unparsed for a plain checkpoint, and a cluster becomes one turn per document for a
        tokenizer that encodes both types.

    Raises:
        InputError: If `value` is invalid, or the model does not support its type.
    """
    if input_types == (Cluster,):
        if isinstance(value, Conversation):
            raise InputError(
                f"The model summarizes documents; use {DEFAULT_CONVERSATION_CHECKPOINT} for a conversation.", "model"
            )
        cluster = parse_cluster(_add_cluster_query(cast(ClusterInput, value), query), include_private)
        _warn_about_omissions(cluster)
        return cluster
    if isinstance(value, str) and not (input_types or query):
        return value if include_private else remove_private_messages(value)
    source = parse_input(value, include_private=include_private)
    if isinstance(source, Conversation):
        return source.attach_query(query) if query and not source.query else source
    if input_types and Cluster not in input_types:
        raise InputError(
            f"The model summarizes conversations; use {DEFAULT_CLUSTER_CHECKPOINT} for documents.", "model"
        )
    if query or source.query or source.triples or source.unrelated_triple_count:
        raise InputError(f"Only MemSum supports `query` and `triples`; use {DEFAULT_CLUSTER_CHECKPOINT}.", "model")
    _warn_about_omissions(source)
    return convert_cluster_to_turns(source) if input_types else source


def attach_input_query(source: Source, value: PipelineInput, answers_queries: bool) -> Source:
    """Apply the `query` key of a conversation that was passed as a mapping.

    Args:
        source: The output of `parse_source`.
        value: Its input.
        answers_queries: Whether the model answers queries. Otherwise the key is metadata, and is not validated.

    Returns:
        The input with its query.

    Raises:
        InputError: If the query is invalid.
    """
    query = value.get("query") if isinstance(value, Mapping) and not is_cluster(value) else None
    if query is None or not isinstance(source, Conversation):
        return source
    if answers_queries:
        return source.attach_query(parse_query(query) or source.query)
    if query and not source.query:
        logger.warning("The conversation's `query` is ignored, because the model was not trained on minutes.")
    return source


def check_source_language(source: Source, languages: Sequence[str] | None) -> None:
    """Raise `InputError` if `source` is confidently detected as a language outside `languages`."""
    if isinstance(source, Conversation):
        text = "\n".join(turn.text for turn in source)
    elif isinstance(source, Cluster):
        text = "\n".join(sentence for document in source.documents for sentence in document)
    else:
        text = source
    check_language(text, languages)


def _add_cluster_query(value: ClusterInput, query: str) -> ClusterInput:
    """Set the query before parsing, since it determines which triples are related."""
    if not query:
        return value
    if isinstance(value, Cluster):
        return replace(value, query=value.query or query)
    fields = value if isinstance(value, Mapping) else {"documents": value}
    return {**fields, "query": fields.get("query") or query}


def _warn_about_omissions(cluster: Cluster) -> None:
    for number in cluster.boilerplate_numbers:
        logger.warning("Document %d is a web notice, such as 'Please enable cookies', and is left out.", number)
    if cluster.unrelated_triple_count:
        logger.warning(
            "%d of the triples name nothing in the documents, and are left out.", cluster.unrelated_triple_count
        )
