"""Summarize chats and document clusters with Transformers.

Importing this package registers its Auto classes and the `summarization` pipeline as soon as `transformers` is
imported, in either order. The exports are lazy, so the import itself does not load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from .decoding import clear_cache, generate
    from .hub.bundled import checkpoint
    from .models.backbones.recurrent import save_recurrent_backbone
    from .models.memsum import MemSumConfig, MemSumForConditionalGeneration, MemSumTokenizer
    from .models.pointer_generator import (
        PointerGeneratorConfig,
        PointerGeneratorForConditionalGeneration,
        PointerGeneratorTokenizer,
    )
    from .models.tgdga import TGDGAConfig, TGDGAForConditionalGeneration, TGDGATokenizer
    from .summarization.pipeline import SummarizationPipeline

__version__ = "0.1.0"
__all__ = [
    "MemSumConfig",
    "MemSumForConditionalGeneration",
    "MemSumTokenizer",
    "PointerGeneratorConfig",
    "PointerGeneratorForConditionalGeneration",
    "PointerGeneratorTokenizer",
    "SummarizationPipeline",
    "TGDGAConfig",
    "TGDGAForConditionalGeneration",
    "TGDGATokenizer",
    "checkpoint",
    "clear_cache",
    "generate",
    "save_recurrent_backbone",
]

_EXPORTS_BY_MODULE = {
    ".decoding": ("clear_cache", "generate"),
    ".hub.bundled": ("checkpoint",),
    ".models.backbones.recurrent": ("save_recurrent_backbone",),
    ".models.memsum": ("MemSumConfig", "MemSumForConditionalGeneration", "MemSumTokenizer"),
    ".models.pointer_generator": (
        "PointerGeneratorConfig",
        "PointerGeneratorForConditionalGeneration",
        "PointerGeneratorTokenizer",
    ),
    ".models.tgdga": ("TGDGAConfig", "TGDGAForConditionalGeneration", "TGDGATokenizer"),
    ".summarization.pipeline": ("SummarizationPipeline",),
}
_PUBLIC_SUBPACKAGES = ("decoding", "evaluation")


def __getattr__(name: str) -> Any:
    if name in _PUBLIC_SUBPACKAGES:
        return import_module(f".{name}", __name__)
    for module_name, export_names in _EXPORTS_BY_MODULE.items():
        if name in export_names:
            return getattr(import_module(module_name, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_PUBLIC_SUBPACKAGES})


register_post_import_hook(lambda _: import_module(".registration", __name__), "transformers")
