"""Map each `model_type` to its config, tokenizer and model classes."""

from typing import NamedTuple

from .configuration_utils import SummarizerConfig
from .memsum import MemSumConfig, MemSumForConditionalGeneration, MemSumTokenizer
from .modeling_utils import SummarizerModel
from .pointer_generator import (
    PointerGeneratorConfig,
    PointerGeneratorForConditionalGeneration,
    PointerGeneratorTokenizer,
)
from .tgdga import TGDGAConfig, TGDGAForConditionalGeneration, TGDGATokenizer
from .tokenization_utils import SummarizerTokenizer


class Architecture(NamedTuple):
    """The classes of one `model_type`."""

    config: type[SummarizerConfig]
    tokenizer: type[SummarizerTokenizer]
    model: type[SummarizerModel]


ARCHITECTURES = {
    TGDGAConfig.model_type: Architecture(TGDGAConfig, TGDGATokenizer, TGDGAForConditionalGeneration),
    MemSumConfig.model_type: Architecture(MemSumConfig, MemSumTokenizer, MemSumForConditionalGeneration),
    PointerGeneratorConfig.model_type: Architecture(
        PointerGeneratorConfig, PointerGeneratorTokenizer, PointerGeneratorForConditionalGeneration
    ),
}
