import torch

from modeling_tgdga.models.memsum.selection import compute_learned_values, select_covering_slots


def create_uniform_values(slots, expected_count):
    return compute_learned_values([torch.full(ngrams.keys.shape, expected_count) for ngrams in slots.ngrams[:2]])


def test_selection_skips_covered_content(select_slots, decode_slots):
    slots = select_slots("Ana bought the train tickets. Ana bought the two train tickets. Cleo will have pizza.").slots
    token_budget = slots.slot_token_count[:2].sum() + 2
    (selected_slots,) = select_covering_slots(slots, create_uniform_values(slots, 0.1), token_budget[None], 100)
    assert decode_slots(slots, selected_slots)[1:] == ["Cleo will have pizza."]


def test_titles_are_selected_only_if_they_dominate_input(select_slots, decode_slots):
    def select_texts(text):
        slots = select_slots(text).slots
        (selected_slots,) = select_covering_slots(slots, create_uniform_values(slots, 1.0), torch.tensor([100]), 100)
        return decode_slots(slots, selected_slots)

    assert select_texts("Pizza\n\nAna bought two tickets.") == ["Ana bought two tickets."]
    assert select_texts("pizza tonight\n\ntwo tickets") == ["pizza tonight", "two tickets"]


def test_oversized_document_does_not_use_entire_budget(select_slots):
    long_document = " ".join(f"Item {number} is ready." for number in range(100))
    slots = select_slots(
        f"{long_document} ||||| Cleo will have pizza. The printer is jammed. Ana bought tickets."
    ).slots
    values = create_uniform_values(slots, 0.0)
    values[0].first_value[slots.ngrams[0].word_ngram] = torch.where(slots.word_document == 1, 1.0, 0.1)
    (selected_slots,) = select_covering_slots(slots, values, torch.tensor([60]), 100)
    assert set(slots.slot_document[selected_slots].tolist()) == {0, 1}


def test_frequency_values_select_shared_content(model, select_slots, decode_slots):
    model.config.learned_salience = False
    cluster = "Cleo will have pizza. The printer is jammed. ||||| Ana bought tickets. The printer is jammed again."
    selection = select_slots(cluster, length_budget=torch.tensor([9]))
    (text,) = decode_slots(selection.slots, selection.selected_slots[0])
    assert text.startswith("The printer is jammed")
