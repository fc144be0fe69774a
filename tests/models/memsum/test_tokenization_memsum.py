def test_structure_ids_mark_documents_slots_and_slot_types(tokenizer):
    encoded = tokenizer({"documents": ["Two. Three.", "One."], "query": "Why", "triples": [["one", "is_in", "b"]]})
    tokens_by_slot = {}
    structure_ids = zip(*(encoded[name] for name in tokenizer.structure_names), strict=True)
    for token_id, slot_key in zip(encoded["input_ids"], structure_ids, strict=True):
        tokens_by_slot.setdefault(slot_key, []).append(token_id)
    assert {slot_key: tokenizer.decode(token_ids) for slot_key, token_ids in tokens_by_slot.items()} == {
        (0, 0, 0): "<s></s>",
        (1, 1, 1): "Q: Why |",
        (2, 2, 0): "One.",
        (3, 3, 0): "Two.",
        (3, 4, 0): "Three.",
        (4, 5, 2): "one is in b.",
    }


def test_list_is_batch_and_nested_list_is_cluster(tokenizer):
    cluster_ids = tokenizer({"documents": ["Ana left.", "Ben came."]})["input_ids"]
    assert tokenizer([["Ana left.", "Ben came."], "Ben came. ||||| Ana left."])["input_ids"] == [cluster_ids] * 2
    assert len(tokenizer(["Ana left.", "Ben came."])["input_ids"]) == 2
