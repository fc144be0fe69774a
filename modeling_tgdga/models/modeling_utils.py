"""The base classes of all models: a backbone with length conditioning, a pointer after its decoder, and the loss."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    DynamicCache,
    EncoderDecoderCache,
    GenerationConfig,
    GenerationMixin,
    PreTrainedModel,
)
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from ..errors import InputError
from ..publishing.mixin import PublishingMixin
from ..publishing.model_card import CardMetadata, get_hub_id
from .backbones.adapters import Backbone
from .configuration_utils import SummarizerConfig
from .layers.copy_distribution import PointerOutput
from .layers.coverage_cache import CoverageCache
from .layers.label_smoothing import attach_auxiliary_loss, is_label_smoothing_step
from .layers.length_embedding import LengthEmbedding
from .layers.losses import compute_token_loss

_HUB_OPTION_NAMES = {"cache_dir", "local_files_only", "revision", "subfolder", "token"}


@dataclass
class SourceOutput(BaseModelOutput):
    """The output of an encoder. Every tensor is batch-first, so that beam search can repeat it.

    Args:
        source_ids: `[batch, source]`, the tokens that the backbone encoded.
        source_mask: `[batch, source]`, false for padding.
        pointer_keys: `[batch, source, ...]`, in the layout of the model's pointer.
        length_budget: `[batch]`, the summary length to condition on, or 0 for none.

    Attributes:
        source_axis_fields: the names of the fields whose second axis is `source`.
    """

    source_axis_fields: ClassVar[tuple[str, ...]] = ("last_hidden_state", "source_ids", "source_mask", "pointer_keys")

    source_ids: Tensor | None = None
    source_mask: Tensor | None = None
    pointer_keys: Tensor | None = None
    length_budget: Tensor | None = None


@dataclass
class SummarizerOutput(Seq2SeqLMOutput):
    """The output of a forward pass. `logits` are log-probabilities.

    Args:
        source_ids: `[batch, source]`, the tokens that the backbone encoded.
        pointer_attentions: `[batch, target, source]`, the copy attention.
        copy_probabilities: `[batch, target]`, `1 - p_gen`.
        auxiliary_loss: `[batch, target]`, the weighted coverage or salience loss of each position, padding included.
            Present only with `labels` or `reference_ids`. `loss` already includes it.
    """

    source_ids: Tensor | None = None
    pointer_attentions: Tensor | None = None
    copy_probabilities: Tensor | None = None
    auxiliary_loss: Tensor | None = None


class SummarizerEncoder(nn.Module):
    """The input side of a model. It is a view of the model's layers, so the backbone stays intact and tied.

    Args:
        model: the model whose layers are used.
        backbone: the backbone whose encoder is used.

    Attributes:
        input_names: the tensor arguments of `forward`.
    """

    main_input_name = "input_ids"
    input_names: ClassVar[tuple[str, ...]]

    def __init__(self, model: "SummarizerModel", backbone: Backbone) -> None:
        super().__init__()
        self.config = model.config
        self.backbone = backbone.get_encoder()
        self.embedding = model.get_input_embeddings()

    @staticmethod
    def _require_inputs(**inputs: Tensor | None) -> list[Tensor]:
        """Return the values of `inputs`, or raise `InputError` if any is `None`."""
        missing_names = [name for name, tensor in inputs.items() if tensor is None]
        if missing_names:
            raise InputError(
                f"Missing required inputs: {', '.join(missing_names)}. "
                "Pass the complete tokenizer output: `model.generate(**inputs)` or `model(**inputs)`."
            )
        return [tensor for tensor in inputs.values() if tensor is not None]

    def _validate_attention_mask(self, input_ids: Tensor, attention_mask: Tensor | None, length_hint: str) -> Tensor:
        """Check the length and padding side of `[batch, source]` inputs, and return their boolean mask."""
        if input_ids.shape[1] > self.config.max_input_tokens:
            raise InputError(
                f"The input has {input_ids.shape[1]:,} tokens and the limit is {self.config.max_input_tokens:,} "
                f"(`max_input_tokens`). {length_hint}"
            )
        mask = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        if not mask[:, 0].all():
            raise InputError('Left padding shifts the token positions. Tokenize with `padding_side="right"`.')
        return mask


class SummarizerModel(PublishingMixin, PreTrainedModel, GenerationMixin):
    """The base class of all models.

    A subclass sets `encoder_class`, adds its layers, calls `post_init`, and implements `predict_log_probs`,
    `compute_auxiliary_loss` and `forward`.

    Args:
        config: the model's configuration.
        backbone: a loaded backbone. By default, one is initialized from `config.backbone_config`.
    """

    config: SummarizerConfig
    encoder_class: ClassVar[type[SummarizerEncoder]]
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = True
    _supports_sdpa = True

    def __init__(self, config: SummarizerConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.backbone = AutoModelForSeq2SeqLM.from_config(config.backbone_config) if backbone is None else backbone
        if not config.tie_output_head:
            _untie_output_head(self.backbone)
        self.length_embedding = LengthEmbedding(config.get_text_config().hidden_size)

    @classmethod
    def from_backbone(cls, name_or_path: str, config_options: dict[str, Any] | None = None, **kwargs: Any) -> Self:
        """Build a model for training, from a backbone or from a checkpoint of this architecture.

        Args:
            name_or_path: the Hub id or directory of a BART, T5 or recurrent backbone, or of a checkpoint.
            config_options: fields of this architecture's config.
            **kwargs: arguments of the backbone's `from_pretrained`, such as `dtype` or `dropout`.

        Returns:
            The model in evaluation mode, with the device and dtype of the backbone.

        Raises:
            InputError: if `name_or_path` is an unsupported backbone or a checkpoint of another architecture.
        """
        config_options = config_options or {}
        kwargs.setdefault("use_safetensors", True)
        config = AutoConfig.from_pretrained(name_or_path, **get_hub_options(kwargs))
        if isinstance(config, SummarizerConfig):
            return cls._from_checkpoint(name_or_path, config, config_options, kwargs)

        backbone = AutoModelForSeq2SeqLM.from_pretrained(name_or_path, **kwargs)
        # A new config overwrites the attention implementation of its sub-configs, so it needs the one in use.
        config_options = {"attn_implementation": backbone.config._attn_implementation, **config_options}
        if backbone.get_output_embeddings().weight is not backbone.get_input_embeddings().weight:
            config_options["tie_output_head"] = False
        model = cls(cls.config_class(backbone_config=backbone.config, **config_options), backbone)
        for layer in model.children():
            if layer is not backbone:
                layer.to(backbone.device, backbone.dtype)
        model.set_card_metadata(CardMetadata(base_model=get_hub_id(str(name_or_path))))
        model.generation_config = _build_generation_config(backbone)
        return model.eval()

    @classmethod
    def _from_checkpoint(
        cls, name_or_path: str, config: SummarizerConfig, config_options: dict[str, Any], kwargs: dict[str, Any]
    ) -> Self:
        """Load a checkpoint, applying those `kwargs` that are backbone config fields to its backbone."""
        if type(config) is not cls.config_class:
            raise InputError(
                f"{name_or_path} is a {config.model_type} model, but a {cls.config_class.model_type} model is required."
            )
        config = cls.config_class.from_dict({**config.to_dict(), **config_options})  # This validates the options.
        backbone_config = config.get_text_config()
        for name in (kwargs.keys() & backbone_config.to_dict().keys()) - {"dtype"}:
            setattr(backbone_config, name, kwargs.pop(name))
        return cls.from_pretrained(name_or_path, config=config, **kwargs)

    @property
    def own_layers(self) -> list[str]:
        """The names of the added layers that have trainable parameters, for PEFT's `modules_to_save`."""
        return [
            name
            for name, layer in self.named_children()
            if name != "backbone" and any(parameter.requires_grad for parameter in layer.parameters())
        ]

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        """Initialize the added layers to nearly the identity, so that a new model generates what its backbone does."""
        super()._init_weights(module)
        if isinstance(module, LengthEmbedding):
            init.zeros_(module.weight)

    def get_encoder(self, modality: str | None = None, *, backbone: Backbone | None = None) -> SummarizerEncoder:
        """Return the input side of the model.

        Args:
            modality: unused; part of the Transformers signature.
            backbone: an implementation to run instead of `self.backbone`.

        Returns:
            A view of the model's layers. Without `backbone`, it is the same object until one of those layers is
            replaced, so hooks that are registered on it take effect.
        """
        encoder = self.encoder_class(self, self.backbone if backbone is None else backbone)
        if backbone is None:
            # The view is stored outside `_modules`, or its layers would appear twice in the state dict. It does not
            # refer to the model, so it creates no reference cycle and is rebuilt in a `DataParallel` replica.
            cached_encoder = self.__dict__.setdefault("_encoder_view", encoder)
            if cached_encoder.config is self.config and list(cached_encoder.children()) == list(encoder.children()):
                encoder = cached_encoder
            self.__dict__["_encoder_view"] = encoder
        encoder.training = self.training
        return encoder

    def get_decoder(self) -> nn.Module:
        return self.backbone.get_decoder()

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def get_output_embeddings(self) -> nn.Module:
        return self.backbone.get_output_embeddings()

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return self.backbone.prepare_decoder_input_ids_from_labels(labels)

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> nn.Embedding:
        return self.backbone.resize_token_embeddings(*args, **kwargs)

    def _prepare_cache_for_generation(
        self, generation_config: GenerationConfig, model_kwargs: dict[str, Any], *args: Any, **kwargs: Any
    ) -> None:
        """Make the cache that `generate()` creates a `CoverageCache`."""
        has_caller_cache = model_kwargs.get("cache") is not None
        super()._prepare_cache_for_generation(generation_config, model_kwargs, *args, **kwargs)
        cache = model_kwargs.get("cache")
        if cache is not None and not has_caller_cache:
            model_kwargs["cache"] = CoverageCache(cache.self_attention_cache, cache.cross_attention_cache)

    def embed_targets(
        self, decoder_input_ids: Tensor, start_position: int, source: SourceOutput, length_budget: Tensor | None = None
    ) -> Tensor:
        """Embed the decoder's input tokens and the remaining length budget at each of them.

        Args:
            decoder_input_ids: `[batch, target]`.
            start_position: the position of the first of these tokens in the summary.
            source: the encoder's output.
            length_budget: `[batch]`, used if `source` has no budget.

        Returns:
            `[batch, target, hidden]` embeddings.

        Raises:
            InputError: if the tokens extend beyond `config.max_target_length`.
        """
        end_position = start_position + decoder_input_ids.shape[1]
        self.config.check_target_length(end_position)
        length_budget = source.get("length_budget", length_budget)
        if length_budget is None:
            length_budget = decoder_input_ids.new_zeros(len(decoder_input_ids))
        positions = torch.arange(start_position, end_position, device=decoder_input_ids.device)
        embeddings = self.get_input_embeddings()(decoder_input_ids)
        return embeddings + self.length_embedding(length_budget, positions).to(embeddings.dtype)

    def predict_log_probs(
        self,
        hidden_states: Tensor,
        decoder_input_ids: Tensor,
        start_position: int,
        source: SourceOutput,
        coverage: Tensor | None,
        backbone: Backbone | None = None,
    ) -> tuple[Tensor, PointerOutput | None]:
        """Compute the next-token distribution from the decoder's output.

        Args:
            hidden_states: `[batch, target, hidden]`, the decoder's output.
            decoder_input_ids: `[batch, target]`, the decoder's input at the same positions.
            start_position: the first of these positions.
            source: the encoder's output.
            coverage: `[batch, source]`, the pointer's attention summed over the preceding positions, if any.
            backbone: an implementation whose output head is used instead of that of `self.backbone`.

        Returns:
            `[batch, target, vocab]` log-probabilities in fp32, and the pointer's output if the model has a pointer.
        """
        raise NotImplementedError

    def compute_auxiliary_loss(self, source: SourceOutput, pointer_output: PointerOutput | None) -> Tensor | None:
        """Compute the term that is added to each target token's negative log-likelihood.

        Args:
            source: the encoder's output.
            pointer_output: the second result of `predict_log_probs`.

        Returns:
            A `[batch, target]` tensor, or `None` if the model has no such term.
        """
        raise NotImplementedError

    def _compute_vocabulary_logits(self, hidden_states: Tensor, backbone: Backbone | None) -> Tensor:
        """Apply the output head of `backbone`, or by default that of `self.backbone`."""
        adapter = self.config.backbone_adapter
        return adapter.compute_vocabulary_logits(self.backbone if backbone is None else backbone, hidden_states)

    def _run_forward(
        self,
        encoder_inputs: Mapping[str, Tensor | None],
        *,
        decoder_input_ids: Tensor | None,
        decoder_attention_mask: Tensor | None,
        encoder_outputs: SourceOutput | None,
        cache: EncoderDecoderCache | None,
        labels: Tensor | None,
        reference_ids: Tensor | None,
        use_cache: bool | None,
        num_items_in_batch: Tensor | int | None,
        **output_flags: bool | None,
    ) -> SummarizerOutput:
        """Implement `forward`, whose signature each subclass spells out for the Trainer and `generate()`."""
        if reference_ids is None:
            reference_ids = labels
        if decoder_input_ids is None:
            if reference_ids is None:
                raise InputError("Pass `labels` or `decoder_input_ids`, or call `generate()` to produce a summary.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(reference_ids)
        if use_cache is None:
            use_cache = self.config.use_cache and reference_ids is None and not self.training
        should_attach_loss = is_label_smoothing_step(reference_ids, num_items_in_batch)
        if should_attach_loss:
            reference_ids = decoder_input_ids  # They contain the same text as the removed labels.

        source = encoder_outputs
        if source is None:
            encoder = self.get_encoder()
            inputs = {**encoder_inputs, "reference_ids": reference_ids}
            source = encoder(**{name: inputs[name] for name in encoder.input_names}, **output_flags)

        if cache is None and use_cache:
            cache = CoverageCache(DynamicCache(), DynamicCache())
        elif cache is not None and not isinstance(cache, CoverageCache):
            cache = CoverageCache.convert_caller_cache(cache)
        start_position = 0 if cache is None else cache.get_seq_length()
        decoder_outputs = self.get_decoder()(
            inputs_embeds=self.embed_targets(
                decoder_input_ids, start_position, source, encoder_inputs["length_budget"]
            ),
            attention_mask=decoder_attention_mask,
            encoder_hidden_states=source.last_hidden_state,
            encoder_attention_mask=source.source_mask,
            cache=cache,
            use_cache=use_cache,
            return_dict=True,
            **output_flags,
        )
        coverage = None if cache is None else cache.coverage
        log_probs, pointer_output = self.predict_log_probs(
            decoder_outputs.last_hidden_state, decoder_input_ids, start_position, source, coverage
        )
        if cache is not None and pointer_output is not None:
            cache.coverage = pointer_output.coverage

        auxiliary_loss = None if reference_ids is None else self.compute_auxiliary_loss(source, pointer_output)
        if should_attach_loss and auxiliary_loss is not None:
            log_probs = attach_auxiliary_loss(log_probs, auxiliary_loss)
            auxiliary_loss = None  # A caller that also added the output would count it twice.
        return SummarizerOutput(
            loss=None if labels is None else compute_token_loss(log_probs, labels, auxiliary_loss, num_items_in_batch),
            logits=log_probs,
            cache=cache,
            decoder_hidden_states=decoder_outputs.hidden_states,
            decoder_attentions=decoder_outputs.attentions,
            cross_attentions=decoder_outputs.cross_attentions,
            encoder_last_hidden_state=source.last_hidden_state,
            encoder_hidden_states=source.hidden_states,
            encoder_attentions=source.attentions,
            source_ids=source.source_ids,
            pointer_attentions=None if pointer_output is None else pointer_output.attention,
            copy_probabilities=None if pointer_output is None else pointer_output.copy_probability,
            auxiliary_loss=auxiliary_loss,
        )


def get_hub_options(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Select the arguments of `from_pretrained` that locate the files.

    Args:
        kwargs: arguments of a model's `from_pretrained`.

    Returns:
        Those that also apply to its config and its tokenizer.
    """
    return {name: value for name, value in kwargs.items() if name in _HUB_OPTION_NAMES}


def _untie_output_head(backbone: PreTrainedModel) -> None:
    output_head = backbone.get_output_embeddings()
    if output_head.weight is backbone.get_input_embeddings().weight:
        output_head.weight = nn.Parameter(output_head.weight.detach().clone())
    for name in ("_tied_weights_keys", "all_tied_weights_keys"):
        tied_names = getattr(backbone, name) or {}
        setattr(backbone, name, {target: source for target, source in tied_names.items() if target != "lm_head.weight"})


def _build_generation_config(backbone: PreTrainedModel) -> GenerationConfig:
    """Copy only the backbone's token ids. Its length limits are task-specific: bart-large-cnn forces 56 tokens."""
    backbone_settings = backbone.generation_config if backbone.can_generate() else backbone.config
    token_ids = {name: value for name, value in backbone_settings.to_dict().items() if name.endswith("_token_id")}
    generation_config = GenerationConfig(**token_ids, max_length=128, num_beams=4)
    if generation_config.forced_bos_token_id is not None:
        # BART's decoder barely distinguishes its first two steps. Once fine-tuned, it may repeat `<s>` and skip words.
        generation_config.begin_suppress_tokens = [generation_config.forced_bos_token_id]
    return generation_config
