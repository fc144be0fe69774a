"""The LSTM or GRU backbone of the papers' models, which is trained from scratch."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.dataclasses import strict
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from torch import Tensor, nn
from transformers import EncoderDecoderCache, PreTrainedConfig, PreTrainedModel, TokenizersBackend
from transformers import initialization as init
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.modeling_outputs import BaseModelOutput, BaseModelOutputWithPastAndCrossAttentions

from ...errors import InputError
from ..layers.losses import IGNORED_LABEL

_RNN_CLASSES = {"lstm": nn.LSTM, "gru": nn.GRU}
_SPECIAL_TOKENS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}


@strict
class RecurrentConfig(PreTrainedConfig):
    """Configuration of a bidirectional encoder and a decoder whose embeddings are tied to the output head.

    Args:
        vocab_size: the size of the vocabulary.
        hidden_size: the size of the embeddings and hidden states. Each direction of the encoder has half of it.
        cell: `"lstm"` or `"gru"`.
        dropout: the dropout probability before and after each recurrent layer.
        max_position_embeddings: the maximum number of tokens in one pass of the encoder.

    Raises:
        InputError: if `cell` is unknown or `hidden_size` is odd.
    """

    model_type = "tgdga_recurrent"
    # `generate()` sizes its cache from these two, so that it retains only the last state.
    num_hidden_layers = 1
    sliding_window = 2

    vocab_size: int = 6000
    hidden_size: int = 256
    cell: str = "lstm"
    dropout: float | int = 0.2
    max_position_embeddings: int = 1024
    is_encoder_decoder: bool = True
    tie_word_embeddings: bool = True
    bos_token_id: int = 0
    pad_token_id: int = 1
    eos_token_id: int = 2
    decoder_start_token_id: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.cell not in _RNN_CLASSES:
            raise InputError(f"`cell` must be one of {list(_RNN_CLASSES)}, got {self.cell!r}.")
        if self.hidden_size % 2:
            raise InputError(f"`hidden_size` must be even, got {self.hidden_size}.")
        super().__post_init__(**kwargs)


def _cast_to_autocast_dtype(hidden_states: Tensor) -> Tensor:
    """Cast an RNN's input early. Given fp32 under autocast, torch selects a oneDNN kernel that many CPUs lack."""
    device_type = hidden_states.device.type
    if not torch.is_autocast_enabled(device_type):
        return hidden_states
    return hidden_states.to(torch.get_autocast_dtype(device_type))


class RecurrentEncoderLayer(GradientCheckpointingLayer):
    """A bidirectional layer made of two unidirectional RNNs, because packed sequences disable the fused CPU kernel."""

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        rnn_class = _RNN_CLASSES[config.cell]
        self.onward = rnn_class(config.hidden_size, config.hidden_size // 2, batch_first=True)
        self.backward = rnn_class(config.hidden_size, config.hidden_size // 2, batch_first=True)

    def forward(self, hidden_states: Tensor, attention_mask: Tensor) -> Tensor:
        """Encode right-padded `[batch, source, hidden]` states under a `[batch, source]` mask."""
        hidden_states = _cast_to_autocast_dtype(hidden_states)
        positions = torch.arange(attention_mask.shape[1], device=attention_mask.device)
        last_positions = attention_mask.sum(1, keepdim=True) - 1
        reverse_indices = torch.where(attention_mask.bool(), last_positions - positions, positions)[..., None]
        reverse_states, _ = self.backward(hidden_states.take_along_dim(reverse_indices, 1))
        forward_states, _ = self.onward(hidden_states)
        return torch.cat([forward_states, reverse_states.take_along_dim(reverse_indices, 1)], -1)


class RecurrentEncoder(nn.Module):
    """Token embeddings and one bidirectional layer with a scaled residual connection."""

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.hidden_size)
        self.prepare = nn.Sequential(nn.LayerNorm(config.hidden_size), nn.Dropout(config.dropout))
        self.layer = RecurrentEncoderLayer(config)
        self.finish = nn.Sequential(nn.LayerNorm(config.hidden_size), nn.Dropout(config.dropout))

    def forward(
        self, attention_mask: Tensor, input_ids: Tensor | None = None, inputs_embeds: Tensor | None = None, **_: Any
    ) -> BaseModelOutput:
        """Map `[batch, source]` ids, or their embeddings, to `[batch, source, hidden]`."""
        embeddings = self.prepare(self.embedding(input_ids) if inputs_embeds is None else inputs_embeds)
        hidden_states = self.layer(embeddings, attention_mask) + embeddings / 4
        return BaseModelOutput(last_hidden_state=self.finish(hidden_states))


class RecurrentDecoder(nn.Module):
    """A unidirectional RNN.

    It caches its hidden states as keys and an LSTM's cell states as values, so beam search reorders them like BART's.
    """

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        hidden_size = config.hidden_size
        self.prepare = nn.Sequential(nn.LayerNorm(hidden_size), nn.Dropout(config.dropout))
        self.bridge = nn.Linear(hidden_size, hidden_size)
        self.layer = _RNN_CLASSES[config.cell](hidden_size, hidden_size, batch_first=True)
        self.finish = nn.Sequential(nn.LayerNorm(hidden_size), nn.Dropout(config.dropout))

    def forward(
        self,
        inputs_embeds: Tensor,
        encoder_hidden_states: Tensor,
        encoder_attention_mask: Tensor,
        cache: EncoderDecoderCache | None = None,
        **_: Any,
    ) -> BaseModelOutputWithPastAndCrossAttentions:
        """Map `[batch, target, hidden]` embeddings to states. The initial state is a function of the source's mean."""
        embeddings = _cast_to_autocast_dtype(self.prepare(inputs_embeds))
        if cache is not None and cache.get_seq_length():
            cache_layer = cache.self_attention_cache.layers[0]
            initial_states = [cache_layer.keys[None, :, 0, -1], cache_layer.values[None, :, 0, -1]]
        else:
            weights = encoder_attention_mask / encoder_attention_mask.sum(-1, keepdim=True)
            source_mean = weights[:, None].to(encoder_hidden_states.dtype) @ encoder_hidden_states
            initial_states = [self.bridge(source_mean).tanh().transpose(0, 1)] * 2
        # cuDNN requires contiguous states, and under autocast they may have another dtype than the embeddings.
        hidden_state, cell_state = (state.to(embeddings.dtype).contiguous() for state in initial_states)
        if isinstance(self.layer, nn.LSTM):
            hidden_states, (hidden_state, cell_state) = self.layer(embeddings, (hidden_state, cell_state))
        else:
            hidden_states, cell_state = self.layer(embeddings, hidden_state)
        if cache is not None:
            cell_states = cell_state[0, :, None].expand_as(hidden_states)
            cache.self_attention_cache.update(hidden_states[:, None], cell_states[:, None], 0)
        return BaseModelOutputWithPastAndCrossAttentions(last_hidden_state=self.finish(hidden_states), cache=cache)


class RecurrentBackbone(PreTrainedModel):
    """A recurrent encoder-decoder without attention. It runs only inside a model whose pointer supplies attention."""

    config: RecurrentConfig
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _tied_weights_keys = {"head.weight": "encoder.embedding.weight"}

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__(config)
        self.encoder = RecurrentEncoder(config)
        self.decoder = RecurrentDecoder(config)
        self.head = nn.Linear(config.hidden_size, config.vocab_size)
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        scale = self.config.hidden_size**-0.5
        if isinstance(module, nn.Linear | nn.Embedding):
            init.normal_(module.weight, std=scale)
        elif isinstance(module, nn.RNNBase):
            for weight in module.parameters():
                init.uniform_(weight, -scale, scale)

    def get_encoder(self, modality: str | None = None) -> nn.Module:
        return self.encoder

    def get_decoder(self) -> nn.Module:
        return self.decoder

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.embedding

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.encoder.embedding = value

    def get_output_embeddings(self) -> nn.Module:
        return self.head

    def set_output_embeddings(self, new_embeddings: nn.Linear) -> None:
        self.head = new_embeddings

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        shifted_ids = nn.functional.pad(labels[:, :-1], (1, 0), value=self.config.decoder_start_token_id)
        return shifted_ids.masked_fill(shifted_ids == IGNORED_LABEL, self.config.pad_token_id)


def save_recurrent_backbone(texts: Iterable[str], folder: str | Path, **options: Any) -> str:
    """Save a randomly initialized recurrent backbone and a byte-level BPE tokenizer, for use with `from_backbone`.

    Args:
        texts: the corpus to train the tokenizer on.
        folder: the output directory.
        **options: fields of `RecurrentConfig`.

    Returns:
        `folder` as a string.

    Raises:
        InputError: if `cell` is unknown or `hidden_size` is odd.
    """
    config = RecurrentConfig(**options)
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=config.vocab_size,
        special_tokens=list(_SPECIAL_TOKENS.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", config.eos_token_id)])
    TokenizersBackend(tokenizer_object=tokenizer, **_SPECIAL_TOKENS).save_pretrained(folder)
    config.vocab_size = tokenizer.get_vocab_size()
    RecurrentBackbone(config).save_pretrained(folder)
    return str(folder)
