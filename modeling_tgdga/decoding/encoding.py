"""Encode a batch, and split the result into one output per input."""

from collections.abc import Mapping
from threading import Event
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from ..models.modeling_utils import SourceOutput, SummarizerModel
from .backbones.base import InferenceBackbone


def encode_inputs(
    model: SummarizerModel, backbone: InferenceBackbone, inputs: Mapping[str, Tensor]
) -> list[SourceOutput]:
    """Encode `[batch, source]` and `[batch]` tensors in the batches that the back end plans, without common padding."""
    backend = backbone.backend
    input_shape = inputs["input_ids"].shape
    attention_mask = inputs.get("attention_mask", inputs["input_ids"] != model.config.pad_token_id)

    def encode_batch(rows: slice, cancellation: Event) -> list[SourceOutput]:
        length = _get_unpadded_length(attention_mask[rows].any(0))
        batch = {
            name: tensor[rows, :length] if tensor.shape == input_shape else tensor[rows]
            for name, tensor in inputs.items()
        }
        with torch.inference_mode():
            return split_encoder_output(_run_encoder(model, backbone, batch))

    batches = backend.plan_encoder_batches(*input_shape)
    return [source for sources in backend.run_jobs(encode_batch, batches) for source in sources]


def _run_encoder(model: SummarizerModel, backbone: InferenceBackbone, batch: Mapping[str, Tensor]) -> SourceOutput:
    if not backbone.linears.is_row_invariant:
        return model.get_encoder(backbone=backbone)(**batch)
    # The rounding of the model's fp32 layers depends on the thread count, which is lower in a worker, and quantization
    # amplifies the difference. So only the backbone uses several threads.
    thread_count = torch.get_num_threads()
    use_thread_count = backbone.backend.use_thread_count

    def encode_source(**arguments: Any) -> BaseModelOutput:
        with use_thread_count(thread_count):
            return backbone.encode_source(**arguments)

    with use_thread_count(1):
        return model.get_encoder(backbone=SimpleNamespace(get_encoder=lambda: encode_source))(**batch)


def split_encoder_output(output: SourceOutput) -> list[SourceOutput]:
    """Return a view of each row of `output`, without the batch axis and without padding on the source axis."""
    sources = []
    for row, length in enumerate(map(_get_unpadded_length, output["source_mask"])):
        fields = {
            name: field[row, :length] if name in output.source_axis_fields else field[row]
            for name, field in output.items()
        }
        sources.append(type(output)(**fields))
    return sources


def _get_unpadded_length(mask: Tensor) -> int:
    """Return the index after the last true value of a one-dimensional `mask`."""
    return int(mask.cumsum(0).argmax()) + 1
