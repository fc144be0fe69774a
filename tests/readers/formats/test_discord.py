from modeling_tgdga.readers.conversation import parse_conversation


def build_message(name, content, **fields):
    return {"type": "Default", "author": {"name": "x", "nickname": name}, "content": content, "embeds": [], **fields}


def test_discord_reads_embeds_and_forwards_but_not_previews():
    conversation = parse_conversation(
        [
            build_message("Ana", "Joined the server.", type="GuildMemberJoin"),
            build_message(
                "CI", "", type="20", embeds=[{"title": "Failed", "fields": [{"name": "Job", "value": "lint"}]}]
            ),
            build_message("Ana", "See https://a.example", embeds=[{"url": "https://a.example/", "title": "Advert"}]),
            build_message("Ben", "", forwardedMessage={"content": "I quit."}),
            build_message("Ben", "", attachments=[{"id": "1"}]),
        ]
    )
    assert str(conversation) == "CI: Failed. Job: lint\nAna: See https://a.example\nForwarded message: I quit."
    assert conversation.omitted_counts == {"system message": 1, "attachment": 2}


def test_discord_api_messages_are_reversed_and_mentions_resolved():
    mentions = [{"id": "5", "username": "ben"}]
    messages = [
        build_message("ben", "Here.", timestamp="2025-05-02T10:01:00+00:00"),
        build_message("Ana", "<@5> <:wave:12>", timestamp="2025-05-02T10:00:00+00:00", mentions=mentions),
    ]
    assert str(parse_conversation(messages)) == "Ana: @ben :wave:\nben: Here."


def test_discord_csv_omits_notices():
    text = "AuthorID,Author,Date,Content\n1,ana,2025-05-02,Pinned a message.\n2,ben,2025-05-02,Pinned a message to it."
    assert str(parse_conversation(text)) == "ben: Pinned a message to it."
