"""The pointer-generator with coverage (See, Liu and Manning, 2017): the baseline of both papers."""

from .configuration_pointer_generator import PointerGeneratorConfig
from .modeling_pointer_generator import PointerGeneratorForConditionalGeneration
from .tokenization_pointer_generator import PointerGeneratorTokenizer

__all__ = ["PointerGeneratorConfig", "PointerGeneratorForConditionalGeneration", "PointerGeneratorTokenizer"]
