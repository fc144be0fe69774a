"""MemSum: a memory network for many documents (Fabbri, Li, She and Radev, 2018)."""

from .configuration_memsum import MemSumConfig
from .modeling_memsum import MemSumForConditionalGeneration
from .tokenization_memsum import MemSumTokenizer

__all__ = ["MemSumConfig", "MemSumForConditionalGeneration", "MemSumTokenizer"]
