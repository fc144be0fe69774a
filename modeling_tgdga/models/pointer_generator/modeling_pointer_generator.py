"""The pointer-generator model."""

from ..tgdga.modeling_tgdga import TGDGAForConditionalGeneration
from .configuration_pointer_generator import PointerGeneratorConfig


class PointerGeneratorForConditionalGeneration(TGDGAForConditionalGeneration):
    """A backbone with a pointer and coverage: TGDGA without the graph and the topic vector."""

    config: PointerGeneratorConfig
