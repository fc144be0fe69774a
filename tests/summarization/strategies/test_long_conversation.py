import itertools
import random
import re

import pytest

from modeling_tgdga.schema.conversation import Turn
from support.scripted_pipeline import build_scripted_pipeline, build_sequence_pipeline

TOPICS = ["train ticket platform luggage", "pizza olives oven cheese", "printer toner paper repair"]
DECISION = "We decided to move the launch to March 14."


def build_meeting(turns_per_topic=30, speakers=("Ana", "Ben")):
    """Return turns on three topics. Each turn contains its own index."""
    rng = random.Random(0)
    word_pairs = [rng.sample(topic.split(), 2) for topic in TOPICS for _ in range(turns_per_topic)]
    return [
        Turn(speakers[index % len(speakers)], f"Item {index} is about the {first} and the {second}.", f"9:{index:03}")
        for index, (first, second) in enumerate(word_pairs)
    ]


@pytest.fixture
def summarizer(tgdga_directory):
    """Summarizes each request as its first turn."""
    return build_scripted_pipeline(tgdga_directory, lambda source: source.split("\n")[0])


def test_sections_partition_turns_and_model_reads_all(summarizer):
    (result,) = summarizer(build_meeting())
    sources = "\n".join(call.source for call in summarizer.calls)
    assert set(map(int, re.findall(r"Item (\d+) is", sources))) == set(range(90))
    spans = [range(section["first_turn"], section["last_turn"] + 1) for section in result["sections"]]
    assert list(itertools.chain(*spans)) == list(range(1, 91))
    for section, span in zip(result["sections"], spans, strict=True):
        assert (section["start"], section["end"]) == (f"9:{span[0] - 1:03}", f"9:{span[-1] - 1:03}")
        assert f"Item {span[0] - 1} is" in section["sentences"][0]["text"]
        assert not section["truncated"]
    assert not result["truncated"]


@pytest.mark.parametrize("decision_index", [0, 45, 90])
def test_overview_retains_decision_under_word_limit(summarizer, decision_index):
    turns = build_meeting()
    turns.insert(decision_index, Turn("Żaneta", DECISION))
    (result,) = summarizer(turns, max_words=25)
    assert len(result["summary_text"].split()) <= 25
    (sentence,) = (sentence for sentence in result["sentences"] if "March 14" in sentence["text"])
    assert sentence["text"].startswith("Żaneta")
    assert [citation["turn"] for citation in sentence["sources"]] == [decision_index + 1]


def test_word_limit_below_every_sentence_marks_overview(summarizer):
    results = summarizer(build_meeting(), max_words=2, num_return_sequences=2, return_tensors=True, return_text=True)
    assert [(len(result["summary_text"].split()), result["truncated"]) for result in results] == [(2, True)] * 2
    assert results[0]["summary_text"].endswith("…")
    assert summarizer.tokenizer.decode(results[0]["summary_token_ids"][1:-1]) == results[0]["summary_text"]


def test_token_limit_marks_sections_and_overview(summarizer):
    (result,) = summarizer(build_meeting(), max_length=5)
    for summary in (result, *result["sections"]):
        assert summary["truncated"]
        assert "…" in summary["summary_text"]


def test_overview_avoids_bare_name_list(tgdga_directory):
    summarizer = build_sequence_pipeline(tgdga_directory, "Ana, Ben and Cleo.")
    (result,) = summarizer(build_meeting(speakers=("Ana", "Ben", "Cleo", "Dan", "Eve")), max_words=10)
    assert "is about the" in result["summary_text"]
