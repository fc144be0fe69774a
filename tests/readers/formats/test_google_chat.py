from modeling_tgdga.readers.conversation import parse_conversation


def test_google_chat_omits_deleted_messages_notices_and_quotes():
    creator = {"name": "Ana", "email": "ana@example.org"}
    messages = [
        {"creator": creator, "text": "Updated room membership."},
        {"creator": creator, "text": "Yes.", "updated_date": "2 May 2025", "quoted_message_metadata": {"text": "Go?"}},
        {"creator": creator, "attached_files": [{"export_name": "a.png"}]},
        {"message_state": "DELETED"},
    ]
    conversation = parse_conversation([{"topic_id": "t", **message} for message in messages])
    assert [turn[:3] for turn in conversation] == [("Ana", "Yes.", "2 May 2025")]
    assert conversation.omitted_counts == {"system message": 1, "attachment": 1, "deleted message": 1}
