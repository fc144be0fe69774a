import pytest

from modeling_tgdga.readers.formats.repetition_loops import remove_repetition_loops
from modeling_tgdga.schema.conversation import Turn

MEETING = ["The kiln needs a new door.", "Order the door from Hallam."]
OUTRO = ["Do share this clip.", "Music by a friend of the show."]


def remove_loops(texts, speakers=("",)):
    turns, omissions = remove_repetition_loops([Turn(speakers[i % len(speakers)], t) for i, t in enumerate(texts)])
    texts_after = [turn.text for turn in turns]
    assert sorted(" ".join(texts_after + [o.text for o in omissions]).split()) == sorted(" ".join(texts).split())
    return texts_after


@pytest.mark.parametrize(
    ("texts", "expected_texts"),
    [
        (MEETING + OUTRO * 3 + OUTRO[:1], MEETING),
        (["Thank you."] * 9 + MEETING, MEETING),
        (MEETING + MEETING[1:] * 7, MEETING),
        ([*MEETING, *["I'll pay the invoice."] * 5], [*MEETING, "I'll pay the invoice."]),
        (["Who pays?", *["The club does, always."] * 5], ["Who pays?", "The club does, always."]),
        ([MEETING[0], *OUTRO * 4, MEETING[1]], [MEETING[0], *OUTRO, MEETING[1]]),
        (OUTRO * 5, OUTRO),
        (["So " + "we need to " * 12 + "we decide today."], ["So we need to we decide today."]),
    ],
    ids=["tail", "head", "real-sentence", "commitment", "answer", "middle", "whole-recording", "within-turn"],
)
def test_remove_repetition_loops_keeps_real_speech_once(texts, expected_texts):
    assert remove_loops(texts) == expected_texts


def test_remove_repetition_loops_keeps_insistent_message_once():
    assert remove_loops([*MEETING, *["Please call me back"] * 4], ("Ana",)) == [*MEETING, "Please call me back"]


@pytest.mark.parametrize(
    ("texts", "speakers"),
    [
        (["All in favour?", *["Yes."] * 12], ("",)),
        (["Happy birthday to you!"] * 8, ("Ana", "Ben", "Cleo")),
        ([*MEETING, "No.", "No.", "No.", "No."], ("Ana",)),
        (["No, no, no, no, no, no, no, no, not that door."], ("Ana",)),
    ],
    ids=["vote", "several-speakers", "emphasis", "emphasis-within-turn"],
)
def test_remove_repetition_loops_keeps_real_repetition(texts, speakers):
    assert remove_loops(texts, speakers) == texts
