import pytest

from modeling_tgdga.nlp.decisions import find_decision_windows
from modeling_tgdga.nlp.terms import compute_idf, extract_terms
from modeling_tgdga.schema.conversation import Turn

SMALL_TALK = ["Nice weather.", "It was a lovely sunny weekend.", "Indeed."]
DECISION = "We decided to move the launch to March 14."


def find_windows(*texts):
    return find_decision_windows([Turn("Ana", text) for text in texts], compute_idf(map(extract_terms, texts)))


@pytest.mark.parametrize("text", ["Have we decided on a venue in Oslo?", "We haven't decided on the Oslo venue."])
def test_find_decision_windows_ignores_questions_and_negations(text):
    assert find_windows(text, *SMALL_TALK, DECISION) == [range(2, 5)]


def test_find_decision_windows_applies_cue_to_next_sentence():
    text = "That's settled. The spring catalogue goes to the printer in May."
    assert find_windows(DECISION, *SMALL_TALK, text) == [range(1), range(4, 5)]


def test_find_decision_windows_falls_back_to_most_specific_statement():
    assert find_windows("I will send Mara the 3 signed contracts on Friday.", *SMALL_TALK) == [range(1)]


def test_find_decision_windows_returns_at_most_six_distinct_turns():
    assert len(find_windows(*[DECISION] * 10)) == 1
    assert len(find_windows(*(f"We approved invoice {number} from Halden." for number in range(10)))) == 6
