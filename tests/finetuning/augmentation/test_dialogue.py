import random

from modeling_tgdga.finetuning.augmentation.dialogue import DialogueAugmentation
from modeling_tgdga.finetuning.examples import DialogueExample
from modeling_tgdga.readers.conversation import parse_conversation

LONG_EXAMPLE = DialogueExample(parse_conversation("Ana: This is Ana and I am running late"), "Ana is late.")
SHORT_EXAMPLE = DialogueExample(parse_conversation("Ben: on my way"), "Ben is coming.")


def test_aliases_replace_label_mentions_and_summary():
    expected = DialogueExample(parse_conversation("Person1: This is Person1 and I am running late"), "Person1 is late.")
    assert DialogueAugmentation(aliases=1).augment_examples([LONG_EXAMPLE], random.Random(0)) == [expected]


def test_short_turns_add_quoting_examples():
    examples = DialogueAugmentation(short_turns=1).augment_examples([LONG_EXAMPLE, SHORT_EXAMPLE], random.Random(0))
    assert examples[2:] == [DialogueExample(SHORT_EXAMPLE.conversation, 'Ben says "on my way".')]


def test_length_budget_is_zero_or_slightly_above_summary_length():
    rng = random.Random(0)
    budgets = {DialogueAugmentation(length_budgets=0.5).sample_length_budget(20, rng) for _ in range(200)}
    assert budgets == {0, *range(20, 26)}
