import re

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation

CHAT = "u_17: The kiln is cracked, so shall we repair it?\nBen: Yes. I will order firebricks on Monday."
MINUTES = (
    "[decision 1 2] It will be repaired. [action 2] Ben | Order firebricks | on Monday "
    "[action 1] Person1 | Call Zed | - [summary 1] Person1 found the kiln cracked. [topic] Cracked kiln"
)


def generate_meeting_text(source):
    def find_number(text):
        return re.search(rf"\[(\d+)\] [^\[]*{text}", source)[1]

    if "action item changed" in source:
        return f"[action {find_number('take the skylight')}] Cleo | Reseal the skylight | by Friday"
    if "decision changed" in source:
        return "[withdrawn]"
    if "reseal" in source:
        item = f"[action {find_number('reseal')}] Ben | Reseal the skylight | by Friday"
        return f"{item} [summary 2] The glazing panels leak. [summary 3] Ben will reseal the skylight. [topic] Glazing"
    if "we lease" in source:
        return (
            f"[decision {find_number('we lease')}] A tractor will be leased. [summary 2] Pressure drops. [topic] Pump"
        )
    if "Cleo" in source:
        item = f"[action {find_number('Fine')}] Cleo | Reseal skylight | -"
        return f"{item} [summary 2] The payroll totals differ. [topic] Payroll"
    return "[summary 1] The weather was lovely. [topic] Small talk"


def test_minutes_have_cited_fields_and_real_labels(build_minutes_pipeline):
    (result,) = build_minutes_pipeline(lambda _: MINUTES)(CHAT)
    assert result["topic"] == "Cracked kiln"
    assert result["summary_text"] == (
        "u_17 found the kiln cracked. It will be repaired. Ben will order firebricks on Monday."
    )
    assert [source["turn"] for source in result["decisions"][0]["sources"]] == [1, 2]
    fields = [(item["owner"], item["task"], item["due"], item["unsupported"]) for item in result["action_items"]]
    assert fields == [("Ben", "Order firebricks", "on Monday", []), ("u_17", "Call Zed", None, ["Zed"])]
    assert "sections" not in result


@pytest.mark.parametrize(("max_words", "sentence_count", "is_truncated"), [(3, 1, True), (9, 2, False), (50, 4, False)])
def test_max_words_controls_detail(build_minutes_pipeline, max_words, sentence_count, is_truncated):
    (result,) = build_minutes_pipeline(lambda _: MINUTES)(CHAT, max_words=max_words)
    assert len(result["summary_text"].split()) <= max_words
    assert (len(result["sentences"]), result["truncated"]) == (sentence_count, is_truncated)
    assert len(result["action_items"]) == 2


def test_meeting_minutes_give_final_state_without_small_talk(build_minutes_pipeline, meeting):
    (result,) = build_minutes_pipeline(generate_meeting_text)(meeting)
    assert result["decisions"] == []
    (item,) = result["action_items"]
    assert (item["owner"], item["due"]) == ("Cleo", "by Friday")
    assert [source["text"] for source in item["sources"]] == ["Cleo, please take the skylight from me.", "Fine."]
    assert [section["topic"] for section in result["sections"]] == ["Glazing", "Pump", "Payroll"]
    assert result["sections"][0]["summary_text"] == "The glazing panels leak."
    assert "Ben will" not in result["summary_text"]


def test_meeting_sections_read_every_turn(build_minutes_pipeline):
    summarizer = build_minutes_pipeline(lambda _: "[summary 1] They counted. [topic] Counting")
    summarizer("\n".join(f"Ana: We have now counted crate {number} of apples." for number in range(200)))
    numbers = [int(number) for call in summarizer.calls for number in re.findall(r"crate (\d+)", call.source)]
    assert len(summarizer.calls) > 1
    assert sorted(numbers) == list(range(200))


def test_output_without_tags_is_kept_as_summary(build_minutes_pipeline):
    (result,) = build_minutes_pipeline(lambda _: "The kiln is cracked.")(CHAT)
    assert (result["summary_text"], result["sentences"][0]["sources"][0]["turn"]) == ("The kiln is cracked.", 1)


def test_typed_tags_do_not_reach_the_model_and_are_restored(build_minutes_pipeline):
    summarizer = build_minutes_pipeline(lambda _: "[summary 1] Ana typed a/b. [topic] Typing")
    (result,) = summarizer("Ana: I typed a|b and then [action 1] in the log.\nBen: That looks odd.")
    assert "(action 1)" in summarizer.calls[0].source
    assert result["summary_text"] == "Ana typed a|b."


def test_oversized_query_is_rejected(build_minutes_pipeline):
    with pytest.raises(InputError, match="limit of 4096 tokens"):
        build_minutes_pipeline(lambda _: "")(parse_conversation(CHAT).attach_query("why " * 5000))


def test_restored_delimiters_do_not_split_a_line(build_minutes_pipeline):
    summarizer = build_minutes_pipeline(lambda _: "[action 1] Ana | Tag a/b as (urgent) now | - [summary 1] It broke.")
    (result,) = summarizer("Ana: It broke, so I will tag a|b as [urgent] now.\nBen: That seems wise.")
    assert [(item["task"], item["due"]) for item in result["action_items"]] == [("Tag a|b as [urgent] now", None)]


def generate_checked_text(source):
    _, _, claim = source.partition("can we conclude")
    if not claim:
        return MINUTES
    return "No" if "Zed" in claim or "found" in claim else "Yes"


def test_doubtful_sentence_is_quoted_and_doubtful_outcome_is_dropped(build_minutes_pipeline):
    summarizer = build_minutes_pipeline(generate_checked_text)
    summarizer.model.config.support_calibration = {"both": [0, 0, 0, 0, 1]}
    (result,) = summarizer(CHAT)
    quotation, *other_sentences = result["sentences"]
    assert (quotation["text"], quotation["quoted"]) == ("u_17: “The kiln is cracked, so shall we repair it?”", True)
    assert quotation["support_score"] < 0.1
    assert [sentence.get("quoted") for sentence in other_sentences] == [None, None]
    assert [(item["task"], item["support_score"] > 0.9) for item in result["action_items"]] == [
        ("Order firebricks", True)
    ]


def test_supported_outcome_replaces_doubtful_sentence_about_it(build_minutes_pipeline):
    def generate_text(source):
        if "can we conclude" not in source:
            return "[action 2] Ben | Order firebricks | on Monday [summary 2] Ben ordered firebricks."
        return "No" if "Ben ordered" in source else "Yes"

    summarizer = build_minutes_pipeline(generate_text)
    summarizer.model.config.support_calibration = {"both": [0, 0, 0, 0, 1]}
    assert summarizer(CHAT)[0]["summary_text"] == "Ben will order firebricks on Monday."


def test_line_without_verdict_is_scored_by_its_tokens(build_minutes_pipeline):
    summarizer = build_minutes_pipeline(lambda _: MINUTES)
    summarizer.model.config.support_calibration = {"generation": [4, 0, 100, 0]}
    (result,) = summarizer(CHAT)
    assert [item["support_score"] for item in result["action_items"]] == [0.953] * 2  # the sigmoid of 4 - 100 * 0.01
