"""TGDGA: topic-word guided dialogue graph attention (Zhao, Xu and Guo, 2020)."""

from .configuration_tgdga import TGDGAConfig
from .modeling_tgdga import TGDGAForConditionalGeneration
from .tokenization_tgdga import TGDGATokenizer

__all__ = ["TGDGAConfig", "TGDGAForConditionalGeneration", "TGDGATokenizer"]
