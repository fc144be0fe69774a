import pytest
from transformers import pipeline

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation

CHAT = "u_17: The kiln is cracked, so shall we repair it?\nBen: Yes. I will order firebricks on Monday."
MINUTES = (
    "[decision 2] It will be repaired. [action 2] Ben | Order bricks | Monday [action 1] - | Sweep | - [topic] Kiln"
)


def ask_question(summarizer, text, query):
    (result,) = summarizer(parse_conversation(text).attach_query(query))
    return result


def test_answer_has_sources_and_real_labels(build_minutes_pipeline):
    summarizer = build_minutes_pipeline(lambda _: "[answer 1] Person1 found a crack.")
    result = ask_question(summarizer, CHAT, "What did u_17 find?")
    assert summarizer.calls[0].source.endswith("Question: What did Person1 find?")
    assert (result["answered"], result["summary_text"]) == (True, "u_17 found a crack.")
    assert [source["turn"] for source in result["sentences"][0]["sources"]] == [1]


def test_unanswered_question_has_no_sentences(build_minutes_pipeline):
    result = ask_question(build_minutes_pipeline(lambda _: "[unanswered]"), CHAT, "Which brand?")
    assert (result["answered"], result["sentences"]) == (False, [])


def test_meeting_question_reads_every_mention_in_order(build_minutes_pipeline, meeting):
    summarizer = build_minutes_pipeline(lambda _: "[answer 2] Nobody.")
    assert not ask_question(summarizer, meeting, "What about the office move?")["answered"]
    assert summarizer.calls == []
    result = ask_question(summarizer, meeting, "Who leases the tractor?")
    (call,) = summarizer.calls
    assert call.source.index("we lease a tractor") < call.source.index("No tractor after all")
    assert result["sentences"][0]["sources"][0]["text"] == "Agreed, we lease a tractor."


@pytest.mark.parametrize(
    ("query", "expected_text"),
    [
        ("What are the action items?", "Ben will order bricks (due Monday). Someone needs to sweep."),
        ("Ben's tasks", "Ben will order bricks (due Monday)."),
        ("What did we decide?", "It will be repaired."),
    ],
)
def test_list_question_is_answered_from_minutes(build_minutes_pipeline, query, expected_text):
    assert ask_question(build_minutes_pipeline(lambda _: MINUTES), CHAT, query)["summary_text"] == expected_text


def test_question_requires_minutes_model(tgdga_directory):
    with pytest.raises(InputError, match="trained on minutes"):
        ask_question(pipeline("summarization", model=tgdga_directory), CHAT, "Who?")
