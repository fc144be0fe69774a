"""`generate`, a faster equivalent of `model.generate`, and its cache of one engine per model."""

import weakref
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .engine import GenerationEngine

_engine_cache: weakref.WeakKeyDictionary[PreTrainedModel, GenerationEngine] = weakref.WeakKeyDictionary()


def generate(
    model: PreTrainedModel, *args: Any, quantize: bool = False, details: bool = False, **kwargs: Any
) -> Tensor | ModelOutput:
    """Generate as `model.generate(*args, **kwargs)` does, with a faster search for the models and options it supports.

    Int8 weights and cache buffers are kept until `model` is garbage-collected or passed to `clear_cache`. Changed
    weights are quantized again, with one exception: an edit through `.data` or NumPy that covers no complete row or
    column of a matrix can go undetected. Call `clear_cache` after such an edit.

    Args:
        model: any model with a `generate` method, or a `PeftModel`. It is not modified.
        *args: the positional arguments of `model.generate`, beginning with the input ids.
        quantize: on a CPU, use int8 linear layers on the fast path. This is several times faster, and changes the
            wording of some outputs.
        details: return `GenerationDetails`.
        **kwargs: the tokenizer's tensors and any options of `model.generate`.

    Returns:
        The result of `model.generate`, or `GenerationDetails` if `details` is set.

    Raises:
        InputError: if `details` is set without input ids, or for a model of another package.
        TypeError: if an argument is passed both by position and by keyword.
    """
    # With a strong reference to the model, the cached engine would keep its own key alive.
    engine = _engine_cache.setdefault(model, GenerationEngine(weakref.proxy(model)))
    return engine.generate(*args, quantize=quantize, details=details, **kwargs)


def clear_cache(model: PreTrainedModel) -> None:
    """Free the int8 weights and cache buffers that `generate` keeps for a model.

    A pipeline has a separate engine: call `summarizer.engine.close()` for it.

    Args:
        model: the object that was passed to `generate`. Any other model is ignored.
    """
    engine = _engine_cache.pop(model, None)
    if engine is not None:
        engine.close()
