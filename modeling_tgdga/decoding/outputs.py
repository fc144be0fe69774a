"""The results of generation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.utils import ModelOutput

from ..models.modeling_utils import SourceOutput


class Hypothesis(NamedTuple):
    """A finished sequence of a search. `Beam` describes the fields."""

    score: float
    token_ids: Tensor
    log_probabilities: Tensor
    pointer_trace: Tensor | None


class Beam(NamedTuple):
    """One generated sequence.

    Args:
        token_ids: `[1 + target]`, the start token and the generated tokens, without padding.
        score: as in `sequences_scores` of Transformers, or `None` if the search reports no score.
        mean_log_probability: `score` for a `length_penalty` of 1.
        source: the encoder output of the input, without a batch axis. It is `None` for a model of another package.
        pointer_trace: `[target, 1 + source]`, the copy probability and pointer attention of each step, if recorded.
        log_probabilities: `[target]`, the model's score for each token before any logits processor, if recorded.
    """

    token_ids: Tensor
    score: float | None
    mean_log_probability: float | None
    source: SourceOutput | None
    pointer_trace: Tensor | None
    log_probabilities: Tensor | None


@dataclass
class GenerationDetails(ModelOutput):
    """The result of `generate(..., details=True)`. The first axis lists the sequences of each input, best first.

    Args:
        sequences: `[sequences, 1 + target]`, the start token and the generated tokens.
        sequences_scores: `[sequences]`, as in the beam search of Transformers, whose other searches report none.
        source_ids: `[sequences, source]`, the tokens that the backbone encoded.
        pointer_attentions: `[sequences, target, source]`, which is zero after the end of a sequence.
        copy_probabilities: `[sequences, target]`, which is zero after the end of a sequence.
    """

    sequences: Tensor | None = None
    sequences_scores: Tensor | None = None
    source_ids: Tensor | None = None
    pointer_attentions: Tensor | None = None
    copy_probabilities: Tensor | None = None


def create_beam(
    score: float | None,
    token_ids: Tensor,
    log_probabilities: Tensor | None,
    pointer_trace: Tensor | None,
    length_penalty: float,
    source: SourceOutput | None,
    prompt_length: int = 1,
) -> Beam:
    """Create a `Beam` whose `score` is normalized with `length_penalty` over the tokens after `prompt_length`."""
    mean_log_probability = None if score is None else score * (len(token_ids) - prompt_length) ** (length_penalty - 1)
    # The copy is not an inference-mode tensor, so the caller may modify it.
    return Beam(token_ids.clone(), score, mean_log_probability, source, pointer_trace, log_probabilities)


def build_details(beams: Sequence[Beam], sequences: Tensor, source_pad_token_id: int) -> GenerationDetails:
    """Pad and stack the fields of `beams`, which come from the fast path and whose padded ids are `sequences`."""
    scores = torch.tensor([beam.score for beam in beams], device=sequences.device)
    source_ids = pad_rows([beam.source["source_ids"] for beam in beams if beam.source], source_pad_token_id)
    traces = [beam.pointer_trace for beam in beams if beam.pointer_trace is not None]
    if not traces:
        return GenerationDetails(sequences, scores, source_ids)
    trace_width = 1 + source_ids.shape[1]
    padded_traces = pad_rows([torch.nn.functional.pad(trace, (0, trace_width - trace.shape[1])) for trace in traces], 0)
    return GenerationDetails(sequences, scores, source_ids, padded_traces[..., 1:], padded_traces[..., 0])


def pad_rows(rows: list[Tensor], padding_value: int) -> Tensor:
    """Pad `rows` at the end of their first axis, and stack them."""
    return pad_sequence(rows, batch_first=True, padding_value=padding_value)
