import pickle

import pytest

from modeling_tgdga.schema.conversation import Conversation, Turn, get_speakers

CONVERSATION = Conversation([Turn("Ben", "Hi", "9:00"), Turn("", "a pause"), Turn("Ana", ""), Turn("Ben", "Bye")])


def test_conversation_formats_one_line_per_turn():
    assert str(CONVERSATION) == "Ben: Hi\na pause\nAna:\nBen: Bye"


def test_conversation_is_immutable():
    with pytest.raises(TypeError):
        CONVERSATION[0] = Turn("Ana", "Hi")
    with pytest.raises(AttributeError):
        CONVERSATION.title = "Greeting"


def test_conversation_keeps_type_across_processes():
    restored = pickle.loads(pickle.dumps(CONVERSATION))
    assert (type(restored), restored) == (Conversation, CONVERSATION)


def test_turn_to_dict_uses_none_for_missing_fields():
    assert CONVERSATION[0].to_dict() == {"speaker": "Ben", "text": "Hi", "time": "9:00"}
    assert CONVERSATION[1].to_dict() == {"speaker": None, "text": "a pause", "time": None}


def test_get_speakers_orders_by_first_appearance():
    assert get_speakers(CONVERSATION) == ["Ben", "Ana"]
