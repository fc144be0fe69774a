import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation, remove_private_messages
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.detection import parse_input
from modeling_tgdga.readers.formats.transcript import ReadOptions

SECRET = "The merger is off."
PUBLIC_PAIRS = [("Ana", "Who takes notes?"), ("Cleo", "I do.")]


def build_chat(message):
    return f"09:00:01 From Ana to Everyone:\n\tWho takes notes?\n{message}\n09:00:40 From Cleo to Everyone:\n\tI do.\n"


DIRECT_MESSAGE_CHAT = build_chat(f"09:00:20 From Ben to Ana(Direct Message):\n\t{SECRET}")


@pytest.mark.parametrize(
    "header",
    [
        "09:00:20 From Ben to Ana(Direct Message):\n\t",
        "09:00:20 From Ben to Ana (she/her) (direct message):\n\t",
        "2025-03-04 09:00:20 From Me To Ana (Direct Message):\n\t",
        "09:00:20\t From  Ben  to  Ana(Privately) : ",
        "09:00:20 From Ben to Ana:\n\t",
        "09:00:20 From Ben to Hosts and panelists:\n\t",
        "09:00:20 From Ben to Everyone(Direct Message):\n\t",
        "09:00:20 From Ben: Sales to Ana(Direct Message):\n\t",
        f"09:00:20 From Ben to {'A' * 64} (Direct Message):\n\t",
        "09:00:20 From Ben to Ana(Direct Message):\n\tCall me.\n\t10:30 or\n11:00 Ana: ",
    ],
    ids=[
        *("marker", "pronouns", "dated", "privately", "unmarked", "panelists", "user-named-everyone"),
        *("colon-in-name", "long-name", "times-in-body"),
    ],
)
def test_direct_message_is_excluded_and_counted(parse_pairs, caplog, header):
    text = build_chat(header + SECRET)
    assert parse_pairs(text) == PUBLIC_PAIRS
    (warning,) = caplog.messages
    assert warning.startswith("Left out 1 private message ")
    assert SECRET in str(parse_conversation(text, include_private=True))
    assert len(caplog.messages) == 1


def test_direct_message_is_excluded_from_copied_chat(parse_pairs):
    text = f"Ana to Everyone 9:00 AM\nWho takes notes?\nBen to You (direct message) 9:01 AM\n{SECRET}\n"
    text += "Cleo to Everyone 9:02 AM\nI do."
    assert parse_pairs(text) == PUBLIC_PAIRS
    assert SECRET not in remove_private_messages(text)


@pytest.mark.parametrize("input_format", ["speaker-lines", "label-above", "unlabelled"])
def test_input_format_does_not_expose_direct_message(parse_pairs, input_format):
    assert parse_pairs(DIRECT_MESSAGE_CHAT, options=ReadOptions(input_format)) == PUBLIC_PAIRS


def test_localized_direct_message_is_excluded():
    text = f"09:00:01 Von Ana an Alle:\n\tHello.\n09:00:20 Von Ben Ortiz an Ana Li(Direktnachricht):\n\t{SECRET}"
    assert [turn.text for turn in parse_conversation(text)] == ["Hello."]


@pytest.mark.parametrize(
    "header",
    [
        "From Ben to everyone:",
        "From Ben to Everyone (in Meeting):",
        "From Ben to All panelists and attendees:",
        "From Back to Work to Everyone:",
        "From  Ben :",
    ],
)
def test_public_message_is_retained(parse_pairs, header):
    pairs = parse_pairs(build_chat(f"09:00:20 {header} Ask her (privately): it is fine."))
    assert pairs[1][1] == "Ask her (privately): it is fine."


def test_marker_in_whatsapp_message_is_speech(parse_pairs):
    text = "3/4/25, 9:05 - Ana: Write to Ben (privately):\n3/4/25, 9:06 - Ben (Private): Yes"
    assert parse_pairs(text) == [("Ana", "Write to Ben (privately):"), ("Ben (Private)", "Yes")]


def test_single_private_conversation_is_read(parse_pairs, caplog):
    text = "09:00:01 From Ben to Ana(Direct Message):\n\tLunch?\n09:00:02 From Ana to Ben(Direct Message):\n\tYes."
    assert parse_pairs(text) == [("Ben", "Lunch?"), ("Ana", "Yes.")]
    assert not caplog.messages


def test_several_private_conversations_need_include_private():
    text = "09:00:01 From Ana to Ben(Direct Message):\n\tLunch?\n09:00:02 From Ana to Cleo(Direct Message):\n\tTea?"
    with pytest.raises(InputError, match="only direct messages") as error:
        parse_conversation(text)
    assert error.value.parameter == "include_private"
    assert len(parse_conversation(text, include_private=True)) == 2


def test_direct_message_is_excluded_from_archive(write_export):
    path = write_export({"_chat.txt": DIRECT_MESSAGE_CHAT})
    assert SECRET not in str(read_conversation(path))
    assert SECRET in str(read_conversation(path, include_private=True))


def test_direct_message_is_excluded_from_cluster_without_shifting_offsets(caplog):
    text = "Weekly call\r\n\r\n" + DIRECT_MESSAGE_CHAT
    cluster = parse_input({"documents": [text]})
    assert "merger" not in str(cluster) + cluster.texts[0]
    assert len(caplog.messages) == 1
    last_sentence = cluster.documents[0][-1]
    assert text[last_sentence.start : last_sentence.end].endswith("I do.")
    assert SECRET in str(parse_input({"documents": [text]}, include_private=True))


def test_remove_private_messages_changes_only_direct_messages():
    public_chat = build_chat("09:00:20 From Ben to Everyone:\n\tMe.")
    assert remove_private_messages(public_chat) == public_chat
    assert remove_private_messages(DIRECT_MESSAGE_CHAT).splitlines() == list(filter(None, build_chat("").splitlines()))
