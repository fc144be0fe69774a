"""Run generation requests: in length-sorted batches, with the name guard and consensus reranking."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import torch
from torch import Tensor
from transformers import LogitsProcessorList, PreTrainedTokenizerBase
from transformers.utils import ModelOutput

from ..decoding.drafting import DraftExamples
from ..decoding.engine import GenerationEngine
from ..decoding.fallback import compute_log_probabilities
from ..decoding.forced_prefixes import ForcedPrefixes
from ..decoding.name_guard import NameGuard, Spelling
from ..decoding.outputs import Beam
from ..nlp.speakers import replace_labels
from ..schema.results import TRUNCATION_MARK
from ..utils.batching import create_sorted_batches
from .draft_examples import encode_draft_examples
from .reranking import rank_summaries
from .strategies.base import Generation, GenerationRequest
from .streaming import SummaryStream, TokenForwarder

EXTRA_OUTPUT_NAMES = ("sequences_scores", "beam_indices", "scores", "logits")

# The maximum row count and padded token count of a batch, by (the engine splits it, the encoder selects its input).
# The engine forms better groups from many rows, and MemSum's backbone encodes only the selected tokens.
_BATCH_LIMITS = {
    (False, False): (32, 4096),
    (False, True): (32, 200_000),
    (True, False): (256, 32_000),  # the encoder outputs take 130 MB
    (True, True): (128, 4_000_000),
}
_EXTRA_GUARD_CANDIDATE_COUNT = 6
# The defaults of `generate()`.
_DEFAULT_TOP_K = 50
_DEFAULT_MAX_NEW_TOKENS = 20


@dataclass
class SummaryGenerator:
    """Generates for requests with one model and one set of options.

    Attributes:
        engine: Runs the model.
        tokenizer: Pads the requests and decodes the sequences.
        options: The keyword arguments of `generate()`.
        settings: `options` on top of the model's generation config.
        batch_size: The maximum row count of a batch.
        selects_input: Whether the model encodes only a selection of its input, which permits larger batches.
        quantize: Whether to use int8 matrix multiplication where it is available.
        clean_up_tokenization_spaces: As in `tokenizer.decode`.
        spelling: Enables the name guard.
        consensus: Whether to rerank the beams of a deterministic beam search.
        stream: Receives the text of a streamable request during a search without beams.
    """

    engine: GenerationEngine
    tokenizer: PreTrainedTokenizerBase
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    batch_size: int | None = None
    selects_input: bool = False
    quantize: bool = True
    clean_up_tokenization_spaces: bool = False
    spelling: Spelling | None = None
    consensus: bool = False
    stream: SummaryStream | None = None

    @property
    def beam_count(self) -> int:
        return self.settings.get("num_beams") or 1

    @property
    def sequence_count(self) -> int:
        """The number of sequences per request."""
        return self.settings.get("num_return_sequences") or 1

    @cached_property
    def _draft_examples(self) -> DraftExamples:
        config = self.engine.model.config
        is_minutes_model = getattr(config, "task", None) == "minutes"
        return encode_draft_examples(self.tokenizer, config.decoder_start_token_id) if is_minutes_model else ()

    def iterate_batches(self, requests: Sequence[GenerationRequest]) -> Iterator[dict[int, list[Generation]]]:
        """Generate for `requests`, and yield for each batch the sequences, best first, by request index."""
        max_row_count, max_token_count = _BATCH_LIMITS[self.engine.splits_batches(self.options), self.selects_input]
        lengths = [request.token_count for request in requests]
        for indices in create_sorted_batches(lengths, self.batch_size or max_row_count, max_token_count):
            yield dict(zip(indices, self._generate_batch([requests[index] for index in indices]), strict=True))

    def _generate_batch(self, requests: Sequence[GenerationRequest]) -> list[list[Generation]]:
        arguments = self._build_arguments(requests)
        prompt_length = arguments["decoder_input_ids"].shape[1] if "decoder_input_ids" in arguments else 1
        has_output_flag = self.settings.get("output_scores") or self.settings.get("output_logits")
        if has_output_flag and self.settings.get("return_dict_in_generate"):
            return self._generate_with_outputs(requests, arguments, prompt_length)
        should_rerank = (
            self.consensus
            and not self.settings.get("do_sample")
            and self.beam_count >= max(self.sequence_count, 2)  # `generate()` rejects more sequences than beams
        )
        beam_lists = self.engine.generate_beams(
            quantize=self.quantize,
            all_beams=should_rerank,
            score_tokens=any(request.is_scored for request in requests),
            draft_examples=self._draft_examples,
            **arguments,
        )
        generations = []
        for request, beams in zip(requests, beam_lists, strict=True):
            if should_rerank:
                beams = self._rerank_beams(request, beams)
            hop_attentions = getattr(beams[0].source, "hop_attentions", None)
            hop_attentions = None if hop_attentions is None else hop_attentions.cpu()
            sequences = (
                self._build_generation(request, beam.token_ids, beam.log_probabilities, prompt_length) for beam in beams
            )
            generations.append([replace(sequence, hop_attentions=hop_attentions) for sequence in sequences])
        return generations

    def _generate_with_outputs(
        self, requests: Sequence[GenerationRequest], arguments: Mapping[str, Any], prompt_length: int
    ) -> list[list[Generation]]:
        """Attach to each sequence the outputs that have a row for it, as lists, like the text generation pipeline."""
        output: ModelOutput = self.engine.generate(**arguments)
        sequences = output.sequences
        values = {name: output[name] for name in EXTRA_OUTPUT_NAMES if name in output}
        # A tuple has one `[rows, vocab]` tensor per step.
        tensors = {name: torch.stack(value, 1) if isinstance(value, tuple) else value for name, value in values.items()}
        generations = []
        for row, token_ids in enumerate(sequences):
            index = row // self.sequence_count
            log_probabilities = None
            if requests[index].is_scored:
                log_probabilities = compute_log_probabilities(self.engine.model, arguments, index, token_ids)
            generation = self._build_generation(requests[index], token_ids, log_probabilities, prompt_length)
            extra_outputs = {name: rows[row].tolist() for name, rows in tensors.items() if len(rows) == len(sequences)}
            generations.append(replace(generation, extra_outputs=extra_outputs))
        starts = range(0, len(generations), self.sequence_count)
        return [generations[start : start + self.sequence_count] for start in starts]

    def _build_arguments(self, requests: Sequence[GenerationRequest]) -> dict[str, Any]:
        """Return the keyword arguments of `generate()`, with every tensor on the model's device."""
        encodings = [request.encoding for request in requests]
        inputs = self.tokenizer.pad(encodings, padding_side="right", return_tensors="pt", verbose=False)
        arguments = {**inputs, **self.options}
        if any(request.length_budget for request in requests):
            arguments["length_budget"] = torch.tensor([request.length_budget for request in requests])
        if self.spelling is not None and requests[0].is_guarded:
            candidate_count = 2 * self.beam_count + _EXTRA_GUARD_CANDIDATE_COUNT
            if self.settings.get("do_sample"):
                candidate_count = max(candidate_count, self.settings.get("top_k") or _DEFAULT_TOP_K)
            guard = NameGuard(self.spelling, [request.source_text for request in requests], candidate_count)
            arguments["logits_processor"] = LogitsProcessorList([*(self.options.get("logits_processor") or ()), guard])
        if any(request.prefix_ids for request in requests):
            prefixes = ForcedPrefixes([request.prefix_ids for request in requests])
            arguments["logits_processor"] = LogitsProcessorList([*(arguments.get("logits_processor") or ()), prefixes])
        if self.settings.get("stop_strings"):
            arguments.setdefault("tokenizer", self.tokenizer)
        # Beam search and the clean-up of spaces both revise earlier text, which a stream cannot take back.
        is_incremental = self.beam_count == self.sequence_count == 1 and not self.clean_up_tokenization_spaces
        if self.stream is not None and requests[0].is_streamable and is_incremental:
            arguments["streamer"] = TokenForwarder(self.stream, partial(self._decode_complete_words, requests[0]))
        device = self.engine.model.device
        return {name: value.to(device) if torch.is_tensor(value) else value for name, value in arguments.items()}

    def _rerank_beams(self, request: GenerationRequest, beams: Sequence[Beam]) -> list[Beam]:
        texts = self.tokenizer.batch_decode([beam.token_ids for beam in beams], skip_special_tokens=True)
        log_probabilities = [cast(float, beam.mean_log_probability) for beam in beams]  # set by `all_beams=True`
        order = rank_summaries(texts, log_probabilities, request.source_text)
        return [beams[index] for index in order[: self.sequence_count]]

    def _build_generation(
        self, request: GenerationRequest, token_ids: Tensor, log_probabilities: Tensor | None, prompt_length: int
    ) -> Generation:
        token_ids = token_ids.cpu()
        text = replace_labels(self._decode_text(token_ids.tolist()), request.speaker_labels)
        new_token_ids = token_ids[prompt_length:].tolist()
        is_truncated = self._is_truncated(new_token_ids, prompt_length)
        generation = Generation(
            text + TRUNCATION_MARK if is_truncated else text, token_ids, is_truncated, request.length_budget
        )
        if not request.is_scored or log_probabilities is None:
            return generation
        # T5's output layer is wider than its vocabulary.
        tokens = [token or "" for token in self.tokenizer.convert_ids_to_tokens(new_token_ids)]
        scored_tokens = list(zip(tokens, log_probabilities[prompt_length - 1 :].tolist(), strict=True))
        if self.tokenizer.eos_token in tokens:  # padding may follow it
            del scored_tokens[tokens.index(self.tokenizer.eos_token) + 1 :]
        return replace(generation, scored_tokens=scored_tokens)

    def _is_truncated(self, new_token_ids: list[int], prompt_length: int) -> bool:
        """Return whether a length or time limit ended the sequence, and not the model or a stopping criterion."""
        settings = self.settings
        max_new_token_count = settings.get("max_new_tokens")
        if max_new_token_count is None:
            max_length = settings.get("max_length")
            max_new_token_count = _DEFAULT_MAX_NEW_TOKENS if max_length is None else max_length - prompt_length
        eos_token_id = settings.get("eos_token_id")
        eos_token_ids = [] if eos_token_id is None else torch.as_tensor(eos_token_id).flatten().tolist()
        for length, token_id in enumerate(new_token_ids, 1):
            if token_id in eos_token_ids:
                # BART replaces the last token that the limit permits with the end-of-sequence token.
                return length >= max_new_token_count and settings.get("forced_eos_token_id") is not None
        if settings.get("stop_strings") or settings.get("stopping_criteria"):
            return len(new_token_ids) >= max_new_token_count and new_token_ids[-1] != settings.get("pad_token_id")
        return True

    def _decode_text(self, token_ids: list[int]) -> str:
        text = self.tokenizer.decode(
            token_ids, skip_special_tokens=True, clean_up_tokenization_spaces=self.clean_up_tokenization_spaces
        )
        return text.strip()

    def _decode_complete_words(self, request: GenerationRequest, token_ids: list[int]) -> str:
        """Decode all but the last word, which may be an incomplete alias."""
        complete_text = self._decode_text(token_ids).rpartition(" ")[0]
        return replace_labels(complete_text, request.speaker_labels)
