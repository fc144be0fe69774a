"""The parsed form of a document cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from .conversation import Conversation, Turn


class Sentence(str):
    """The normalized text of a sentence, with its character offsets in the unnormalized document.

    Comparison and hashing ignore the offsets.

    Args:
        text: The normalized text.
        start: The offset of the first character.
        end: The offset after the last character. Both offsets are 0 for a sentence without a source document.
    """

    __slots__ = ("end", "start")
    start: int
    end: int

    def __new__(cls, text: str, start: int = 0, end: int = 0) -> Self:
        sentence = super().__new__(cls, text)
        sentence.start = start
        sentence.end = end
        return sentence


Document = tuple[Sentence, ...]


class Triple(NamedTuple):
    """A fact, as subject, relation and object."""

    subject: str
    relation: str
    object: str

    def __str__(self) -> str:
        return " ".join(self).removesuffix(".") + "."


@dataclass(frozen=True)
class Cluster:
    """The input of MemSum. Documents and triples are deduplicated and sorted, so their input order has no effect.

    Args:
        documents: The sentences of each document.
        query: The topic of the summary, or an empty string.
        triples: One sentence for each triple that is related to the documents or the query.
        boilerplate_numbers: The 1-based input positions of the documents that were excluded as boilerplate.
        texts: All input documents, unnormalized and in input order. Sentence offsets refer to them.
        document_numbers: For each element of `documents`, its first 1-based position in `texts`.
        unrelated_triple_count: The number of distinct triples that were excluded as unrelated.
    """

    documents: tuple[Document, ...]
    query: str = ""
    triples: tuple[str, ...] = ()
    boilerplate_numbers: tuple[int, ...] = ()
    texts: tuple[str, ...] = field(default=(), compare=False)
    document_numbers: tuple[int, ...] = field(default=(), compare=False)
    unrelated_triple_count: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.query, *map(" ".join, self.documents), *self.triples)))


# A parsed cluster, `{"documents": ..., "query": ..., "triples": ...}`, or the documents alone.
ClusterInput = Cluster | Mapping[str, Any] | Sequence[str] | str


def convert_cluster_to_turns(cluster: Cluster) -> Conversation:
    """Convert a cluster for a model that takes flat text.

    Args:
        cluster: A cluster from `parse_cluster`.

    Returns:
        One turn without a speaker for each document, in input order.
    """
    numbered_documents = sorted(zip(cluster.document_numbers, cluster.documents, strict=True))
    return Conversation(Turn("", " ".join(document)) for _, document in numbered_documents)
