import pytest
import torch
from torch.testing import assert_close

from modeling_tgdga import MemSumConfig
from modeling_tgdga.errors import InputError
from support import tiny_models


@pytest.mark.parametrize(
    ("options", "message"), [({"hop_kind": "episodic"}, "got 'episodic'"), ({"decoder_hops": 0}, "got 3 and 0")]
)
def test_config_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        MemSumConfig(**options)


def test_least_fill_prevents_early_eos(model, tokenizer):
    inputs = tokenizer(tiny_models.CLUSTERS[0], return_tensors="pt")
    options = {"sequence_bias": [[[tokenizer.eos_token_id], 8.0]], "num_beams": 1, "max_length": 60}
    assert model.generate(**inputs, **options).shape[1] > 10
    model.config.least_fill = 0
    assert model.generate(**inputs, **options).shape[1] == 2


@pytest.mark.parametrize("summary", ["Cleo will have pizza.", "The printer is jammed."])
def test_teacher_forcing_selects_reference_content(model, select_slots, decode_slots, summary):
    model.config.teacher_forcing = 1
    model.train()
    selection = select_slots("Cleo will have pizza. The printer is jammed. Ana bought the tickets.", summary)
    assert decode_slots(selection.slots, selection.selected_slots[0]) == [summary]


def test_encoder_includes_query_and_respects_window(model, tokenizer):
    documents = [f"Item {number} is ready. The report needs item {number + 1}." for number in range(300)]
    inputs = tokenizer({"documents": documents, "query": "Which item?"}, return_tensors="pt")
    source = model.get_encoder()(**inputs)
    assert source.hop_attentions.shape == (1, 601, 2)
    assert_close(source.hop_attentions.sum(1), torch.ones(1, 2))
    assert tiny_models.WINDOW // 2 < source.source_ids.shape[1] <= tiny_models.WINDOW
    assert torch.equal(inputs["input_ids"].gather(1, source.source_positions), source.source_ids)
    assert tokenizer.decode(source.source_ids[0]).startswith("<s> Q: Which item? | ")


def test_length_budget_is_upper_bound(select_slots):
    cluster = tiny_models.CLUSTERS[2]
    predicted_length = select_slots(cluster).target_length
    assert select_slots(cluster, length_budget=torch.tensor([500])).target_length == predicted_length > 10
    assert select_slots(cluster, length_budget=torch.tensor([12])).target_length == 10


@pytest.mark.parametrize("hop_count", [1, 2, 3])
def test_first_decoder_hop_updates_vocabulary_and_last_copies(backbones, hop_count):
    model, tokenizer = tiny_models.build_memsum(backbones["bart"], decoder_hops=hop_count)
    batch = tokenizer(tiny_models.CLUSTERS[0], text_target=tiny_models.SUMMARIES[0], return_tensors="pt")
    tiny_models.randomize_added_layers(model).pointer.sentinel_bias.data.fill_(1e4)
    vocabulary_log_probs = model(**batch).logits
    model.pointer.residual_gate.data.zero_()
    assert (model(**batch).logits - vocabulary_log_probs).abs().max() > 0.01
    model.pointer.sentinel_bias.data.fill_(-1e4)
    output = model(**batch)
    assert_close(output.logits.exp()[..., output.source_ids.unique()].sum(-1), torch.ones(batch["labels"].shape))
