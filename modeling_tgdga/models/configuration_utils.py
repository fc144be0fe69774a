"""The base class of all model configurations."""

import re
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, BartConfig, PreTrainedConfig

from ..errors import InputError
from .backbones.adapters import BackboneAdapter, get_backbone_adapter

# Adam moves a weight by about the learning rate per step, whatever its gradient. Zero-initialized vectors are
# multiplied by this gain; otherwise a fine-tuning run would end before they were large enough to affect the backbone.
ZERO_INIT_GAIN = 10.0
_LANGUAGE_CODE_PATTERN = re.compile("[a-z]{2,3}")


@strict
class SummarizerConfig(PreTrainedConfig):
    """The fields that all architectures share.

    Args:
        backbone_config: a BART, T5 or recurrent configuration, or its dictionary. Defaults to that of BART-large.
        languages: ISO 639 codes of the languages that the model was trained on, such as `["en"]`. The pipeline
            refuses input in other languages. With `None`, the language is not checked.
        tie_output_head: whether the backbone's output head may share its embeddings. Transformers declares that for
            every T5, and warns on each load of one whose head has its own weights, as Flan-T5's does.
        card: the model card's metadata, with the fields of `CardMetadata`.

    Raises:
        InputError: if the backbone's `model_type` is not supported, or `languages` has an invalid code.
    """

    sub_configs = {"backbone_config": AutoConfig}
    keys_to_ignore_at_inference = ["cache", "source_ids", "pointer_attentions", "copy_probabilities", "auxiliary_loss"]

    backbone_config: dict | PreTrainedConfig | None = None
    is_encoder_decoder: bool = True
    use_cache: bool = True
    languages: list[str] | None = None
    tie_output_head: bool = True
    card: dict | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.backbone_config is None:
            self.backbone_config = BartConfig()
        elif isinstance(self.backbone_config, dict):
            self.backbone_config = AutoConfig.for_model(**self.backbone_config)
        backbone_config = self.backbone_adapter.config
        if not all(map(_LANGUAGE_CODE_PATTERN.fullmatch, self.languages or ())):
            raise InputError(f"`languages` must hold lowercase ISO 639 codes such as 'en', got {self.languages}.")
        # bart-large-cnn has this obsolete key, which warns on every load. The generation config forces the token.
        vars(backbone_config).pop("force_bos_token_to_be_generated", None)
        for name in ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"):
            kwargs.setdefault(name, getattr(backbone_config, name, None))
        super().__post_init__(**kwargs)

    @property
    def backbone_adapter(self) -> BackboneAdapter:
        """The adapter for the family of `backbone_config`."""
        return get_backbone_adapter(self.backbone_config)

    @property
    def max_source_length(self) -> int:
        """The maximum number of tokens in one pass of the backbone's encoder."""
        return self.backbone_adapter.max_source_length

    @property
    def max_target_length(self) -> int | None:
        """The maximum number of tokens in a summary, special tokens included, or `None` if there is no limit."""
        return self.backbone_adapter.position_count

    def check_target_length(self, token_count: int) -> None:
        """Check that a summary fits the decoder.

        Args:
            token_count: the length of the summary, special tokens included.

        Raises:
            InputError: if `token_count` exceeds `max_target_length`.
        """
        max_target_length = self.max_target_length
        if max_target_length is not None and token_count > max_target_length:
            raise InputError(
                f"The summary has {token_count:,} tokens, but the decoder's limit is {max_target_length:,} "
                "(`max_position_embeddings`). Shorten the reference summary, or lower `max_length` when generating."
            )

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing, so that saving a config that was loaded through the entry file copies no package source."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as a dictionary, without the backbone's `_name_or_path`, which may be a local path."""
        fields = super().to_dict()
        fields["backbone_config"].pop("_name_or_path", None)
        return fields

    def get_text_config(self, decoder: bool | None = None, encoder: bool | None = None) -> PreTrainedConfig:
        """Return the backbone's configuration, from which `generate()` reads the vocabulary size and decoder depth.

        Args:
            decoder: whether to describe the decoder.
            encoder: whether to describe the encoder.

        Returns:
            The configuration of the requested stack, or `backbone_config` itself if none is requested.
        """
        return self.backbone_adapter.get_stack_config(decoder, encoder)
