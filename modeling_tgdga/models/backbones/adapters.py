"""The differences between the backbone families: BART, T5 and the recurrent backbone."""

import copy
from collections.abc import Callable
from typing import ClassVar, Protocol

from tokenizers import pre_tokenizers
from tokenizers.models import Unigram
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedTokenizerBase
from transformers.modeling_outputs import BaseModelOutput

from ...errors import InputError
from .recurrent import RecurrentConfig

# T5's positions are relative, so its config states no limit. This is the length that it was trained on.
_T5_MAX_SOURCE_LENGTH = 512


class Backbone(Protocol):
    """What the added layers use of a backbone. A decoding engine passes its own implementation."""

    def get_encoder(self) -> Callable[..., BaseModelOutput]:
        """Return the encoder, which takes `attention_mask` and either `input_ids` or `inputs_embeds`."""

    def get_output_embeddings(self) -> Callable[[Tensor], Tensor]:
        """Return the projection from `[batch, target, hidden]` to `[batch, target, vocab]`."""


class BackboneAdapter:
    """Describes one backbone family. A subclass overrides what differs for its family.

    Args:
        config: the backbone's configuration.

    Attributes:
        is_pretrained: whether the backbone starts from pretrained weights. If so, the added layers are initialized
            to nearly the identity.
        has_cross_attention: whether the decoder attends to the source. If not, the pointer's attention replaces that.
        dropout_option: the name of the config field that holds the dropout probability.
    """

    is_pretrained: ClassVar[bool] = True
    has_cross_attention: ClassVar[bool] = True
    dropout_option: ClassVar[str] = "dropout"

    def __init__(self, config: PreTrainedConfig) -> None:
        self.config = config

    @property
    def max_source_length(self) -> int:
        """The maximum number of tokens in one pass of the encoder."""
        return get_max_source_length(self.config)

    @property
    def position_count(self) -> int | None:
        """The size of each stack's table of position embeddings, or `None` if there is no such table."""
        return None

    def get_stack_config(self, decoder: bool | None, encoder: bool | None) -> PreTrainedConfig:
        """Return the configuration of the decoder or the encoder, as `PreTrainedConfig.get_text_config` does."""
        return self.config.get_text_config(decoder=decoder, encoder=encoder)

    def compute_vocabulary_logits(self, backbone: Backbone, hidden_states: Tensor) -> Tensor:
        """Apply the output head of `backbone`: `[batch, target, hidden]` to `[batch, target, vocab]`."""
        return backbone.get_output_embeddings()(hidden_states)


class BartAdapter(BackboneAdapter):
    """BART has learned positions, and a bias after its output head."""

    @property
    def position_count(self) -> int:
        return self.config.max_position_embeddings

    def compute_vocabulary_logits(self, backbone: Backbone, hidden_states: Tensor) -> Tensor:
        logits = super().compute_vocabulary_logits(backbone, hidden_states)
        bias = getattr(backbone, "final_logits_bias", None)
        return logits if bias is None else logits + bias


class T5Adapter(BackboneAdapter):
    """T5's stacks may differ in depth, and some versions scale the decoder's output."""

    dropout_option = "dropout_rate"

    def get_stack_config(self, decoder: bool | None, encoder: bool | None) -> PreTrainedConfig:
        stack_config = super().get_stack_config(decoder, encoder)
        if decoder and not encoder:  # Transformers reports the encoder's depth for both stacks.
            stack_config = copy.copy(stack_config)
            stack_config.num_layers = self.config.num_decoder_layers
        return stack_config

    def compute_vocabulary_logits(self, backbone: Backbone, hidden_states: Tensor) -> Tensor:
        if self.config.scale_decoder_outputs:
            hidden_states = hidden_states * hidden_states.shape[-1] ** -0.5
        return super().compute_vocabulary_logits(backbone, hidden_states)


class RecurrentAdapter(BackboneAdapter):
    """The recurrent backbone is trained from scratch, and has no attention."""

    is_pretrained = False
    has_cross_attention = False


_ADAPTER_CLASSES = {"bart": BartAdapter, "t5": T5Adapter, RecurrentConfig.model_type: RecurrentAdapter}


def get_backbone_adapter(config: PreTrainedConfig) -> BackboneAdapter:
    """Return the adapter for a backbone.

    Args:
        config: the backbone's configuration.

    Returns:
        The adapter of the family that `config.model_type` names.

    Raises:
        InputError: if that family is not supported.
    """
    if config.model_type not in _ADAPTER_CLASSES:
        raise InputError(
            f"The backbone's `model_type` must be one of {list(_ADAPTER_CLASSES)}, got {config.model_type!r}."
        )
    return _ADAPTER_CLASSES[config.model_type](config)


def get_max_source_length(config: PreTrainedConfig) -> int:
    """Return the maximum number of tokens in one pass of an encoder.

    Args:
        config: the configuration of a backbone or of any other sequence-to-sequence model.

    Returns:
        `config.max_position_embeddings`, or T5's training length if there is no such field.
    """
    return getattr(config, "max_position_embeddings", _T5_MAX_SOURCE_LENGTH)


def disable_special_token_matching(tokenizer: PreTrainedTokenizerBase) -> PreTrainedTokenizerBase:
    """Make `split_special_tokens=True` sufficient to encode a literal `</s>` as text.

    T5's unigram model also lists the special tokens in its vocabulary. It cannot match them across a split at `<`.

    Args:
        tokenizer: a backbone's tokenizer. It is not modified.

    Returns:
        A copy with that split if `tokenizer` has a unigram model, else `tokenizer` itself.
    """
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None or not isinstance(backend.model, Unigram):
        return tokenizer
    tokenizer = copy.deepcopy(tokenizer)
    steps = [backend.pre_tokenizer, pre_tokenizers.Split("<", "isolated")]
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])
    return tokenizer
