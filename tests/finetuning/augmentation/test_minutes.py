import random

from modeling_tgdga.finetuning.augmentation.minutes import MinutesAugmentation, MinutesExample
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.schema.minutes import ActionItem, Claim, Minutes, Question, Statement


def build_example(first_label, second_label):
    conversation = parse_conversation(f"{first_label}: @{second_label.lower()} can you pay?\n{second_label}: I will.")
    question = Question(f"Will {second_label} pay?", Statement(f"{second_label} will pay.", (1,)))
    return MinutesExample(conversation, Minutes(action_items=(ActionItem(second_label, "Pay"),)), (question,))


def test_shuffled_names_rename_turns_and_references_consistently():
    examples = [build_example("Agent", name) for name in ("Odile", "Tariq", "Wren")] * 5
    augmentation = MinutesAugmentation(shuffled_names=1)
    variants = list(augmentation.augment_examples(examples, {"agent"}, random.Random(0)))
    assert variants != examples
    assert variants == [build_example("Agent", variant.conversation[1].speaker) for variant in variants]


def test_canonical_labels_alias_references():
    (variant,) = MinutesAugmentation(questions=0).augment_examples([build_example("bob", "u_17")], (), random.Random(0))
    assert str(variant.conversation) == "Bob: @Person1 can you pay?\nPerson1: I will."
    assert (variant.minutes.action_items[0].owner, variant.questions) == ("Person1", ())


def test_swapped_owners_give_true_and_false_claims():
    examples = [build_example("Odile", "Tariq")] * 20
    variants = MinutesAugmentation(swapped_owners=1).augment_examples(examples, (), random.Random(0))
    claims = {claim for variant in variants for claim in variant.claims}
    assert claims == {Claim("Tariq will pay.", True), Claim("Odile will pay.", False)}
