"""The owner of the state that generation keeps between calls."""

from threading import Lock
from typing import Any, Self

import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from ..errors import InputError
from ..models.modeling_utils import SummarizerModel
from .backends.base import Backend
from .backends.selection import select_backend
from .drafting import DraftExamples
from .eligibility import supports_fast_path, unwrap_model
from .fallback import generate_beams_with_hf, generate_details_with_hf
from .fast_path import run_fast_path
from .logits_processing import is_row_independent
from .options import Options, bind_arguments, merge_options, override_options
from .outputs import Beam, build_details, pad_rows


class GenerationEngine:
    """Generates with one model, on the fast path where it applies and with `model.generate` otherwise.

    The engine owns a back end for the model's device, and through it the int8 weights, the cache buffers and the
    worker threads. It creates them on demand, and follows changes of the model's device, dtype and weights. Several
    threads may call it at once. As a context manager it calls `close` on exit.

    Args:
        model: any model with a `generate` method, or a `PeftModel`. It is not modified.
    """

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self._backend_lock = Lock()
        self._backends: dict[torch.device, Backend] = {}  # holds one at most

    def generate(
        self, *args: Any, quantize: bool = False, details: bool = False, **kwargs: Any
    ) -> Tensor | ModelOutput:
        """Generate as `model.generate(*args, **kwargs)` does.

        Args:
            *args: the positional arguments of `model.generate`, beginning with the input ids.
            quantize: use int8 linear layers if the fast path applies and the device supports them.
            details: return `GenerationDetails`.
            **kwargs: the tokenizer's tensors and any options of `model.generate`.

        Returns:
            The result of `model.generate`, or `GenerationDetails` if `details` is set.

        Raises:
            InputError: if `details` is set without input ids, or for a model of another package.
            TypeError: if an argument is passed both by position and by keyword.
        """
        base_model = unwrap_model(self.model)
        options = bind_arguments(base_model, args, kwargs)
        has_input_ids = options.get("input_ids") is not None
        if details and not isinstance(base_model, SummarizerModel):
            raise InputError(f"details=True requires a TGDGA or MemSum model, got {base_model.__class__.__name__}.")
        if details and not has_input_ids:
            raise InputError("details=True requires `input_ids`.")
        if not (has_input_ids and supports_fast_path(self.model, options)):
            return generate_details_with_hf(self.model, options) if details else self.model.generate(**options)

        beams_by_input = run_fast_path(base_model, self._get_backend(), options, quantize, trace_pointer=details)
        beams = [beam for input_beams in beams_by_input for beam in input_beams]
        merged_options = merge_options(base_model, options)
        pad_token_id = merged_options.get("pad_token_id", merged_options["eos_token_id"])
        if merged_options.get("num_beams", 1) > 1:  # the beam search of Transformers treats id 0 as unset
            pad_token_id = pad_token_id or merged_options["eos_token_id"]
        sequences = pad_rows([beam.token_ids for beam in beams], pad_token_id)
        return build_details(beams, sequences, base_model.config.pad_token_id) if details else sequences

    def generate_beams(
        self,
        *,
        quantize: bool = False,
        all_beams: bool = True,
        score_tokens: bool = False,
        draft_examples: DraftExamples = (),
        **kwargs: Any,
    ) -> list[list[Beam]]:
        """Generate unpadded sequences, grouped by input.

        Args:
            quantize: use int8 linear layers if the fast path applies and the device supports them.
            all_beams: in a beam search, return every beam with its score, regardless of `num_return_sequences`.
            score_tokens: fill `Beam.log_probabilities` also where that takes another forward pass.
            draft_examples: typical outputs, which can accelerate a greedy search and never change its result.
            **kwargs: the tokenizer's tensors and any options of `model.generate`.

        Returns:
            The beams of each input, best first. Their scores may be `None` unless `all_beams` applies.
        """
        base_model = unwrap_model(self.model)
        beam_count = merge_options(base_model, kwargs).get("num_beams", 1)
        returns_all_beams = all_beams and beam_count > 1
        options = override_options(kwargs, num_return_sequences=beam_count) if returns_all_beams else kwargs
        if supports_fast_path(self.model, options):
            return run_fast_path(base_model, self._get_backend(), options, quantize, False, draft_examples)
        return generate_beams_with_hf(self.model, options, returns_all_beams, score_tokens)

    def splits_batches(self, options: Options) -> bool:
        """Check whether a call forms its own batches, in which case the caller should pass many inputs at once.

        Args:
            options: the keyword arguments of the call. The input tensors may be omitted.

        Returns:
            Whether the call takes the fast path, with logits processors that permit splitting the batch.
        """
        return supports_fast_path(self.model, options) and is_row_independent(options.get("logits_processor") or ())

    def close(self) -> None:
        """Free the int8 weights and the cache buffers. A later call creates them again."""
        with self._backend_lock:
            self._close_backends()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Self], tuple[PreTrainedModel]]:
        """Copy and pickle only the model. Packed weights and locks cannot be serialized."""
        return type(self), (self.model,)

    def _get_backend(self) -> Backend:
        device = self.model.device
        with self._backend_lock:
            if device not in self._backends:
                self._close_backends()
                self._backends[device] = select_backend(device)
            return self._backends[device]

    def _close_backends(self) -> None:
        for backend in self._backends.values():
            backend.close()
        self._backends.clear()
