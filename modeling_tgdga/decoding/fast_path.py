"""One call on the fast path: encode the inputs, batch them by length, and search each batch."""

import math
from contextlib import closing
from threading import Event
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from ..models.modeling_utils import SummarizerModel
from .backends.base import Backend
from .beam_decoder import BeamDecoder
from .beam_search import run_beam_search
from .cached_decoder import CachedDecoder
from .drafting import DraftExamples
from .eligibility import INFERENCE_BACKBONE_CLASSES, supports_drafts
from .encoding import encode_inputs
from .logits_processing import LogitsProcessorChain, is_row_independent
from .options import Options, get_encoder_inputs
from .outputs import Beam, Hypothesis, create_beam
from .speculative_search import run_speculative_search


class _SearchSetup(NamedTuple):
    start_ids: Tensor  # [batch, beams, 1]
    processors: LogitsProcessorList
    config: GenerationConfig


def run_fast_path(
    model: SummarizerModel,
    backend: Backend,
    options: Options,
    quantize: bool,
    trace_pointer: bool,
    draft_examples: DraftExamples = (),
) -> list[list[Beam]]:
    """Generate for a call that `supports_fast_path` accepts.

    Args:
        model: the model, without a PEFT wrapper.
        backend: the back end for the model's device.
        options: the input tensors and the generation options.
        quantize: use int8 linear layers if `backend` supports them.
        trace_pointer: fill `Beam.pointer_trace`.
        draft_examples: typical outputs, for a speculative search.

    Returns:
        `num_return_sequences` beams for each input, best first.
    """
    inputs = {name: tensor.to(model.device) for name, tensor in get_encoder_inputs(model, options).items()}
    search_options = {name: value for name, value in options.items() if name not in inputs}
    start_ids, processors, config = _prepare_search(model, inputs["input_ids"], search_options)
    backbone = INFERENCE_BACKBONE_CLASSES[model.backbone.config.model_type](model, backend, quantize)
    sources = encode_inputs(model, backbone, inputs)

    def search_batch(indices: list[int], cancellation: Event) -> list[list[Hypothesis]]:
        batch_sources = [sources[index] for index in indices]
        with torch.inference_mode(), closing(CachedDecoder(backbone, batch_sources)) as decoder:
            chain = LogitsProcessorChain(processors)
            if chain.is_row_independent and supports_drafts(model, backbone, config.num_beams):
                search_arguments = (indices, start_ids[indices], chain, config, draft_examples, cancellation)
                return run_speculative_search(model, decoder, batch_sources, *search_arguments)
            beam_decoder = BeamDecoder(model, decoder, batch_sources, config.num_beams)
            return run_beam_search(
                beam_decoder, indices, start_ids[indices], chain, config, trace_pointer, cancellation
            )

    batches = [list(range(len(sources)))]
    if is_row_independent(processors):
        source_lengths = [len(source["source_ids"]) for source in sources]
        entry_size = 2 * math.prod(backbone.get_cache_shape(1, 1)) * backbone.linears.cache_dtype.itemsize
        batches = backend.plan_search_batches(source_lengths, config.num_beams, entry_size)
    hypotheses_by_index: dict[int, list[Hypothesis]] = {}
    for indices, batch_hypotheses in zip(batches, backend.run_jobs(search_batch, batches), strict=True):
        hypotheses_by_index.update(zip(indices, batch_hypotheses, strict=True))
    return [
        [create_beam(*hypothesis, config.length_penalty, source) for hypothesis in hypotheses_by_index[index]]
        for index, source in enumerate(sources)
    ]


def _prepare_search(model: SummarizerModel, input_ids: Tensor, options: Options) -> _SearchSetup:
    """Have Transformers validate `options`, complete the generation config and build the logits processors."""

    def collect_setup(
        model: SummarizerModel,
        input_ids: Tensor,
        logits_processor: LogitsProcessorList,
        generation_config: GenerationConfig,
        **_: object,
    ) -> _SearchSetup:
        return _SearchSetup(input_ids.view(-1, generation_config.num_beams, 1), logits_processor, generation_config)

    # `custom_generate` is the only public access to these steps. Any `encoder_outputs` make it skip the encoder, and
    # empty ones leave it nothing to repeat for each beam.
    placeholders = {"input_ids": input_ids[:, :1], "encoder_outputs": BaseModelOutput()}
    return model.generate(**{**options, **placeholders, "custom_generate": collect_setup})
