import pytest
from transformers import pipeline

from support import tiny_models
from support.scripted_pipeline import build_scripted_pipeline

LONG_TEXT = "\n".join(tiny_models.DIALOGUES * 2)


@pytest.mark.parametrize("backbone", ["bart", "t5"])
@pytest.mark.slow
def test_long_text_is_split_unless_truncation_is_set(backbones, backbone, caplog):
    summarizer = build_scripted_pipeline(backbones[backbone], str)
    text = "\n".join(f"Ana: item {number} is ready." for number in range(300))
    words = summarizer(text)[0]["summary_text"].split()
    assert [word for word in words if word.isdigit()] == list(map(str, range(300)))
    assert "sections" in caplog.text
    assert "item 299" not in summarizer(text, truncation=True)[0]["summary_text"]


def test_cluster_is_read_as_one_text(backbones):
    summarizer = build_scripted_pipeline(backbones["bart"], str)
    documents = tiny_models.CLUSTERS[1]["documents"]
    assert summarizer({"documents": documents}) == [{"summary_text": "\n".join(sorted(documents)), "truncated": False}]


def test_max_words_resummarizes_section_summaries(backbones):
    summarizer = build_scripted_pipeline(
        backbones["bart"], lambda source: "Ana bought tickets." if ":" in source else "Ana will have pizza."
    )
    assert summarizer(LONG_TEXT, max_words=5)[0]["summary_text"] == "Ana will have pizza."


def test_every_truncated_section_is_marked(backbones):
    summarizer = pipeline("summarization", model=backbones["bart"], max_length=4, min_length=4)
    (result,) = summarizer(LONG_TEXT)
    assert result["truncated"]
    assert result["summary_text"].count("…") == len(summarizer.preprocess(LONG_TEXT).requests) > 1
