"""The `Strategy` protocol, and the types that a strategy exchanges with the pipeline."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self, cast

from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from ...faithfulness.support import SupportCalibration
from ...models.backbones.adapters import get_max_source_length
from ...schema.cluster import Cluster
from ...schema.conversation import Conversation, Turn
from ...schema.results import SummaryResult

Source = Conversation | Cluster | str  # str is unparsed text for a plain BART or T5 checkpoint

_MAX_CHARACTERS_PER_TOKEN = 16  # far above any prose, so longer text is rejected without tokenizing it


@dataclass(frozen=True)
class GenerationRequest:
    """One row of a `generate()` call.

    Attributes:
        encoding: The tokenizer's unpadded output.
        source_text: The encoded text, for the name guard and for reranking.
        speaker_labels: Maps each speaker alias in `source_text` to the label to restore in the generated text.
        length_budget: The target length in tokens, or 0 for none.
        is_guarded: Whether the name guard applies. It would reject the tags and turn numbers of minutes.
        is_streamable: Whether the generated text becomes `summary_text` unchanged, so that it can be streamed early.
        is_scored: Whether the generation needs `scored_tokens`.
        prefix_ids: The tokens that the generation must start with.
    """

    encoding: Mapping[str, list[int]]
    source_text: str
    speaker_labels: Mapping[str, str] = field(default_factory=dict)
    length_budget: int = 0
    is_guarded: bool = True
    is_streamable: bool = False
    is_scored: bool = False
    prefix_ids: Sequence[int] = ()

    @property
    def token_count(self) -> int:
        return len(self.encoding["input_ids"])


@dataclass(frozen=True)
class Generation:
    """One sequence that was generated for a request, or a text that replaces it.

    Attributes:
        text: The decoded text, with the speaker labels restored.
        token_ids: `[target]`, on the CPU. `None` if the model did not generate `text` in this form.
        is_truncated: Whether a length limit cut the sequence. `text` then has `TRUNCATION_MARK` at the cut.
        length_budget: The request's `length_budget`.
        hop_attentions: `[slots, hops]`, the attention of MemSum's memory.
        extra_outputs: The outputs that `return_dict_in_generate=True` requested, such as `scores`.
        scored_tokens: Each generated token as the vocabulary spells it, with the model's log-probability for it.
    """

    text: str
    token_ids: Tensor | None = None
    is_truncated: bool = False
    length_budget: int = 0
    hop_attentions: Tensor | None = None
    extra_outputs: Mapping[str, object] = field(default_factory=dict)
    scored_tokens: Sequence[tuple[str, float]] = ()

    def to_result(self) -> SummaryResult:
        """Return the result whose summary is `text`, without citations."""
        result = cast(SummaryResult, {"summary_text": self.text, "truncated": self.is_truncated, **self.extra_outputs})
        if self.token_ids is not None:
            result["summary_token_ids"] = self.token_ids
        return result


Rounds = Sequence[Sequence[Generation]]  # indexed by round, then by request


@dataclass(frozen=True)
class StrategyContext:
    """The model properties and call options that strategies depend on.

    Attributes:
        config: The model's configuration.
        tokenizer: The model's tokenizer.
        input_types: The schema types that `tokenizer` encodes. Empty for a plain checkpoint.
        common_words: Lowercase words that are rarely names.
        prefix: The task prefix of a plain checkpoint, such as T5's "summarize: ".
        truncation: Whether to truncate an input that exceeds `max_source_length`, instead of splitting it.
        use_aliases: Whether to replace nonstandard speaker labels with canonical ones.
        max_words: The word limit of `summary_text`.
    """

    config: PreTrainedConfig
    tokenizer: PreTrainedTokenizerBase
    input_types: tuple[type, ...]
    common_words: Container[str]
    prefix: str = ""
    truncation: bool = False
    use_aliases: bool = True
    max_words: int | None = None

    @property
    def max_source_length(self) -> int:
        """The maximum token count of one encoder pass."""
        if self.input_types:
            return self.config.max_source_length
        return get_max_source_length(self.config.get_text_config())

    @property
    def generates_minutes(self) -> bool:
        """Whether the model generates the text of `nlp.minutes_format` instead of prose."""
        return getattr(self.config, "task", None) == "minutes"

    @property
    def support_calibration(self) -> SupportCalibration | None:
        """The coefficients of the model's support scores, if it has any."""
        return getattr(self.config, "support_calibration", None)

    def is_oversized(self, turns: Sequence[Turn]) -> bool:
        """Return whether the character count of `turns` shows that `encode_source` would reject them."""
        character_count = sum(len(str(turn)) for turn in turns)
        return not self.truncation and character_count > _MAX_CHARACTERS_PER_TOKEN * self.max_source_length

    def encode_source(self, source: Conversation | str, **tokenizer_options: object) -> dict[str, list[int]] | None:
        """Return the encoding of `source`, or `None` if it exceeds `max_source_length` and `truncation` is off."""
        max_length = self.max_source_length
        if self.truncation:
            tokenizer_options |= {"truncation": True, "max_length": max_length}
        encoding = self.tokenizer(
            source, split_special_tokens=True, return_token_type_ids=False, verbose=False, **tokenizer_options
        )
        return dict(encoding) if len(encoding["input_ids"]) <= max_length else None


class Strategy(Protocol):
    """The summarization plan for one input.

    The pipeline generates `requests`, batched with those of other inputs, and then the requests that
    `prepare_next_requests` returns, until it returns none. To add a strategy, subclass this protocol and list the
    class in `registry.STRATEGIES`.

    Attributes:
        source: The parsed input.
        requests: The requests of the first round. Empty if the input needs no generation.
    """

    source: Source
    requests: Sequence[GenerationRequest]

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        """Return the plan for `source`, or `None` if this strategy does not apply to it or to the model.

        Raises:
            InputError: If the strategy applies but `source` is invalid.
        """

    def prepare_next_requests(self, rounds: Rounds) -> Sequence[GenerationRequest]:
        """Return the requests of another round, given the best sequence of each request so far."""
        return ()

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        """Return the result for one sequence of each request. It may have keys beyond those of `SummaryResult`."""


def encode_summary(tokenizer: PreTrainedTokenizerBase, text: str) -> Tensor:
    """Return the `[target]` token ids of the summary `text`, including special tokens."""
    return tokenizer(text_target=text, split_special_tokens=True, return_tensors="pt")["input_ids"][0]
