import json

from modeling_tgdga.readers.conversation import parse_conversation


def test_messenger_repairs_encoding_orders_messages_and_omits_notices():
    texts = [
        "Crêpes? 😀",
        "Noé sent an attachment.",
        "Reacted 👍 to your message",
        "Ben left the group.",
        "Noé left the group.",
    ]
    messages = [
        {"sender_name": "Noé Roy", "timestamp_ms": 1_700_000_000_000 + index, "content": text}
        for index, text in enumerate(texts)
    ]
    text = json.dumps({"messages": messages[::-1]}, ensure_ascii=False)
    for export in (text, text.encode().decode("latin-1")):
        conversation = parse_conversation(export)
        assert str(conversation) == "Noé Roy: Crêpes? 😀\nNoé Roy: Ben left the group."
        assert conversation.omitted_counts == {"attachment": 1, "reaction": 1, "system message": 1}
