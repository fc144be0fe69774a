import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation, parse_transcript
from modeling_tgdga.readers.formats.transcript import ReadOptions

CHAT = [("Ana Li", "Is the van booked?"), ("Ben", "Yes, for Monday."), ("Ana Li", "Thanks.")]
MESSAGE_BUILDERS = {
    "nested-author": lambda n, s, t: {"author": {"id": n, "displayName": s}, "text": t},
    "first-and-last-name": lambda n, s, t: {
        "by": dict(zip(("first_name", "last_name"), s.split(), strict=False)),
        "msg": t,
    },
    "unknown-keys": lambda n, s, t: {"k": n, "u": s, "m": t, "lang": "en"},
    "name-and-id": lambda n, s, t: {"user": f"U{n}", "name": s, "body": t},
    "job-role": lambda n, s, t: {"name": s, "role": "developer", "type": "service", "text": t},
    "foreign-ts": lambda n, s, t: {"type": "message", "ts": 1.7e9 + n, "sender": s, "text": t},
    "envelope": lambda n, s, t: {"seq": n, "message": {"from": s, "text": t}},
    "html": lambda n, s, t: {
        "from": {"user": {"displayName": s}},
        "body": {"contentType": "html", "content": f"<p>{t}"},
    },
    "preview": lambda n, s, t: {"sender": s, "text": t[:5] + "...", "body": t},
    "speaker-keys": lambda n, s, t: {s: t},
}
# Each takes a number, a speaker, a text and whether the message is a notification.
APPLICATION_BUILDERS = {
    "slack": lambda n, s, t, x: {"ts": f"{n}.000100", "username": s, "text": t, "subtype": x and "channel_join"},
    "telegram": lambda n, s, t, x: {"id": n, "type": "service" if x else "message", "from": s, "from_id": 1, "text": t},
    "discord": lambda n, s, t, x: {"type": 7 if x else 0, "author": {"name": s}, "content": t, "embeds": []},
    "messenger": lambda n, s, t, x: {"sender_name": s, "timestamp_ms": n, "content": t, "is_unsent": x},
    "google-chat": lambda n, s, t, x: {"creator": s, "topic_id": n, "text": t, "message_state": x and "DELETED"},
    "whisper-json": lambda n, s, t, x: {"start": n, "end": n + 1, "text": t, "no_speech_prob": int(x)},
    "json": lambda n, s, t, x: {"sender": s, "content": t, "deleted": x},
}


def build_messages(build_message):
    return [build_message(number, *turn) for number, turn in enumerate(CHAT)]


@pytest.mark.parametrize("name", MESSAGE_BUILDERS)
def test_json_messages_infer_fields(parse_pairs, name):
    assert parse_pairs(json.dumps(build_messages(MESSAGE_BUILDERS[name]))) == CHAT


@pytest.mark.parametrize(
    "wrap",
    [
        lambda messages: json.dumps({"data": {"tags": [{"id": 1}], "log": messages}}),
        lambda messages: json.dumps({"name": "Depot", "text": "All of it.", "Utterances": messages}),
        lambda messages: json.dumps({"calls": [{"label": "Depot", "result": {"lines": messages}}]}),
        lambda messages: json.dumps({key: [message[key] for message in messages] for key in messages[0]}),
        lambda messages: json.dumps(dict(enumerate(messages))),
        lambda messages: json.dumps([{**messages[0], "replies": messages[1:]}]),
        lambda messages: "\n".join(json.dumps(message, indent=1) for message in messages),
        lambda messages: f"```json\n// saved today\n{json.dumps(messages)}\n```",
    ],
    ids=["unknown-key", "recording", "nested", "columns", "by-id", "replies", "concatenated", "code-fence"],
)
def test_json_messages_are_found_in_container(parse_pairs, wrap):
    assert parse_pairs(wrap(build_messages(lambda n, s, t: {"speaker": s, "text": t}))) == CHAT


def test_json_messages_resolve_user_ids_and_order(parse_pairs):
    messages = build_messages(lambda n, s, t: {"user_id": n % 2, "text": t, "created_at": 1_700_000_000_000 + n * 1000})
    value = {"users": [{"id": 0, "name": "Ana Li"}, {"id": 1, "name": "Ben"}], "messages": messages[::-1]}
    assert parse_pairs(value) == CHAT
    assert parse_conversation(value)[0].time == "2023-11-14T22:13:20+00:00"


def test_instructions_and_tool_calls_are_omitted():
    conversation = parse_conversation(
        [
            {"role": "system", "content": "Be brief."},
            {"role": "developer", "content": "Use tools."},
            {"role": "user", "content": [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {}}]},
            {"role": "assistant", "tool_calls": [{"id": "a"}]},
            {"role": "tool", "name": "get_weather", "content": "It is dry today."},
            {"role": "user", "content": [{"type": "tool_result", "content": "It is dry today."}]},
            {"role": "assistant", "content": "No."},
        ]
    )
    assert str(conversation) == "user: Rain?\nassistant: No."
    assert conversation.omitted_counts == {"system message": 4, "empty message": 1}


def test_developer_role_among_jobs_is_speaker(parse_pairs):
    messages = [{"role": "developer", "content": "Fixed."}, {"role": "tester", "content": "Thanks."}]
    assert parse_pairs(messages) == [("developer", "Fixed."), ("tester", "Thanks.")]


def test_chatgpt_export_follows_current_branch(parse_pairs):
    def build_node(parent, role, text):
        return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}}}

    nodes = {"a": build_node(None, "user", "Rain?"), "b": build_node("a", "assistant", "Yes.")}
    nodes["c"] = build_node("a", "assistant", "No.")
    assert parse_pairs(json.dumps([{"mapping": nodes, "current_node": "c"}])) == [
        ("user", "Rain?"),
        ("assistant", "No."),
    ]
    nodes["a"]["parent"] = "c"
    with pytest.raises(InputError, match="cycle"):
        parse_conversation({"mapping": nodes, "current_node": "c"})


@pytest.mark.parametrize("message", [{"speaker": "Ben", "txet": "I will pay."}, {"text": {"en": "I will pay."}}, "Hi"])
def test_message_with_unread_text_is_rejected(message):
    with pytest.raises(InputError, match="Turn 2"):
        parse_conversation([{"speaker": "Ana", "text": "Who pays?"}, message])


@pytest.mark.parametrize("value", [[{"text": "It rained."}, {"text": "It froze."}], {"text": "Ana: Tea?\nBen: Yes."}])
def test_dataset_rows_are_not_read_as_turns(value):
    with pytest.raises(InputError, match=r"dataset|`messages` list"):
        parse_conversation(value)


def test_several_chats_need_selection(parse_pairs):
    chats = [{"name": name, "messages": [{"from": "Ana", "text": name}]} for name in ("Choir", "Work", "Work")]
    sessions = {"list": [{"application": "Desktop for Linux"}]}
    text = json.dumps({"sessions": sessions, "chats": {"list": [*chats, {"name": "Unused", "messages": []}]}})
    with pytest.raises(InputError, match="set chat to one of 'Choir', 'Work 2', 'Work 3'"):
        parse_conversation(text)
    assert parse_pairs(text, options=ReadOptions(chat="choir")) == [("Ana", "Choir")]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["Ana", "Żaneta"]), st.booleans(), st.booleans()), min_size=1, max_size=6))
def test_every_message_is_turn_or_omission(chat):
    texts = [f"Message {number}." if has_text else "" for number, (_, has_text, _) in enumerate(chat)]
    for format_name, build_message in APPLICATION_BUILDERS.items():
        messages = [build_message(n + 1, s, texts[n], is_notice) for n, (s, _, is_notice) in enumerate(chat)]
        transcript = parse_transcript(json.dumps({"messages": messages}))
        assert transcript.format_name == format_name
        assert sorted(entry.text for entry in (*transcript.turns, *transcript.omissions)) == sorted(texts)
        expected_texts = [text for text, (_, _, is_notice) in zip(texts, chat, strict=True) if text and not is_notice]
        assert [turn.text for turn in transcript.turns] == expected_texts
