import pytest
from transformers import pipeline

from modeling_tgdga.errors import InputError
from support import tiny_models
from support.scripted_pipeline import build_sequence_pipeline

CLUSTER = tiny_models.CLUSTERS[2]
DOCUMENTS = CLUSTER["documents"]


@pytest.fixture(scope="module")
def summarizer(memsum_directory):
    return pipeline("summarization", model=memsum_directory)


def test_cluster_is_one_input_and_list_is_batch(summarizer):
    (expected,) = summarizer({"documents": DOCUMENTS})
    results = summarizer([{"documents": DOCUMENTS[::-1]}, "|||||".join(DOCUMENTS), DOCUMENTS])
    assert [result["summary_text"] for result in results] == [expected["summary_text"]] * 3
    assert len(summarizer(DOCUMENTS)) == 3
    assert summarizer(CLUSTER)[0]["summary_text"] != expected["summary_text"]


def test_short_cluster_is_verbatim_without_boilerplate(summarizer, caplog):
    assert summarizer({"documents": ["It rained.", "Please enable cookies."]})[0]["summary_text"] == "It rained."
    assert "Document 2 is a web notice" in caplog.text


def test_oversized_cluster_is_rejected(summarizer, monkeypatch):
    monkeypatch.setattr(type(summarizer.tokenizer), "max_input_tokens", 20)
    with pytest.raises(InputError, match="the limit is 20"):
        summarizer(CLUSTER)


def test_max_words_selects_longest_fitting_attempt(memsum_directory):
    first_attempt = "Finn will call the shop. The printer is jammed again today."
    summarizer = build_sequence_pipeline(memsum_directory, first_attempt, "Finn will.")
    assert summarizer(CLUSTER, max_words=9)[0]["summary_text"] == "Finn will call the shop."
    assert summarizer.calls[0].length_budget > summarizer.calls[1].length_budget > 0
