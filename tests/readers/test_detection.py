import pytest

from modeling_tgdga.readers.detection import is_batch, parse_input
from modeling_tgdga.schema.cluster import Cluster
from modeling_tgdga.schema.conversation import Conversation

MESSAGES = [{"role": "user", "content": "Hi"}]
CONVERSATION = parse_input("Ana: Hi")
CLUSTER = parse_input({"documents": ["It rained."]})


@pytest.mark.parametrize(
    "value", ["Ana: Hi", MESSAGES, {"messages": MESSAGES}, {"documents": ["A"]}, CONVERSATION, CLUSTER]
)
def test_is_batch_distinguishes_input_from_list_of_inputs(value):
    assert not is_batch(value)
    assert is_batch([value])


@pytest.mark.parametrize(("value", "expected_type"), [(CONVERSATION, Conversation), (CLUSTER, Cluster)])
def test_parse_input_returns_parsed_input_unchanged(value, expected_type):
    assert type(value) is expected_type
    assert parse_input(value) is value


@pytest.mark.parametrize("key", ["dialogue", "turns"])
def test_message_with_conversation_key_stays_message(key):
    messages = [{"speaker": "Ana", "text": "Hi", key: 3}]
    assert not is_batch(messages)
    assert is_batch([{key: messages}])
    assert str(parse_input({"dialogue": 3, "messages": messages})) == "Ana: Hi"
