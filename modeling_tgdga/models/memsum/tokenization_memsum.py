"""The tokenizer of MemSum, which splits a cluster into memory slots."""

import numpy as np

from ...readers.cluster import parse_cluster
from ...schema.cluster import Cluster, ClusterInput
from ..tokenization_utils import SummarizerTokenizer
from .configuration_memsum import QUERY, SENTENCE, TRIPLE, MemSumConfig


class MemSumTokenizer(SummarizerTokenizer[ClusterInput]):
    """Encodes clusters, with the document, the slot and the slot type of each token.

    A cluster is `{"documents": [...]}` with optional `query` and `triples`, or a text in which `|||||` separates the
    documents. A list is always a batch; a nested list holds the documents of one cluster.

    The query is encoded first and the triples last, and each of the two counts as one document. `document_ids` and
    `sentence_ids` count from 1, with 0 for special tokens. `slot_type_ids` is 0 for a sentence, 1 for the query and 2
    for a triple.
    """

    input_types = (Cluster,)
    structure_names = ("document_ids", "sentence_ids", "slot_type_ids")
    model_input_names = ["input_ids", "attention_mask", *structure_names]
    max_input_tokens = MemSumConfig.max_input_tokens

    def render_input(self, value: ClusterInput) -> tuple[str, np.ndarray]:
        cluster = parse_cluster(value)
        documents: list[tuple[int, tuple[str, ...]]] = [(SENTENCE, document) for document in cluster.documents]
        if cluster.query:
            documents.insert(0, (QUERY, (f"Q: {cluster.query} |",)))
        if cluster.triples:
            documents.append((TRIPLE, cluster.triples))
        slot_texts = []
        slot_ids = [(0, 0, 0)]
        for document_id, (slot_type, slots) in enumerate(documents, 1):
            for slot in slots:
                slot_texts.append(f" {slot}")
                slot_ids.append((document_id, len(slot_texts), slot_type))
        character_ids = np.array(slot_ids, dtype=np.int32).T.repeat([1, *map(len, slot_texts)], axis=1)
        return "".join(slot_texts), character_ids
