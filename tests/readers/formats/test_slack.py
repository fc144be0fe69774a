import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation


def build_message(number, **fields):
    return {"type": "message", "ts": f"{number}.000000", "user": "U1", "text": "", **fields}


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"subtype": "invented_later", "text": "Still speech."}, "U1: Still speech."),
        ({"bot_profile": {"name": "CI"}, "attachments": [{"title": "Red", "text": "Lint."}]}, "CI: Red. Lint."),
        ({"attachments": [{"fallback": "Disk full", "fields": []}]}, "U1: Disk full"),
        ({"text": "Red", "blocks": [{"type": "section", "text": {"text": "*Red* again"}}]}, "U1: *Red* again"),
        (
            {"blocks": [{"type": "rich_text", "elements": [{"type": "user", "user_id": "U2"}, {"text": "go"}]}]},
            "U1: U2 go",
        ),
        (
            {"text": "FYI", "attachments": [{"is_share": True, "author_name": "Cleo", "text": "I quit."}]},
            "U1: FYI\nCleo: I quit.",
        ),
        ({"text": "Look", "attachments": [{"from_url": "https://a.example", "text": "Advert"}]}, "U1: Look"),
        ({"text": "<!subteam^S9|@sre> <!here> <!date^1^{date}|1 May>"}, "U1: @sre @here 1 May"),
    ],
    ids=["subtype", "attachment", "fallback", "blocks", "rich-text", "share", "link-preview", "references"],
)
def test_slack_message_content(fields, expected_text):
    assert str(parse_conversation([build_message(1, **fields)])) == expected_text


def test_slackdump_replies_follow_parent_once():
    broadcast = build_message(4, text="Third", thread_ts="1.000000", subtype="thread_broadcast")
    parent = build_message(1, text="First", slackdump_thread_replies=[build_message(3, text="Second"), broadcast])
    conversation = parse_conversation({"messages": [parent, build_message(2, text="Other"), broadcast]})
    assert [turn.text for turn in conversation] == ["First", "Second", "Third", "Other"]
    assert conversation.omitted_counts == {"repetition": 1}


@pytest.mark.parametrize(
    "fields", [{"ts": None}, {"ts": "soon"}, {"ts": "nan"}, {"ts": 1e300}, {"thread_ts": [1]}, {"text": 5}]
)
def test_invalid_message_field_raises_input_error(fields):
    with pytest.raises(InputError, match="Slack message"):
        parse_conversation([{"type": "message", "ts": "1.0", "user": "U1", "text": "Hi", **fields}])


def test_invalid_user_fields_give_turn_without_speaker(parse_pairs):
    assert parse_pairs([{"type": "message", "ts": 1, "user": [], "user_profile": 3, "text": "Hi"}]) == [("", "Hi")]
