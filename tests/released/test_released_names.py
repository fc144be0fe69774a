"""Names that a release documented. Add names for new releases, and never remove one."""

import inspect
from dataclasses import fields
from pkgutil import resolve_name

import pytest

import modeling_tgdga

EXPORTS = {
    "MemSumConfig",
    "MemSumForConditionalGeneration",
    "MemSumTokenizer",
    "PointerGeneratorConfig",
    "PointerGeneratorForConditionalGeneration",
    "PointerGeneratorTokenizer",
    "SummarizationPipeline",
    "TGDGAConfig",
    "TGDGAForConditionalGeneration",
    "TGDGATokenizer",
    "checkpoint",
    "generate",
    "save_recurrent_backbone",
}
FORWARD_PARAMETERS = (
    "length_budget decoder_input_ids decoder_attention_mask encoder_outputs cache labels use_cache output_attentions "
    "output_hidden_states num_items_in_batch"
)
# The leading parameters of each callable, in order.
PARAMETERS = {
    "checkpoint": "name backbone",
    "save_recurrent_backbone": "texts folder",
    "TGDGAForConditionalGeneration.from_backbone": "name_or_path config_options",
    "TGDGAForConditionalGeneration.forward": (
        f"self input_ids attention_mask utterance_ids speaker_ids topic_ids {FORWARD_PARAMETERS}"
    ),
    "MemSumForConditionalGeneration.from_backbone": "name_or_path config_options",
    "MemSumForConditionalGeneration.forward": (
        f"self input_ids attention_mask document_ids sentence_ids slot_type_ids {FORWARD_PARAMETERS}"
    ),
    "TGDGATokenizer.from_backbone": "name_or_path tokenizer_options",
    "TGDGATokenizer.fit_topics": "self conversations num_topics words_per_topic seed",
    "TGDGATokenizer.topic_words": "self conversation",
    "MemSumTokenizer.from_backbone": "name_or_path tokenizer_options",
    "decoding.NameGuard": "spelling",
    "decoding.Spelling": "tokenizer",
}
TGDGA_FIELDS = (
    "backbone_config card graph_size graph_layers graph_heads utterance_encoder pointer_size coverage_weight use_graph "
    "use_pointer topic_in_attention topic_in_gate consensus max_input_tokens"
)
FIELDS = {
    "TGDGAConfig": TGDGA_FIELDS,
    "PointerGeneratorConfig": TGDGA_FIELDS,
    "MemSumConfig": (
        "backbone_config card term_size memory_size memory_hops hop_kind reading_ratio query_reading_ratio "
        "length_factor least_fill teacher_forcing salience_weight learned_salience decoder_hops pointer_size "
        "max_input_tokens"
    ),
    "models.backbones.recurrent.RecurrentConfig": "vocab_size hidden_size cell dropout max_position_embeddings",
    "models.modeling_utils.SummarizerOutput": "source_ids pointer_attentions copy_probabilities",
    "models.memsum.modeling_memsum.MemSumEncoderOutput": "hop_attentions",
    "decoding.GenerationDetails": "sequences sequences_scores source_ids pointer_attentions copy_probabilities",
}


def test_released_exports_exist():
    assert set(modeling_tgdga.__all__) >= EXPORTS
    assert isinstance(modeling_tgdga.TGDGAForConditionalGeneration.own_layers, property)
    assert {"model", "quantize", "details"} <= inspect.signature(modeling_tgdga.generate).parameters.keys()
    assert resolve_name("modeling_tgdga.evaluation.ROUGE").endswith(".py")


@pytest.mark.parametrize("name", PARAMETERS)
def test_released_parameters_keep_their_names_and_order(name):
    expected_names = PARAMETERS[name].split()
    parameter_names = list(inspect.signature(resolve_name(f"modeling_tgdga.{name}")).parameters)
    assert parameter_names[: len(expected_names)] == expected_names


@pytest.mark.parametrize("name", FIELDS)
def test_released_fields_exist(name):
    assert {field.name for field in fields(resolve_name(f"modeling_tgdga.{name}"))} >= set(FIELDS[name].split())
