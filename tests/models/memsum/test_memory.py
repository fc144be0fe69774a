import copy

import torch
from torch.testing import assert_close

from modeling_tgdga.models.memsum.memory import count_reference_ngrams
from support import tiny_models


def test_reference_counts_match_summary(select_slots, tokenizer):
    slots = select_slots("The train left.").slots
    ids = tokenizer(text_target="The train, the train and the pizza.", return_tensors="pt")["input_ids"][:, 1:-1]
    unigram_counts, bigram_counts = count_reference_ngrams(slots, ids, ids >= 0).counts
    assert unigram_counts[slots.ngrams[0].word_ngram].tolist() == [3, 2, 0]
    assert bigram_counts[slots.ngrams[1].word_ngram].tolist() == [2, 0, 0]


def test_query_affects_first_hop(select_slots):
    def get_first_hop_attention(query):
        return select_slots({**tiny_models.CLUSTERS[1], "query": query}).salience.hop_attentions[1:, 0]

    # The last two slots are "Dan will have pizza with olives." and "The pizza shop is open."
    assert (get_first_hop_attention("olives") - get_first_hop_attention("shop")).sign()[2:].tolist() == [1, -1]


def test_module_apply_hook_keeps_memory_in_fp32(model):
    expected_state = copy.deepcopy(model.memory.state_dict())
    assert model.half().hints.weight.dtype == torch.float16
    assert_close(model.memory.state_dict(), expected_state, atol=0, rtol=0)


def test_resize_embedding_preserves_rows_and_frozen_state(model):
    weight = model.memory.requires_grad_(False).embedding.weight
    model.memory.resize_embedding(len(weight) + 1)
    assert_close(model.memory.embedding.weight, torch.cat([weight, weight.mean(0, keepdim=True)]))
    assert not model.memory.embedding.weight.requires_grad
