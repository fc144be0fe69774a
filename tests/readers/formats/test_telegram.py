from modeling_tgdga.readers.conversation import parse_conversation


def test_telegram_attributes_forwards_and_counts_omissions():
    messages = [
        {"from": "Ana", "text": ["Read ", {"type": "bold", "text": "th"}, "is."]},
        {"from": "Ana", "forwarded_from": "Cleo", "text": "I moved."},
        {"from": "Ana", "forwarded_from": None, "text": "I sold it."},
        {"from": None, "from_id": "user7", "text": "Noted."},
        {"from": "Ben", "text": "", "photo": "a.jpg"},
        {"from": "Ben", "text": "", "poll": {"question": "When?", "answers": [{"text": "May"}, {"text": "June"}]}},
        {"type": "service", "actor": "Ana", "action": "pin_message", "text": ""},
        {"type": "unsupported"},
    ]
    conversation = parse_conversation([{"id": 1, "type": "message", "date": "", **message} for message in messages])
    assert str(conversation).splitlines() == [
        "Ana: Read this.",
        "Cleo: I moved.",
        "Forwarded message: I sold it.",
        "user7: Noted.",
        "Ben: Poll: When? May / June",
    ]
    assert conversation.omitted_counts == {"attachment": 1, "system message": 2}
