import pytest


@pytest.mark.parametrize(
    "system_line",
    [
        "3/4/25, 9:06 - Ben added Cleo",
        '3/4/25, 9:06 - Ben changed the subject from "Trip" to "Trip: Oslo"',
        "3/4/25, 9:06 - Ben changed the group description: Oslo",
        "3/4/25, 9:06 - Los mensajes están cifrados. Más información: toca aquí",
        "[3/4/25, 9:06] Ana: \u200eVerpasster Sprachanruf, \u200eZum Zurückrufen tippen",
        "3/4/25, 9:06 - Ben: <Media omitted>",
        "3/4/25, 9:06 - Ben: <Medien ausgeschlossen>",
        "3/4/25, 9:06 - Ben: This message was deleted",
        "3/4/25, 9:06 - Ben: IMG-20250304-WA0001.jpg (file attached)",
        "\u200e[3/4/25, 9:06] Ana: \u200eBild weggelassen",
        "[3/4/25, 9:06] Reise: \u200eBen hat die Gruppe erstellt",
        "[3/4/25, 9:06] Ana: \u200eAna added Cleo",
        "[3/4/25, 9:06] Ana: \u200e<attached: 0001-PHOTO.jpg>",
    ],
)
def test_whatsapp_system_message_is_excluded(parse_pairs, system_line):
    prefix = "[3/4/25, 9:05] " if "[" in system_line else "3/4/25, 9:05 - "
    text = (
        f"{prefix}Ana: I left the meeting <This message was edited>\n{system_line}\n{prefix.replace('05', '07')}Ana: <3"
    )
    assert parse_pairs(text) == [("Ana", "I left the meeting"), ("Ana", "<3")]


@pytest.mark.parametrize(
    "speech",
    [
        *("null", "<Cleo has it>", "Missed voice call from the bank, try again", "Left the group."),
        *(
            "One page is torn and one image omitted",
            'Reacted to "it" with anger, then left',
            "Waiting for this message too",
        ),
    ],
)
def test_speech_that_resembles_placeholder_is_retained(parse_pairs, speech):
    assert parse_pairs(f"3/4/25, 9:05 - Ana: And?\n3/4/25, 9:06 - Ben: {speech}")[1] == ("Ben", speech)


@pytest.mark.parametrize(
    ("line", "expected_texts"),
    [
        ("\u200e[3/4/25, 9:06] Ben: Our flat \u200eBild weggelassen", ["Our flat"]),
        ("\u200e[3/4/25, 9:06] Ben: lease.pdf • \u200e3 pages \u200edocument omitted", []),
        ("[3/4/25, 9:06] Ben: Yes \u200e<Diese Nachricht wurde bearbeitet.>", ["Yes"]),
        ("[3/4/25, 9:06] Ben: \u200eI will pay", ["I will pay"]),
    ],
    ids=["caption", "document", "edited", "pasted-mark"],
)
def test_ios_mark_removes_only_application_text(parse_pairs, line, expected_texts):
    assert [text for _, text in parse_pairs(f"[3/4/25, 9:05] Ana: And?\n{line}")[1:]] == expected_texts


def test_caption_below_media_placeholder_is_retained(parse_pairs):
    assert parse_pairs("3/4/25, 9:05 - Ana: <Media omitted>\nour new flat") == [("Ana", "our new flat")]


def test_zoom_reply_quotes_and_reactions_are_excluded(parse_pairs):
    text = (
        '09:00:01 From Ana to Everyone:\n\tReplying to "Tea?"\n\t\n\tYes\n'
        '09:00:02 From Bo to Everyone:\n\tReacted to "Yes" with 👍'
    )
    assert parse_pairs(text) == [("Ana", "Yes")]
