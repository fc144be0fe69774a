"""Decide which models and options use the fast path, and in which dtype to load a model."""

import torch
from transformers import PreTrainedConfig, PreTrainedModel

from ..models.configuration_utils import SummarizerConfig
from ..models.modeling_utils import SummarizerModel
from ..models.tgdga.configuration_tgdga import TGDGAConfig
from ..utils.devices import supports_bf16
from .backbones.bart import InferenceBart
from .backbones.base import InferenceBackbone
from .backbones.t5 import InferenceT5
from .backends.selection import select_backend
from .options import Options, get_encoder_inputs, merge_options

INFERENCE_BACKBONE_CLASSES = {"bart": InferenceBart, "t5": InferenceT5}  # by the `model_type` of the backbone

# Every other option samples, adds a stopping rule, or requests outputs that the fast path does not record.
_SUPPORTED_OPTIONS = {
    *("max_length", "max_new_tokens", "min_length", "min_new_tokens"),
    *("num_beams", "num_return_sequences", "length_penalty", "early_stopping", "logits_processor"),
    *("no_repeat_ngram_size", "repetition_penalty", "sequence_bias", "bad_words_ids", "suppress_tokens"),
    *("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id"),
    *("forced_bos_token_id", "forced_eos_token_id", "begin_suppress_tokens"),
    *("transformers_version", "_from_model_config"),
}
_SUPPORTED_VALUES = {"do_sample": False, "use_cache": True, "output_attentions": False, "output_hidden_states": False}
# A `PeftModel` implements these through hooks that it installs for the duration of its `generate`.
_PEFT_WRAPPER_TYPES = ("XLORA",)
_PEFT_WRAPPER_OPTIONS = ("adapter_names", "alora_offsets", "task_ids")


def unwrap_model(model: PreTrainedModel) -> PreTrainedModel:
    """Remove a PEFT wrapper, without importing `peft`.

    Args:
        model: any model.

    Returns:
        The base model of a `PeftModel`, which contains the adapter layers, else `model`.
    """
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def supports_direct_calls(model: PreTrainedModel, options: Options) -> bool:
    """Return whether `model` is a `SummarizerModel`, or a `PeftModel` that computes the same as such a base model."""
    peft_config = getattr(model, "active_peft_config", None)
    if peft_config is not None and (peft_config.is_prompt_learning or peft_config.peft_type in _PEFT_WRAPPER_TYPES):
        return False
    has_wrapper_options = any(options.get(name) is not None for name in _PEFT_WRAPPER_OPTIONS)
    return isinstance(unwrap_model(model), SummarizerModel) and not has_wrapper_options


def supports_fast_path(model: PreTrainedModel, options: Options) -> bool:
    """Return whether the fast path reproduces `model.generate(**options)`. The input tensors may be omitted."""
    base_model = unwrap_model(model)
    if not supports_direct_calls(model, options) or not _has_inference_backbone(base_model.config):
        return False
    if base_model.training or len({parameter.device for parameter in base_model.parameters()}) > 1:
        return False
    merged_options = merge_options(base_model, options)
    inputs = get_encoder_inputs(base_model, options)
    return (
        not torch.is_autocast_enabled(base_model.device.type)
        and isinstance(merged_options.get("eos_token_id"), int)
        and all(isinstance(tensor, torch.Tensor) for tensor in inputs.values())
        and all(
            name in _SUPPORTED_OPTIONS or name in inputs or value is _SUPPORTED_VALUES.get(name)
            for name, value in merged_options.items()
        )
    )


def supports_drafts(model: SummarizerModel, backbone: InferenceBackbone, beam_count: int) -> bool:
    """Return whether verifying drafts gives exactly the result of a search, if its processors are row-independent."""
    # A pointer's coverage would have to be rolled back after a rejected token.
    has_stateless_head = isinstance(model.config, TGDGAConfig) and not model.config.use_pointer
    return beam_count == 1 and has_stateless_head and backbone.linears.is_row_invariant


def select_load_dtype(config: PreTrainedConfig, device: torch.device, exact: bool) -> torch.dtype:
    """Select the dtype in which to load a model for inference.

    Args:
        config: the model's config.
        device: the device that will run the model.
        exact: whether the caller disables quantization and reduced precision.

    Returns:
        bf16 if the device supports it, unless `exact` is set or the model will run in int8. Otherwise fp32, the dtype
        of saved weights, in which they stay memory-mapped and are not read if the int8 cache has their layers.
    """
    if exact or (_has_inference_backbone(config) and select_backend(device).supports_quantization()):
        return torch.float32
    return torch.bfloat16 if supports_bf16(device) else torch.float32


def _has_inference_backbone(config: PreTrainedConfig) -> bool:
    return isinstance(config, SummarizerConfig) and config.get_text_config().model_type in INFERENCE_BACKBONE_CLASSES
