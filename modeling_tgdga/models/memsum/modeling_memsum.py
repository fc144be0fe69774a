"""The MemSum encoder and model."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, EncoderDecoderCache, PreTrainedModel
from transformers import initialization as init
from transformers.utils import can_return_tuple

from ..backbones.adapters import Backbone
from ..configuration_utils import ZERO_INIT_GAIN
from ..layers.copy_distribution import PointerOutput, compute_continuation_mask, mix_copy_distribution
from ..modeling_utils import SourceOutput, SummarizerEncoder, SummarizerModel, SummarizerOutput, get_hub_options
from .configuration_memsum import SLOT_TYPES, MemSumConfig
from .lexicon import Lexicon
from .memory import MemSumMemory, ReferenceCounts, Salience, compute_salience_loss, count_reference_ngrams
from .pointer import MemSumPointer, MemSumPointerEncoder
from .selection import NgramValues, compute_frequency_values, compute_learned_values, select_covering_slots
from .slots import Slots

_INITIAL_SENTINEL_BIAS = 4.0
_PRETRAINED_CUE_WEIGHTS = (1.0, 2.0, 1.0)
_UNTRAINED_CUE_WEIGHTS = (0.1, 4.0, 1.0)  # The log-probabilities of an untrained backbone are uninformative.
_MAX_SUMMARY_LENGTH = 512  # in tokens
_MAX_SUMMARY_TO_INPUT_RATIO = 0.8
_EARLY_EOS_PENALTY = 20.0
_SPECIAL_TOKEN_COUNT = 2  # the maximum around an input or a summary
_HINT_FEATURE_COUNT = len(SLOT_TYPES) + 2


@dataclass
class MemSumEncoderOutput(SourceOutput):
    """The output of `MemSumEncoder`. Its `source` axis holds the selected tokens only.

    Args:
        source_positions: `[batch, source]`, the index of each selected token in `input_ids`.
        hop_attentions: `[batch, slots, hops]`. Slot `i` has the sentence id `i + 1`.
        salience_loss: `[batch]`, if a reference was passed.
    """

    source_axis_fields: ClassVar[tuple[str, ...]] = (*SourceOutput.source_axis_fields, "source_positions")

    source_positions: Tensor | None = None
    hop_attentions: Tensor | None = None
    salience_loss: Tensor | None = None


class SlotSelection(NamedTuple):
    """The result of `MemSumEncoder.select_slots`."""

    slots: Slots
    salience: Salience
    selected_slots: list[list[int]]  # the slot indices of each row, in encoding order
    target_length: Tensor  # [batch], in tokens, without special tokens
    loss: Tensor | None  # [batch], the salience loss


class MemSumHints(nn.Module):
    """Embeds each selected token's slot type, whether it follows a gap in the input, and its word's salience."""

    def __init__(self, config: MemSumConfig) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(_HINT_FEATURE_COUNT, config.get_text_config().hidden_size))

    def forward(self, hint_features: Tensor) -> Tensor:
        """Map `[batch, source, _HINT_FEATURE_COUNT]` to `[batch, source, hidden]`."""
        return ZERO_INIT_GAIN * hint_features.to(self.weight.dtype) @ self.weight


class MemSumEncoder(SummarizerEncoder):
    """The memory and slot selection, followed by the backbone's encoder and the pointer's key projection."""

    config: MemSumConfig
    input_names = (
        "input_ids",
        "attention_mask",
        "document_ids",
        "sentence_ids",
        "slot_type_ids",
        "length_budget",
        "reference_ids",
    )

    def __init__(self, model: "MemSumForConditionalGeneration", backbone: Backbone) -> None:
        super().__init__(model, backbone)
        self.lexicon = model.lexicon
        self.memory = model.memory
        self.hints = model.hints
        self.pointer_encoder = model.pointer_encoder
        self.max_selected_token_count = self.config.max_source_length - _SPECIAL_TOKEN_COUNT

    def select_slots(
        self,
        input_ids: Tensor,
        document_ids: Tensor,
        sentence_ids: Tensor,
        slot_type_ids: Tensor,
        length_budget: Tensor | None = None,
        reference_ids: Tensor | None = None,
    ) -> SlotSelection:
        """Run the memory over the full input, determine the target length, and select the slots to encode.

        Args:
            input_ids: `[batch, input]`, from the tokenizer.
            document_ids: `[batch, input]`, from the tokenizer.
            sentence_ids: `[batch, input]`, from the tokenizer.
            slot_type_ids: `[batch, input]`, from the tokenizer.
            length_budget: `[batch]`, in tokens, with 0 for none. It bounds the predicted length, or with
                `reference_ids` replaces the reference's length.
            reference_ids: `[batch, target]`, the reference summaries.

        Returns:
            The selection, with the salience loss if `reference_ids` is passed.
        """
        config = self.config
        slots = Slots(self.lexicon, input_ids, document_ids, sentence_ids, slot_type_ids)
        with torch.autocast(input_ids.device.type, enabled=False):
            salience = self.memory(slots)
        if length_budget is None:
            length_budget = input_ids.new_zeros(len(input_ids))
        has_budget = length_budget > 0
        text_budget = length_budget - _SPECIAL_TOKEN_COUNT
        if reference_ids is None:
            reference = None
            loss = None
            length = (config.length_factor * salience.log_length.detach().exp()).clamp(max=_MAX_SUMMARY_LENGTH)
            length = length.minimum(_MAX_SUMMARY_TO_INPUT_RATIO * slots.token_row.bincount())
            length = torch.where(has_budget, length.minimum(text_budget), length)
        else:
            reference = count_reference_ngrams(slots, reference_ids, build_text_mask(config, reference_ids))
            loss = compute_salience_loss(slots, salience, reference, length_budget)
            length = torch.where(has_budget, text_budget, reference.length)
        target_length = length.float().round().long().clamp(min=1)

        values = self._compute_ngram_values(slots, salience, target_length, reference, has_budget)
        selection_ratio = torch.where(slots.row_has_query, config.query_reading_ratio, config.reading_ratio)
        token_budgets = selection_ratio * target_length
        selected_slots = select_covering_slots(slots, values, token_budgets, self.max_selected_token_count)
        return SlotSelection(slots, salience, selected_slots, target_length, loss)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        document_ids: Tensor | None = None,
        sentence_ids: Tensor | None = None,
        slot_type_ids: Tensor | None = None,
        length_budget: Tensor | None = None,
        reference_ids: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool = True,
    ) -> MemSumEncoderOutput:
        """Select slots and encode them. The arguments are those of `MemSumForConditionalGeneration.forward`.

        Returns:
            The encoding of the selected tokens.

        Raises:
            InputError: if structure ids are missing, or the input is too long or left-padded.
        """
        input_ids, document_ids, sentence_ids, slot_type_ids = self._require_inputs(
            input_ids=input_ids, document_ids=document_ids, sentence_ids=sentence_ids, slot_type_ids=slot_type_ids
        )
        mask = self._validate_attention_mask(input_ids, attention_mask, "Split the cluster.")
        sentence_ids = sentence_ids * mask
        selection = self.select_slots(
            input_ids, document_ids, sentence_ids, slot_type_ids, length_budget, reference_ids
        )
        positions, hint_features, source_mask = self._gather_selection(selection, mask & (sentence_ids == 0))
        source_ids = input_ids.gather(1, positions).masked_fill(~source_mask, self.config.pad_token_id)
        embeddings = self.embedding(source_ids)
        backbone_outputs = self.backbone(
            inputs_embeds=embeddings + self.hints(hint_features).to(embeddings.dtype),
            attention_mask=source_mask,
            output_attentions=output_attentions,
            output_hidden_states=output_hidden_states,
            return_dict=True,
        )
        return MemSumEncoderOutput(
            **backbone_outputs,
            source_ids=source_ids,
            source_mask=source_mask,
            pointer_keys=self.pointer_encoder(backbone_outputs.last_hidden_state),
            length_budget=selection.target_length + _SPECIAL_TOKEN_COUNT,
            source_positions=positions,
            hop_attentions=selection.slots.pad_rows(selection.salience.hop_attentions.detach()),
            salience_loss=selection.loss,
        )

    def _compute_ngram_values(
        self,
        slots: Slots,
        salience: Salience,
        target_length: Tensor,
        reference: ReferenceCounts | None,
        has_budget: Tensor,
    ) -> list[NgramValues]:
        """Return the unigram and bigram values. In training, rows without a budget mix in the reference's counts."""
        if not self.config.learned_salience:
            return compute_frequency_values(slots)
        forcing_weights = float(self.config.teacher_forcing) * ~has_budget
        expected_counts = []
        for order_index, rates in enumerate(salience.rates):
            row_indices = slots.ngrams[order_index].row_indices
            counts = rates * target_length[row_indices]
            if self.training and reference is not None:
                counts = counts.lerp(reference.counts[order_index], forcing_weights[row_indices])
            expected_counts.append(counts)
        return compute_learned_values(expected_counts)

    def _gather_selection(self, selection: SlotSelection, special_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the input positions of the selected and the enclosing special tokens, their hints and their mask."""
        slots = selection.slots
        unigrams = slots.ngrams[0]
        unigram_counts = selection.salience.rates[0].detach() * selection.target_length[unigrams.row_indices]
        unigram_counts = unigram_counts * self.config.learned_salience
        row_positions = []
        row_hints = []
        for row_index, slot_indices in enumerate(selection.selected_slots):
            starts = slots.slot_start[slot_indices].tolist()
            lengths = slots.slot_token_count[slot_indices].tolist()
            indices = [
                index for start, size in zip(starts, lengths, strict=True) for index in range(start, start + size)
            ]
            # Only a selection of a single slot can exceed the limit.
            token_indices = slots.token_slot.new_tensor(indices[: self.max_selected_token_count])
            columns = slots.token_column[token_indices]
            counts = unigram_counts[unigrams.word_ngram[slots.words.token_word[token_indices]]]
            counts = counts * slots.words.is_word_token[token_indices]
            slot_types = nn.functional.one_hot(slots.slot_type[slots.token_slot[token_indices]], len(SLOT_TYPES))
            follows_gap = columns.diff(prepend=columns[:1]) != 1
            hints = torch.column_stack([slot_types, follows_gap, counts / (1 + counts)])

            special_columns = special_mask[row_index].nonzero()[:, 0]
            prefix = special_columns[special_columns < columns.min()][:1]
            suffix = special_columns[special_columns > columns.max()][-1:]
            row_positions.append(torch.cat([prefix, columns, suffix]))
            row_hints.append(nn.functional.pad(hints, (0, 0, len(prefix), len(suffix))))
        positions = pad_sequence(row_positions, batch_first=True, padding_value=-1)
        return positions.clamp(min=0), pad_sequence(row_hints, batch_first=True), positions >= 0


def build_text_mask(config: MemSumConfig, token_ids: Tensor) -> Tensor:
    """Mark the text tokens of summaries.

    Args:
        config: the model's configuration.
        token_ids: labels or decoder inputs, of any shape.

    Returns:
        A boolean tensor of that shape, which is false for special tokens and ignored labels.
    """
    special_ids = [config.pad_token_id, config.bos_token_id, config.eos_token_id, config.decoder_start_token_id]
    special_ids = [token_id for token_id in special_ids if token_id is not None]
    return (token_ids >= 0) & ~torch.isin(token_ids, token_ids.new_tensor(special_ids))


class MemSumForConditionalGeneration(SummarizerModel):
    """A backbone with a memory network that selects its encoder's input, and pointer hops after its decoder."""

    config: MemSumConfig
    encoder_class = MemSumEncoder
    _keep_in_fp32_modules_strict = ["memory"]

    def __init__(self, config: MemSumConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.lexicon = Lexicon(config.get_text_config().vocab_size)
        self.memory = MemSumMemory(config)
        self.hints = MemSumHints(config)
        self.pointer_encoder = MemSumPointerEncoder(config)
        self.pointer = MemSumPointer(config)
        self.post_init()

    @classmethod
    def from_backbone(cls, name_or_path: str, config_options: dict[str, Any] | None = None, **kwargs: Any) -> Self:
        model = super().from_backbone(name_or_path, config_options, **kwargs)
        if not model.lexicon.is_filled:
            model.lexicon.fill_tables(AutoTokenizer.from_pretrained(name_or_path, **get_hub_options(kwargs)))
            model.generation_config.max_length = min(_MAX_SUMMARY_LENGTH * 5 // 4, model.config.max_source_length)
        return model

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear) and module in self.memory.modules():
            # The memory is trained from scratch. With the default small weights, no gradient would reach its hops.
            init.normal_(module.weight, std=0.7 * module.in_features**-0.5)
        elif isinstance(module, MemSumHints):
            init.zeros_(module.weight)
        elif isinstance(module, MemSumPointer):
            is_pretrained = self.config.backbone_adapter.is_pretrained
            cue_weights = _PRETRAINED_CUE_WEIGHTS if is_pretrained else _UNTRAINED_CUE_WEIGHTS
            init.zeros_(module.residual_gate)
            init.copy_(module.cue_weights, module.cue_weights.new_tensor(cue_weights) / ZERO_INIT_GAIN)
            init.constant_(module.sentinel_bias, _INITIAL_SENTINEL_BIAS / ZERO_INIT_GAIN)

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> nn.Embedding:
        """Resize the backbone's embeddings, and the lexicon and the memory's embeddings with them."""
        embeddings = super().resize_token_embeddings(*args, **kwargs)
        vocab_size = self.config.get_text_config().vocab_size
        if vocab_size != self.memory.embedding.num_embeddings:
            self.lexicon.resize_tables(vocab_size)
            self.memory.resize_embedding(vocab_size)
        return embeddings

    def predict_log_probs(
        self,
        hidden_states: Tensor,
        decoder_input_ids: Tensor,
        start_position: int,
        source: SourceOutput,
        coverage: Tensor | None,
        backbone: Backbone | None = None,
    ) -> tuple[Tensor, PointerOutput]:
        source_ids = source["source_ids"]
        keys = source["pointer_keys"]
        mask = source["source_mask"]
        target_length = decoder_input_ids.shape[1]
        hidden_states, query = self.pointer.run_hops(hidden_states, keys, mask)
        logits = self._compute_vocabulary_logits(hidden_states, backbone)
        if source.salience_loss is None:  # With a reference, the model must learn where the summary ends.
            min_length = self.config.least_fill * source["length_budget"].minimum(mask.sum(1)) - _SPECIAL_TOKEN_COUNT
            positions = torch.arange(start_position, start_position + target_length, device=logits.device)
            logits[..., self.config.eos_token_id] -= _EARLY_EOS_PENALTY * (positions < min_length[:, None])
        vocabulary_log_probs = logits.log_softmax(-1, dtype=torch.float32)

        source_log_probs = vocabulary_log_probs.gather(-1, source_ids[:, None].expand(-1, target_length, -1))
        source_log_probs = source_log_probs.exp().add(1e-12).log()  # A soft floor keeps the cue bounded.
        continuation_mask = compute_continuation_mask(source_ids, decoder_input_ids)
        pointer_output = self.pointer.compute_copy_attention(
            query, keys, mask, source_log_probs, continuation_mask, coverage
        )
        log_probs = mix_copy_distribution(
            vocabulary_log_probs, pointer_output.attention, pointer_output.gate, source_ids
        )
        return log_probs, pointer_output

    def compute_auxiliary_loss(self, source: SourceOutput, pointer_output: PointerOutput | None) -> Tensor | None:
        if source.salience_loss is None or pointer_output is None:
            return None
        return self.config.salience_weight * source.salience_loss[:, None].expand(pointer_output.attention.shape[:2])

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        document_ids: Tensor | None = None,
        sentence_ids: Tensor | None = None,
        slot_type_ids: Tensor | None = None,
        length_budget: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: MemSumEncoderOutput | None = None,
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
            document_ids: `[batch, input]`, from the tokenizer.
            sentence_ids: `[batch, input]`, from the tokenizer.
            slot_type_ids: `[batch, input]`, from the tokenizer.
            length_budget: `[batch]`, an upper bound in tokens on the predicted length, with 0 or `None` for no bound.
                With a reference, it is the target length, and defaults to the reference's length.
            num_items_in_batch: the number of labelled tokens in all accumulated batches, which the Trainer passes.
            reference_ids: `[batch, target]`, the labels, if the caller computes the loss from `logits` and
                `auxiliary_loss`.

        Returns:
            The log-probabilities and the pointer's output. With `labels`, `loss` includes the salience loss.

        Raises:
            InputError: if structure ids are missing, the input is left-padded, or the input or the summary is too long.
        """
        encoder_inputs = {
            "input_ids": input_ids,
            "attention_mask": attention_mask,
            "document_ids": document_ids,
            "sentence_ids": sentence_ids,
            "slot_type_ids": slot_type_ids,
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
