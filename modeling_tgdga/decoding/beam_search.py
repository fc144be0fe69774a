"""Beam search with the scores and stopping rules of Transformers, which removes finished inputs from its batch."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from threading import Event

import torch
from torch import Tensor
from transformers import GenerationConfig

from .beam_decoder import BeamDecoder
from .cached_decoder import plan_retained_rows
from .logits_processing import LogitsProcessorChain
from .outputs import Hypothesis

_EXCLUDED_SCORE = -1e9


class _FinishedHypotheses:
    """The best finished hypotheses of one input."""

    def __init__(self, config: GenerationConfig) -> None:
        self.config = config
        self.hypotheses: list[Hypothesis] = []
        self.is_done = False

    def add_hypothesis(
        self, total_score: float, token_ids: Tensor, log_probabilities: Tensor, pointer_trace: Tensor | None
    ) -> None:
        if not self.is_done:
            score = self._normalize_score(total_score, len(token_ids))
            self.hypotheses.append(Hypothesis(score, token_ids, log_probabilities, pointer_trace))
            self.hypotheses.sort(key=lambda hypothesis: -hypothesis.score)
            del self.hypotheses[self.config.num_beams :]

    def update_is_done(self, best_running_score: float, length: int) -> None:
        """Apply the `early_stopping` rule, given the total score and the length of the best running beam."""
        config = self.config
        if len(self.hypotheses) == config.num_beams:
            if config.early_stopping == "never" and config.length_penalty > 0:
                length = config.max_length
            cannot_improve = self._normalize_score(best_running_score, length) <= self.hypotheses[-1].score
            self.is_done |= cannot_improve or config.early_stopping is True or config.num_beams == 1

    def _normalize_score(self, total_score: float, length: int) -> float:
        return total_score / (length - 1) ** self.config.length_penalty  # the start token does not count


def run_beam_search(
    decoder: BeamDecoder,
    input_indices: Sequence[int],
    start_ids: Tensor,
    processors: LogitsProcessorChain,
    config: GenerationConfig,
    trace_pointer: bool,
    cancellation: Event,
) -> list[list[Hypothesis]]:
    """Search one batch. With one beam this is greedy search.

    Args:
        decoder: holds the encoded inputs.
        input_indices: the index of each input among all inputs of the call.
        start_ids: `[batch, beams, 1]`, the decoder's start tokens.
        processors: the logits processors.
        config: the generation config, as completed by `model.generate`.
        trace_pointer: fill `Hypothesis.pointer_trace`.
        cancellation: is checked before each step.

    Returns:
        The best `config.num_return_sequences` hypotheses of each input, best first.

    Raises:
        CancelledError: if `cancellation` is set.
    """
    beam_count = config.num_beams
    token_ids = start_ids
    beam_scores = torch.full(token_ids.shape[:2], _EXCLUDED_SCORE, device=token_ids.device)
    beam_scores[:, 0] = 0
    log_probs = beam_scores.new_zeros(*beam_scores.shape, 0)  # [batch, beams, target]
    results = [_FinishedHypotheses(config) for _ in input_indices]
    row_results = results
    pointer_traces: Tensor | None = None  # [batch, beams, target, 1 + source]

    while not cancellation.is_set():
        top_scores, top_ids, top_log_probs, step_traces = _score_step(
            decoder, input_indices, token_ids, processors, trace_pointer
        )
        if step_traces is not None:
            pointer_traces = step_traces if pointer_traces is None else torch.cat([pointer_traces, step_traces], 2)

        # With twice as many candidates as beams, the beams can be refilled even if each one's best token ends it.
        candidate_scores, candidate_indices = (top_scores + beam_scores[..., None]).flatten(1).topk(2 * beam_count)
        rows = torch.arange(len(token_ids), device=token_ids.device)[:, None]
        parent_beams = candidate_indices // top_scores.shape[-1]
        next_ids = top_ids.flatten(1).gather(1, candidate_indices)
        candidate_ids = torch.cat([token_ids[rows, parent_beams], next_ids[..., None]], -1)
        next_log_probs = top_log_probs.flatten(1).gather(1, candidate_indices)
        candidate_log_probs = torch.cat([log_probs[rows, parent_beams], next_log_probs[..., None]], -1)
        length = candidate_ids.shape[-1]
        has_ended = (next_ids == config.eos_token_id) | (length >= config.max_length)
        for row, rank in has_ended[:, :beam_count].nonzero().tolist():
            pointer_trace = None if pointer_traces is None else pointer_traces[row, parent_beams[row, rank]].clone()
            row_results[row].add_hypothesis(
                float(candidate_scores[row, rank]),
                candidate_ids[row, rank],
                candidate_log_probs[row, rank],
                pointer_trace,
            )

        beam_scores, running_ranks = (candidate_scores + has_ended * _EXCLUDED_SCORE).topk(beam_count)
        for result, best_running_score in zip(row_results, beam_scores[:, 0].tolist(), strict=True):
            result.update_is_done(best_running_score, length)
        retained_rows = plan_retained_rows([result.is_done for result in row_results])
        if length >= config.max_length or not retained_rows:
            return [result.hypotheses[: config.num_return_sequences] for result in results]

        token_ids = candidate_ids[rows, running_ranks]
        log_probs = candidate_log_probs[rows, running_ranks]
        parent_beams = parent_beams[rows, running_ranks]
        pointer_traces = None if pointer_traces is None else pointer_traces[rows, parent_beams]
        decoder.reorder_beams(parent_beams)
        if processors.is_row_independent and len(retained_rows) < len(row_results):
            decoder.select_inputs(retained_rows)
            token_ids = token_ids[retained_rows]
            log_probs = log_probs[retained_rows]
            beam_scores = beam_scores[retained_rows]
            pointer_traces = None if pointer_traces is None else pointer_traces[retained_rows]
            row_results = [row_results[row] for row in retained_rows]
            input_indices = [input_indices[row] for row in retained_rows]
    raise CancelledError


def _score_step(
    decoder: BeamDecoder,
    input_indices: Sequence[int],
    token_ids: Tensor,
    processors: LogitsProcessorChain,
    trace_pointer: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """Decode one step. Return `[batch, beams, count]` top scores, ids and log-probabilities, and the pointer traces."""
    batch_size, beam_count, _ = token_ids.shape
    decoder.decode_tokens(token_ids[..., -1])
    scoring_batches = [slice(0, batch_size)]
    if processors.is_row_independent:
        scoring_batches = decoder.decoder.backbone.backend.plan_scoring_batches(batch_size, beam_count)
    selections = []
    traces = []
    for rows in scoring_batches:
        log_probs, pointer_output = decoder.predict_tokens(rows)
        beam_ids = token_ids[rows].flatten(0, 1)
        scores, ids = processors.select_top_tokens(input_indices[rows], beam_ids, log_probs, 2 * beam_count)
        selections.append((scores, ids, log_probs.gather(1, ids)))
        if trace_pointer and pointer_output is not None:
            traces.append(torch.cat([pointer_output.copy_probability[..., None], pointer_output.attention], -1))
    shape = (batch_size, beam_count)
    top_scores, top_ids, top_log_probs = (
        torch.cat(tensors).unflatten(0, shape) for tensors in zip(*selections, strict=True)
    )
    return top_scores, top_ids, top_log_probs, torch.cat(traces).unflatten(0, shape) if traces else None
