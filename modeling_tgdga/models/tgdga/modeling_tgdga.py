"""The TGDGA encoder and model."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import can_return_tuple

from ..backbones.adapters import Backbone
from ..layers.copy_distribution import PointerOutput, compute_continuation_mask, mix_copy_distribution
from ..modeling_utils import SourceOutput, SummarizerEncoder, SummarizerModel, SummarizerOutput
from .configuration_tgdga import TGDGAConfig
from .graph import TGDGAGraph
from .pointer import PointerSource, TGDGAPointer, TGDGAPointerEncoder

_PRETRAINED_GATE_BIAS = 3.0  # p_gen = 0.95
_CONTINUATION_LOGIT = 4.0
_LENGTH_HINT = 'Use pipeline("summarization"), which splits a long conversation into sections.'


@dataclass
class TGDGAEncoderOutput(SourceOutput):
    """The output of `TGDGAEncoder`.

    Args:
        topic: `[batch, width]`, the mean pointer key of the topic words.
    """

    topic: Tensor | None = None


class TGDGAEncoder(SummarizerEncoder):
    """The backbone's encoder, followed by the graph and the pointer's key projection."""

    config: TGDGAConfig
    input_names = ("input_ids", "attention_mask", "utterance_ids", "speaker_ids", "topic_ids", "length_budget")

    def __init__(self, model: "TGDGAForConditionalGeneration", backbone: Backbone) -> None:
        super().__init__(model, backbone)
        self.graph = model.graph
        self.pointer_encoder = model.pointer_encoder

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        utterance_ids: Tensor | None = None,
        speaker_ids: Tensor | None = None,
        topic_ids: Tensor | None = None,
        length_budget: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool = True,
    ) -> TGDGAEncoderOutput:
        """Encode a batch. The arguments are those of `TGDGAForConditionalGeneration.forward`.

        Returns:
            The encoded source. Its `hidden_states` and `attentions` are available only for input of one window.

        Raises:
            InputError: if structure ids that the model uses are missing, or the input is too long or left-padded.
        """
        config = self.config
        required_inputs: dict[str, Tensor | None] = {"input_ids": input_ids}
        if config.use_graph:
            required_inputs.update(utterance_ids=utterance_ids, speaker_ids=speaker_ids, topic_ids=topic_ids)
        elif config.use_pointer and (config.topic_in_attention or config.topic_in_gate):
            required_inputs.update(topic_ids=topic_ids)
        self._require_inputs(**required_inputs)
        mask = self._validate_attention_mask(input_ids, attention_mask, _LENGTH_HINT)
        utterance_ids, speaker_ids, topic_ids = (
            torch.zeros_like(input_ids) if structure_ids is None else structure_ids * mask
            for structure_ids in (utterance_ids, speaker_ids, topic_ids)
        )

        backbone_outputs = self._encode_windows(
            input_ids, mask, output_attentions=output_attentions, output_hidden_states=output_hidden_states
        )
        hidden_states = backbone_outputs.last_hidden_state
        if self.graph is not None:
            hidden_states = self.graph(hidden_states, self.embedding(input_ids), utterance_ids, speaker_ids, topic_ids)
        keys, topic = (None, None) if self.pointer_encoder is None else self.pointer_encoder(hidden_states, topic_ids)
        return TGDGAEncoderOutput(
            last_hidden_state=hidden_states,
            hidden_states=backbone_outputs.hidden_states,
            attentions=backbone_outputs.attentions,
            source_ids=input_ids,
            source_mask=mask,
            pointer_keys=keys,
            length_budget=length_budget,
            topic=topic,
        )

    def _encode_windows(self, input_ids: Tensor, mask: Tensor, **output_flags: bool | None) -> BaseModelOutput:
        """Run the backbone's encoder on each window of `max_source_length` tokens, and concatenate the states."""
        window_size = self.config.max_source_length
        if input_ids.shape[1] <= window_size:
            return self.backbone(input_ids=input_ids, attention_mask=mask, return_dict=True, **output_flags)
        window_states = []
        for window_ids, window_mask in zip(input_ids.split(window_size, 1), mask.split(window_size, 1), strict=True):
            # A row that ended in a previous window would have no key to attend to. Its states are masked later.
            window_mask = window_mask | ~window_mask.any(1, keepdim=True)
            outputs = self.backbone(input_ids=window_ids, attention_mask=window_mask, return_dict=True)
            window_states.append(outputs.last_hidden_state)
        return BaseModelOutput(last_hidden_state=torch.cat(window_states, 1))


class TGDGAForConditionalGeneration(SummarizerModel):
    """A backbone with graph attention after its encoder and a topic-guided pointer after its decoder."""

    config: TGDGAConfig
    encoder_class = TGDGAEncoder

    def __init__(self, config: TGDGAConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.graph = TGDGAGraph(config) if config.use_graph else None
        self.pointer_encoder = TGDGAPointerEncoder(config) if config.use_pointer else None
        self.pointer = TGDGAPointer(config) if config.use_pointer else None
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, TGDGAGraph):
            init.zeros_(module.residual_gate)
        elif isinstance(module, TGDGAPointer):
            init.normal_(module.coverage_vector, std=0.1)
            init.normal_(module.score_vector, std=0.1)
            init.ones_(module.logit_weight)
            gate_bias = _PRETRAINED_GATE_BIAS if self.config.backbone_adapter.is_pretrained else 0.0
            init.constant_(module.gate_bias, gate_bias)

    def predict_log_probs(
        self,
        hidden_states: Tensor,
        decoder_input_ids: Tensor,
        start_position: int,
        source: SourceOutput,
        coverage: Tensor | None,
        backbone: Backbone | None = None,
    ) -> tuple[Tensor, PointerOutput | None]:
        if self.pointer is None:
            return self._compute_vocabulary_logits(hidden_states, backbone).log_softmax(-1, dtype=torch.float32), None
        source_ids = source["source_ids"]
        pointer_source = PointerSource(source["pointer_keys"], source["topic"], source["source_mask"])
        embeddings = self.get_input_embeddings()(decoder_input_ids)
        if self.pointer.output is None:
            logits = self._compute_vocabulary_logits(hidden_states, backbone)
            source_logits = logits.gather(-1, source_ids[:, None].expand(-1, hidden_states.shape[1], -1))
            pointer_output = self.pointer(hidden_states, embeddings, source_logits, pointer_source, coverage)
        else:
            # As in the papers, one attention distribution both copies and provides the output head's context.
            source_logits = _CONTINUATION_LOGIT * compute_continuation_mask(source_ids, decoder_input_ids)
            pointer_output = self.pointer(hidden_states, embeddings, source_logits, pointer_source, coverage)
            context = pointer_output.attention.to(hidden_states.dtype) @ source.last_hidden_state
            output_states = self.pointer.output(torch.cat([hidden_states, context], -1))
            logits = self._compute_vocabulary_logits(output_states, backbone)
        vocabulary_log_probs = logits.log_softmax(-1, dtype=torch.float32)
        log_probs = mix_copy_distribution(
            vocabulary_log_probs, pointer_output.attention, pointer_output.gate, source_ids
        )
        return log_probs, pointer_output

    def compute_auxiliary_loss(self, source: SourceOutput, pointer_output: PointerOutput | None) -> Tensor | None:
        if pointer_output is None or pointer_output.overlap is None:
            return None
        # Without the factor `1 - p_gen`, the coverage loss would dominate the gradient of a rarely used pointer.
        return self.config.coverage_weight * pointer_output.overlap * pointer_output.copy_probability.detach()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        utterance_ids: Tensor | None = None,
        speaker_ids: Tensor | None = None,
        topic_ids: Tensor | None = None,
        length_budget: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: TGDGAEncoderOutput | None = None,
        cache: EncoderDecoderCache | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        num_items_in_batch: Tensor | int | None = None,
        reference_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> SummarizerOutput:
        """Compute the next-token log-probabilities at each target position. Unlisted arguments are those of BART.

        Args:
            utterance_ids: `[batch, source]`, from the tokenizer.
            speaker_ids: `[batch, source]`, from the tokenizer.
            topic_ids: `[batch, source]`, from the tokenizer.
            length_budget: `[batch]`, the target length in tokens. With 0 or `None`, the length is unconstrained.
            num_items_in_batch: the number of labelled tokens in all accumulated batches, which the Trainer passes.
            reference_ids: `[batch, target]`, the labels, if the caller computes the loss from `logits` and
                `auxiliary_loss`.

        Returns:
            The log-probabilities and the pointer's output. With `labels`, `loss` includes the coverage loss.

        Raises:
            InputError: if structure ids that the model uses are missing, the input is left-padded, or the input or
                the summary is too long.
        """
        encoder_inputs = {
            "input_ids": input_ids,
            "attention_mask": attention_mask,
            "utterance_ids": utterance_ids,
            "speaker_ids": speaker_ids,
            "topic_ids": topic_ids,
            "length_budget": length_budget,
        }
        return self._run_forward(
            encoder_inputs,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=decoder_attention_mask,
            encoder_outputs=encoder_outputs,
            cache=cache,
            labels=labels,
            reference_ids=reference_ids,
            use_cache=use_cache,
            num_items_in_batch=num_items_in_batch,
            output_attentions=output_attentions,
            output_hidden_states=output_hidden_states,
        )
