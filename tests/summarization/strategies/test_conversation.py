import pytest

from support import tiny_models
from support.scripted_pipeline import build_scripted_pipeline, build_sequence_pipeline

CHAT = tiny_models.DIALOGUES[0]


@pytest.fixture(scope="module")
def echo_summarizer(tgdga_directory):
    return build_scripted_pipeline(tgdga_directory, str)


def test_nonstandard_labels_are_aliased_and_restored(echo_summarizer):
    chat = "李明: Did Żaneta buy the tickets?\nŻaneta: Yes, two train tickets."
    assert echo_summarizer(chat)[0]["summary_text"].split() == chat.split()
    assert echo_summarizer.calls[-1].source.split()[:3] == ["Person1:", "Did", "Person2"]


@pytest.mark.parametrize("labels", [("user", "ASSISTANT"), ("Will", "May"), ("will", "Will"), ("+44 7700", "🤓")])
def test_label_restoration_preserves_other_words(echo_summarizer, labels):
    chat = "{}: I will go in May, as a user may.\n{}: May I come? I will pay.".format(*labels)
    assert echo_summarizer(chat)[0]["summary_text"].split() == chat.split()


def test_truncation_reads_only_start_of_long_conversation(echo_summarizer):
    chat = "\n".join(f"Ana: item {number} is ready." for number in range(300))
    (result,) = echo_summarizer(chat, truncation=True)
    assert "sections" not in result
    assert "item 0" in result["summary_text"]
    assert "item 299" not in result["summary_text"]


def test_length_budget_applies_only_after_overrun(tgdga_directory):
    long_summary = "Ana bought two tickets for the train at six."
    summarizer = build_sequence_pipeline(tgdga_directory, long_summary, long_summary, "Ana bought tickets.")
    assert summarizer(CHAT, max_words=50)[0]["summary_text"] == long_summary
    assert summarizer(CHAT, max_words=5)[0]["summary_text"] == "Ana bought tickets."
    assert [call.length_budget > 0 for call in summarizer.calls] == [False, False, True]


def test_max_words_avoids_bare_name_list(tgdga_directory):
    chat = "Ana Li: Pizza at six?\nBen Ortiz: Yes.\nCleo Park: Yes.\nDan Roy: Yes."
    summary = "Ana Li, Ben Ortiz, Cleo Park and Dan Roy will have pizza with olives at six tonight."
    summarizer = build_sequence_pipeline(tgdga_directory, summary, "Ana Li, Ben Ortiz, Cleo Park and")
    (result,) = summarizer(chat, max_words=10)
    assert (result["summary_text"], result["truncated"]) == ("Ana Li and others will have pizza with olives at…", True)


def test_window_size_sets_limit_of_single_request(echo_summarizer, monkeypatch):
    assert "sections" not in echo_summarizer(CHAT)[0]
    monkeypatch.setattr(echo_summarizer.model.config, "window_size", 24)
    assert "sections" in echo_summarizer(CHAT)[0]
