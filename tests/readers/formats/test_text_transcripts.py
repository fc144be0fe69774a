"""One invented sample in the layout of each application."""

import pytest

from modeling_tgdga.readers.conversation import parse_conversation

EXPECTED_PAIRS = [("Ana Li", "Is the kiln hot?"), ("Ben Roy", "Not yet."), ("Ben Roy", "Try at six.")]
RULE = "=" * 62
SAMPLES = {
    "discord-export": (
        f"{RULE}\nGuild: Potters\nChannel: kiln\nTopic: Ask here before you fire.\n{RULE}\n\n"
        "[3/4/2025 9:10 AM] Ana Li (pinned)\nIs the kiln hot?\n\n{Attachments}\nhttps://example.org/a.png\n\n\n"
        "[3/4/2025 9:11 AM] cleo\nJoined the server.\n\n\n[3/4/2025 9:12 AM] Ben Roy\nNot yet.\n\n{Reactions}\n"
        "fire (2)\n\n"
        f"[3/4/2025 9:13 AM] Ben Roy\nTry at six.\n\n\n{RULE}\nExported 4 message(s)\n{RULE}\n",
        "3/4/2025 9:13 AM",
    ),
    "discord-copy": (
        "Ana Li — 3/2/2025 9:10 AM\nIs the kiln hot?\nBen Roy\nAPP\n — Yesterday at 9:12 AM\nNot yet.\n"
        "Ben Roy — Idag kl. 09:13\nTry at six.\n",
        "Idag kl. 09:13",
    ),
    "slack-copy": (
        "Ana Li\n  9:10 AM\nIs the kiln hot? (edited)\n:eyes:\n2\n\n3 replies\nLast reply 2 days agoView thread\n\n"
        "Ben Roy [9:12 AM]\nNot yet.\n9:13\nTry at six.\n",
        "9:13",
    ),
    "teams-pane": (
        "AI-generated content may be incorrect\nAL\n\nAna Li\n0 minutes 3 seconds0:03\nAna Li 0 minutes 3 seconds\n"
        "Is the kiln hot?\nBR\n\nBen Roy\n0 minutes 9 seconds0:09\nBen Roy 0 minutes 9 seconds\nNot yet.\n"
        "Ben Roy 1 minute\nTry at six.\n",
        "1 minute",
    ),
    "teams-chat": (
        "Is the kiln hot? by Ana Li\nAna Li\nMonday 9:10 AM\n\nIs the kiln hot?\n\n1 Like reaction.\n"
        "Not yet. by Ben Roy\nBen Roy\n9:12 AM\nNot yet.\nTry at... by Ben Roy\nBen Roy\n9:13 AM\nTry at six.\n",
        "9:13 AM",
    ),
    "meet": (
        "Kiln crew - Transcript\nAttendees\nAna Li, Ben Roy\nTranscript\n00:00:00\n\nAna Li: Is the kiln hot?\n"
        "Ben Roy: Not yet.\n\n00:05:00\n\nTry at six.\nTranscription ended after 00:05:30\n\n"
        "This editable transcript was computer generated and might contain errors.\n",
        "00:05:00",
    ),
    "otter": (
        "Ana Li  0:01  \nIs the kiln hot?\n\nBen Roy  0:05  \nNot yet.\n\n1:02:10  \nTry at six.\n\n"
        "Transcribed by https://otter.ai\n",
        "1:02:10",
    ),
    "webex-chat": (
        "from Ana Li to everyone:    2:22 PM\nIs the kiln hot?\nfrom Ben Roy to Ana Li (privately):    2:23 PM\n"
        "It broke.\n"
        "from Ben Roy to everyone:    2:24 PM\nNot yet.\nfrom Ben Roy to everyone:    2:25 PM\nTry at six.\n",
        "2:25 PM",
    ),
    "irssi": (
        "--- Log opened Mon Mar 03 23:50:00 2025\n23:51 <@Ana Li> Is the kiln hot?\n"
        "23:52 -!- cleo [~c@host] has joined #kiln\n"
        "23:53 < Ben Roy> Not yet.\n--- Day changed Tue Mar 04 2025\n00:01 < Ben Roy> Try at six.\n"
        "--- Log closed Tue Mar 04 00:02:00 2025\n",
        "Tue Mar 04 2025 00:01",
    ),
    "weechat": (
        "2025-03-04 09:10:00\t@Ana Li\tIs the kiln hot?\n2025-03-04 09:10:30\t-->\tcleo (~c@host) has joined #kiln\n"
        "2025-03-04 09:11:00\tBen Roy\tNot yet.\n2025-03-04 09:12:00\tBen Roy\tTry at six.\n",
        "2025-03-04 09:12:00",
    ),
    "line": (
        "[LINE] 窯のトーク履歴\n保存日時：2025/03/05 20:00\n\n2025/03/03(月)\n09:10\tAna Li\tIs the kiln hot?\n"
        '09:11\tBen Roy\t[スタンプ]\n09:12\tBen Roy\t"Not\nyet."\n09:13\t\tCleo joined the group.\n\n'
        "2025/03/04(火)\n08:00\tBen Roy\tTry at six.\n",
        "2025/03/04(火) 08:00",
    ),
    "kakaotalk": (
        "Ben Roy 님과 카카오톡 대화\n저장한 날짜 : 2025-03-05 15:30:00\n\n------- 2025년 3월 4일 화요일 -------\n"
        "[Ana Li] [오후 3:12] Is the kiln hot?\n[Ben Roy] [오후 3:13] Not yet.\n[Ben Roy] [오후 3:14] Try at six.\n",
        "2025년 3월 4일 오후 3:14",
    ),
    "imessage-exporter": (
        "Mar 04, 2025  9:10:00 AM (Read by you after 1 minute, 6 seconds)\nAna Li\nIs the kiln hot?\nTapbacks:\n"
        "Loved by Ben Roy\n\nMar 04, 2025  9:11:00 AM\nBen Roy\nNot yet.\n\nMar 04, 2025  9:12:00 AM\nBen Roy\n"
        "Try at six.\n",
        "Mar 04, 2025 9:12:00 AM",
    ),
    "whatsapp-de": (
        "04.03.25, 09:09 - Nachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.\n"
        "04.03.25, 09:10 - Ana Li: Is the kiln hot?\n"
        "04.03.25, 09:11 - Cleo hat die Gruppe verlassen\n04.03.25, 09:12 - ~ Ben Roy: Not yet.\n"
        "04.03.25, 09:12 - Ana Li: Diese Nachricht wurde gelöscht\n05.03.25, 08:00 - Ben Roy: Try at six.\n",
        "05.03.25, 08:00",
    ),
    "faster-whisper": (
        "[0.00s -> 2.00s] Ana Li: Is the kiln\n[2.00s -> 3.00s] Ana Li: hot?\n[3.00s -> 4.00s] Ben Roy: Not yet.\n"
        "[4.00s -> 9.00s] [BLANK_AUDIO]\n[9.00s -> 9.50s] Ben Roy: Try at six.\n",
        "9.00s",
    ),
}


@pytest.mark.parametrize("application", SAMPLES)
def test_application_layout_gives_only_speech(application):
    text, last_time = SAMPLES[application]
    conversation = parse_conversation(text)
    assert [(turn.speaker, turn.text) for turn in conversation] == EXPECTED_PAIRS
    assert conversation[-1].time == last_time


def test_omissions_are_counted_by_reason():
    conversation = parse_conversation(SAMPLES["whatsapp-de"][0])
    assert conversation.input_format == "label-before"
    assert conversation.omitted_counts == {"system message": 2, "deleted message": 1}


def test_discord_forward_is_not_attributed_to_sender(parse_pairs):
    text = (
        "[3/4/2025 9:10 AM] Ana\nLook.\n\n{Forwarded Message}\nI quit.\nOriginally sent: 3/3/2025 8:00 AM\n\n"
        "[3/4/2025 9:11 AM] Ben\nOh."
    )
    assert parse_pairs(text) == [("Ana", "Look."), ("Forwarded message", "I quit."), ("Ben", "Oh.")]


def test_irc_action_is_turn(parse_pairs):
    text = "09:10 <ana> ready?\n09:11  * ben lights the kiln\n09:12 <ben> ana: done"
    assert parse_pairs(text) == [("ana", "ready?"), ("ben", "ben lights the kiln"), ("ben", "ana: done")]


@pytest.mark.parametrize("pasted_line", ["04/03/2025, 14:00 - Unload", "09/03/2025, 09:10 - Unload"])
def test_pasted_line_out_of_order_continues_message(parse_pairs, pasted_line):
    text = f"04/03/2025, 09:10 - Ana: The plan\n{pasted_line}\n04/03/2025, 09:11 - Ben: Good"
    assert parse_pairs(text) == [("Ana", f"The plan {pasted_line}"), ("Ben", "Good")]
