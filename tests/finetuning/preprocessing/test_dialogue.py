import pytest

from modeling_tgdga.data.columns import Row
from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.examples import DialogueExample
from modeling_tgdga.finetuning.preprocessing.dialogue import build_dialogue_examples, drop_unsupported_examples
from modeling_tgdga.readers.conversation import parse_conversation


def test_build_dialogue_examples_aliases_nonstandard_labels_in_all_summaries():
    row = Row({"dialogue": "user_7: Hello\nAna: Hi, user_7", "summaries": ["user_7 greets Ana.", "Ana greets user_7."]})
    conversation = parse_conversation("Person1: Hello\nAna: Hi, Person1")
    assert build_dialogue_examples(row) == [
        DialogueExample(conversation, "Person1 greets Ana."),
        DialogueExample(conversation, "Ana greets Person1."),
    ]


def test_drop_unsupported_examples_counts_dropped_examples(caplog):
    supported_example = DialogueExample(parse_conversation("Ana: hi"), "Ana says hi.")
    unsupported_example = DialogueExample(parse_conversation("Ana: hi"), "Ana greets Omar.")
    assert drop_unsupported_examples([supported_example, unsupported_example]) == [supported_example]
    assert "Skipped 1 of 2 examples" in caplog.text
    with pytest.raises(InputError, match="guard_targets: false"):
        drop_unsupported_examples([unsupported_example])
