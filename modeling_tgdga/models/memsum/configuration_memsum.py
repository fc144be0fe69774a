"""The configuration of MemSum."""

from typing import Any

from huggingface_hub.dataclasses import strict

from ...errors import InputError
from ..configuration_utils import SummarizerConfig

HOP_TYPES = ("plain", "gated", "dynamic")
# The values of `slot_type_ids`.
SENTENCE = 0
QUERY = 1
TRIPLE = 2
SLOT_TYPES = (SENTENCE, QUERY, TRIPLE)


@strict
class MemSumConfig(SummarizerConfig):
    """The backbone's configuration, and the sizes and switches of the layers that MemSum adds.

    Args:
        term_size: the size of the memory's word embeddings.
        memory_size: the size of a slot vector.
        memory_hops: the number of hops over the slots.
        hop_kind: `"plain"`, `"gated"` or `"dynamic"`.
        reading_ratio: the number of source tokens to select per token of the target length.
        query_reading_ratio: the same ratio for a cluster with a query, where the backbone does more of the filtering.
        length_factor: a multiplier of the length that the memory predicts.
        least_fill: the fraction of the target length before which the end-of-sequence token is penalized.
        teacher_forcing: the weight of the reference's n-gram counts in slot selection, for training rows that have no
            length budget.
        salience_weight: the weight of the salience loss.
        learned_salience: if false, selection covers the n-grams that occur in the most documents, without training.
        decoder_hops: the number of hops in the decoder. The first updates the output head's input; the last copies.
        pointer_size: the size of the decoder hops.
        max_input_tokens: longer input is refused.

    Raises:
        InputError: if `hop_kind` is unknown, or a hop count is less than 1.
    """

    model_type = "memsum"

    term_size: int = 16
    memory_size: int = 64
    memory_hops: int = 3
    hop_kind: str = "dynamic"
    reading_ratio: float | int = 1.0
    query_reading_ratio: float | int = 2.0
    length_factor: float | int = 1.0
    least_fill: float | int = 0.85
    teacher_forcing: float | int = 0.5
    salience_weight: float | int = 1.0
    learned_salience: bool = True
    decoder_hops: int = 2
    pointer_size: int = 128
    max_input_tokens: int = 4_000_000

    def __post_init__(self, **kwargs: Any) -> None:
        if self.hop_kind not in HOP_TYPES:
            raise InputError(f"`hop_kind` must be one of {HOP_TYPES}, got {self.hop_kind!r}.")
        if min(self.memory_hops, self.decoder_hops) < 1:
            raise InputError(
                f"`memory_hops` and `decoder_hops` must be at least 1, got {self.memory_hops} and {self.decoder_hops}."
            )
        super().__post_init__(**kwargs)
