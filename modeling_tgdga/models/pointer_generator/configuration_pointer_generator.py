"""The configuration of the pointer-generator."""

from huggingface_hub.dataclasses import strict

from ..tgdga.configuration_tgdga import TGDGAConfig


@strict
class PointerGeneratorConfig(TGDGAConfig):
    """A `TGDGAConfig` in which the graph and the topic vector are disabled."""

    model_type = "pointer_generator"

    use_graph: bool = False
    topic_in_attention: bool = False
    topic_in_gate: bool = False
