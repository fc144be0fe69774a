"""The base class of all tokenizers, which encode structured input as token ids and per-token structure ids."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from tokenizers import Encoding
from transformers import AutoTokenizer, BatchEncoding, TokenizersBackend

from ..errors import InputError
from ..nlp.normalization import normalize_for_model
from ..readers.conversation import parse_conversation
from ..readers.detection import is_batch
from ..schema.cluster import Cluster, ClusterInput
from ..schema.conversation import Conversation, ConversationInput, Turn
from .backbones.adapters import disable_special_token_matching
from .layers.losses import IGNORED_LABEL

# What a tokenizer accepts as one input, parsed or not.
InputT = TypeVar("InputT", bound=ConversationInput | ClusterInput)


class SummarizerTokenizer(TokenizersBackend, Generic[InputT]):
    """A backbone's tokenizer that also returns structure ids for each token.

    Attributes:
        input_types: the parsed input types that the tokenizer encodes.
        structure_names: the names of the structure ids.
        max_input_tokens: the `model_max_length` that `from_backbone` sets.
    """

    input_types: ClassVar[tuple[type[Conversation] | type[Cluster], ...]]
    structure_names: ClassVar[tuple[str, ...]]
    max_input_tokens: ClassVar[int]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("split_special_tokens", True)
        super().__init__(*args, **kwargs)

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` unchanged. By default, a subclass with an `__init__` is rebuilt from its vocabulary."""
        return TokenizersBackend.convert_to_native_format(trust_remote_code, **kwargs)

    @classmethod
    def from_backbone(cls, name_or_path: str, tokenizer_options: dict[str, Any] | None = None, **kwargs: Any) -> Self:
        """Wrap the tokenizer of a backbone or of a checkpoint.

        Args:
            name_or_path: the Hub id or directory of a backbone or a checkpoint.
            tokenizer_options: arguments of this class. They override the `init_options` of a checkpoint.
            **kwargs: arguments of `AutoTokenizer.from_pretrained`.

        Returns:
            The tokenizer.
        """
        tokenizer_options = tokenizer_options or {}
        base_tokenizer = AutoTokenizer.from_pretrained(name_or_path, **kwargs)
        if type(base_tokenizer) is cls:
            tokenizer_options = {**base_tokenizer.init_options, **tokenizer_options}
        else:
            base_tokenizer = disable_special_token_matching(base_tokenizer)
        return cls(
            tokenizer_object=base_tokenizer.backend_tokenizer,
            model_max_length=cls.max_input_tokens,
            **base_tokenizer.special_tokens_map,
            **tokenizer_options,
        )

    @property
    def init_options(self) -> dict[str, Any]:
        """The `tokenizer_options` with which `from_backbone` rebuilds this tokenizer."""
        return {}

    def render_input(self, value: InputT) -> tuple[str, np.ndarray]:
        """Convert one input to the text to tokenize and the structure ids of each character.

        Args:
            value: one input of `input_types`, parsed or not.

        Returns:
            The text, and a `[len(structure_names), 1 + characters]` array. Column 0 is
            zero; it is for special tokens and padding, whose end offset is 0.

        Raises:
            InputError: if `value` cannot be parsed.
        """
        raise NotImplementedError

    def render_question(self, question: str) -> str:
        """Convert a question to the text that is tokenized after its input.

        Args:
            question: one element of `text_pair`.

        Returns:
            The text.

        Raises:
            InputError: if the tokenizer does not support questions.
        """
        raise InputError("This tokenizer does not support `text_pair`; pass each complete input as `text`.")

    def __call__(
        self,
        text: InputT | Sequence[InputT] | None = None,
        text_pair: str | Sequence[str] | None = None,
        text_target: str | Sequence[str] | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        """Encode an input or a batch of inputs, and their summaries.

        Args:
            text: one input of `input_types`, parsed or not, or a list of them.
            text_pair: a question about each input, for a tokenizer that supports questions. Its structure ids are 0.
            text_target: a summary or a list of summaries.
            **kwargs: the options of a Transformers tokenizer, such as `padding` and `return_tensors`.

        Returns:
            `input_ids`, `attention_mask` and the ids of `structure_names`, with `labels` if both `text` and
            `text_target` are passed.

        Raises:
            InputError: if an input cannot be parsed or is split into words, or if `text_pair` is not supported or
                does not have one question per input.
        """
        if kwargs.get("is_split_into_words"):
            raise InputError("`is_split_into_words=True` is not supported; pass each complete input as `text`.")
        is_batched = is_batch(text)
        if text_pair is not None:
            text_pair = self._render_questions(text_pair, text, is_batched)
        # Inputs and summaries both start with a space, so that a name has the same tokens in both and can be copied.
        if isinstance(text_target, str):
            text_target = " " + normalize_for_model(text_target)
        elif text_target is not None:
            text_target = [" " + normalize_for_model(summary) for summary in text_target]
        if text is None:
            return super().__call__(text_target=text_target, **kwargs)

        values = cast(Sequence[InputT], text if is_batched else [text])
        texts, character_ids = zip(*map(self.render_input, values), strict=True)
        tensor_type = kwargs.pop("return_tensors", None)
        encoded = super().__call__(
            list(texts) if is_batched else texts[0], text_pair, text_target=text_target, **kwargs
        )
        input_indices = encoded.get("overflow_to_sample_mapping", range(len(texts)))
        # Each token gets the structure ids of its last character.
        structure_rows = [
            character_ids[input_index][:, _get_end_offsets(encoding)].tolist()
            for input_index, encoding in zip(input_indices, encoded.encodings, strict=True)
        ]
        has_batch_axis = is_batched or "overflow_to_sample_mapping" in encoded
        for name, rows in zip(self.structure_names, zip(*structure_rows, strict=True), strict=True):
            encoded[name] = list(rows) if has_batch_axis else rows[0]
        return encoded.convert_to_tensors(tensor_type, prepend_batch_axis=not has_batch_axis)

    def _render_questions(self, text_pair: str | Sequence[str], text: Any, is_batched: bool) -> str | list[str]:
        """Apply `render_question` to `text_pair`, which must have the same batch structure as `text`."""
        if isinstance(text_pair, str):
            if text is not None and not is_batched:
                return self.render_question(text_pair)
        elif is_batched and len(text_pair) == len(text) and all(isinstance(question, str) for question in text_pair):
            return [self.render_question(question) for question in text_pair]
        raise InputError("`text_pair` must be a string for one input, or a list with one string per input of a batch.")

    def _pad(self, encoded_inputs: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Also pad the structure ids. The base method does not pad keys that it does not know."""
        padded = super()._pad(encoded_inputs, *args, **kwargs)
        is_right_padded = (kwargs.get("padding_side") or self.padding_side) == "right"
        for name in self.structure_names:
            if name in padded:
                padding = [0] * (len(padded["input_ids"]) - len(padded[name]))
                padded[name] = padded[name] + padding if is_right_padded else padding + padded[name]
        return padded

    def _decode(self, token_ids: int | list[int], *args: Any, **kwargs: Any) -> str:
        """Drop the leading space that encoding adds, and the `IGNORED_LABEL` that the Trainer pads with."""
        if isinstance(token_ids, list):
            token_ids = [token_id for token_id in token_ids if token_id != IGNORED_LABEL]
        return super()._decode(token_ids, *args, **kwargs).removeprefix(" ")


def _get_end_offsets(encoding: Encoding) -> list[int]:
    """Return the end offset of each token in the input's text, or 0 for a token that is not from that text."""
    offsets = zip(encoding.offsets, encoding.sequence_ids, strict=True)
    return [end if sequence_id == 0 else 0 for (_, end), sequence_id in offsets]


def normalize_turns(conversation: ConversationInput) -> list[Turn]:
    """Parse a conversation and normalize its text for a model.

    Args:
        conversation: a conversation, parsed or not.

    Returns:
        Its turns, without timestamps.

    Raises:
        InputError: if `conversation` cannot be parsed.
    """
    return [Turn(turn.speaker, normalize_for_model(turn.text)) for turn in parse_conversation(conversation)]


def join_turns(turns: Iterable[Turn | str]) -> str:
    """Format turns as the text that the backbone encodes.

    Args:
        turns: the result of `normalize_turns`, or the line of each turn.

    Returns:
        One line per turn, each with a leading space.
    """
    return "\n".join(f" {turn}" for turn in turns)
