"""The configuration of TGDGA."""

from typing import Any

from huggingface_hub.dataclasses import strict

from ...errors import InputError
from ..configuration_utils import SummarizerConfig

_TASKS = ("summary", "minutes")
_UTTERANCE_ENCODERS = ("mean", "cnn")


@strict
class TGDGAConfig(SummarizerConfig):
    """The backbone's configuration, and the sizes and switches of the layers that TGDGA adds.

    Args:
        task: `"summary"` if the model generates prose, or `"minutes"` if it generates tagged minutes and answers.
        support_calibration: for a minutes model, the coefficients that map its confidence in a line to a support
            score. Without them, the pipeline neither scores nor checks lines.
        window_size: the maximum number of tokens in one pass of the backbone's encoder. Defaults to the backbone's
            `max_position_embeddings`, or to 512 for T5.
        graph_size: the size of a node state.
        graph_layers: the number of graph attention blocks.
        graph_heads: the number of attention heads per block.
        utterance_encoder: `"mean"` pools an utterance's hidden states. `"cnn"`, as in the paper, convolves its token
            embeddings.
        pointer_size: the size of the pointer's additive attention.
        coverage_weight: the weight of the coverage loss.
        use_graph: whether node states are added to the token states.
        use_pointer: whether the decoder can copy source tokens.
        topic_in_attention: whether the topic vector is an input of the pointer's attention.
        topic_in_gate: whether the topic vector is an input of the copy gate.
        consensus: whether the pipeline reranks the finished beams by their mutual agreement.
        max_input_tokens: longer input is refused, because graph attention is quadratic in the number of turns.

    Raises:
        InputError: if `graph_size` is not divisible by `graph_heads`, `task` or `utterance_encoder` is unknown,
            `window_size` is out of range, or `use_pointer` is false with a backbone that has no cross-attention.
    """

    model_type = "tgdga"

    task: str = "summary"
    support_calibration: dict[str, list[float | int]] | None = None
    window_size: int | None = None
    graph_size: int = 256
    graph_layers: int = 2
    graph_heads: int = 4
    utterance_encoder: str = "mean"
    pointer_size: int = 128
    coverage_weight: float | int = 0.2
    use_graph: bool = True
    use_pointer: bool = True
    topic_in_attention: bool = True
    topic_in_gate: bool = True
    consensus: bool = False
    max_input_tokens: int = 16_384

    def __post_init__(self, **kwargs: Any) -> None:
        if self.task not in _TASKS:
            raise InputError(f"`task` must be one of {_TASKS}, got {self.task!r}.")
        if self.graph_size % self.graph_heads:
            raise InputError(
                f"`graph_size` must be divisible by `graph_heads`, got {self.graph_size} and {self.graph_heads}."
            )
        if self.utterance_encoder not in _UTTERANCE_ENCODERS:
            raise InputError(
                f"`utterance_encoder` must be one of {_UTTERANCE_ENCODERS}, got {self.utterance_encoder!r}."
            )
        super().__post_init__(**kwargs)
        if not (self.use_pointer or self.backbone_adapter.has_cross_attention):
            raise InputError("`use_pointer` must be true with the recurrent backbone, which has no other attention.")
        position_count = self.backbone_adapter.position_count
        if self.max_source_length < 1:
            raise InputError(f"`window_size` must be positive, got {self.window_size}.")
        if position_count is not None and self.max_source_length > position_count:
            raise InputError(
                f"`window_size` must be at most the backbone's `max_position_embeddings` ({position_count}), "
                f"got {self.window_size}."
            )

    @property
    def max_source_length(self) -> int:
        """`window_size` if it is set, else the backbone's limit."""
        return super().max_source_length if self.window_size is None else self.window_size
