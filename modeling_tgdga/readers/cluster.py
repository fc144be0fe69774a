"""Parse a document cluster from Python objects."""

import reprlib
from collections.abc import Mapping
from dataclasses import replace

from ..errors import InputError
from ..schema.cluster import Cluster, ClusterInput, Document
from .boilerplate import is_boilerplate
from .conversation import remove_private_messages
from .document import parse_document
from .limits import MAX_CLUSTER_CHARACTERS, check_length
from .query import parse_query
from .triples import MentionIndex, parse_triple

DOCUMENT_SEPARATOR = "|||||"


def parse_cluster(value: ClusterInput, include_private: bool = False) -> Cluster:
    """Split documents into sentences, and exclude duplicates, boilerplate and unrelated triples.

    Args:
        value: `{"documents": ..., "query": ..., "triples": ...}`, the documents alone, or a `Cluster`, which is
            returned unchanged. The documents are a string or a list of strings; `|||||` also separates documents.
        include_private: Whether to keep the direct messages in a document that is a Zoom chat. Otherwise they are
            replaced with spaces, and counted in a logged warning.

    Returns:
        The parsed cluster.

    Raises:
        InputError: If the cluster is empty, too long or malformed.
    """
    if isinstance(value, Cluster):
        return value
    fields = value if isinstance(value, Mapping) else {"documents": value}
    inputs = fields.get("documents")
    if isinstance(inputs, str):
        inputs = [inputs]
    if not (isinstance(inputs, list | tuple) and all(isinstance(text, str) for text in inputs)):
        raise InputError(
            f"The cluster is {reprlib.repr(value):.80}; write it as {{'documents': ['First text', 'Second text']}}."
        )
    raw_triples = fields.get("triples") or []
    if not isinstance(raw_triples, list | tuple):
        raw_triples = [raw_triples]
    triples = [parse_triple(triple, number) for number, triple in enumerate(raw_triples, 1)]
    character_count = sum(map(len, inputs)) + sum(len(str(triple)) for triple in triples)
    check_length(character_count, MAX_CLUSTER_CHARACTERS, "The cluster")

    texts = tuple(text for joined_texts in inputs for text in joined_texts.split(DOCUMENT_SEPARATOR))
    if not include_private:
        texts = tuple(remove_private_messages(text, keep_offsets=True) for text in texts)
    cluster = _build_cluster(texts, parse_query(fields.get("query")))
    if not triples:
        return cluster
    mention_index = MentionIndex(str(cluster))
    related_triples = {str(triple) for triple in triples if mention_index.is_related(triple)}
    unrelated_triples = set(map(str, triples)) - related_triples
    return replace(cluster, triples=tuple(sorted(related_triples)), unrelated_triple_count=len(unrelated_triples))


def _build_cluster(texts: tuple[str, ...], query: str) -> Cluster:
    document_numbers: dict[Document, int] = {}
    boilerplate_numbers = []
    for number, text in enumerate(texts, 1):
        document = parse_document(text)
        if is_boilerplate(document):
            boilerplate_numbers.append(number)
        elif document:
            document_numbers.setdefault(document, number)
    if boilerplate_numbers and not document_numbers:
        raise InputError("The cluster has only web notices, such as 'Please enable cookies'; save the articles again.")
    if not document_numbers:
        raise InputError("The cluster is empty: provide at least one document that contains words.")
    documents = tuple(sorted(document_numbers))
    return Cluster(
        documents,
        query,
        boilerplate_numbers=tuple(boilerplate_numbers),
        texts=texts,
        document_numbers=tuple(document_numbers[document] for document in documents),
    )
