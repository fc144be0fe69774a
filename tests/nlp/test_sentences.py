import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.nlp.sentences import has_sentence_ending, split_passages, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Li met Gov. J. Ruiz in the U.S. Senate.", "It rained."],
        ['"Why now?" she asked.', '"We had to."', "Nobody argued."],
        ["It opens at 9 a.m. on Monday.", "It shuts at 5 p.m.", "Tickets are $4.50 each."],
        ["fits well.", "would buy again... maybe"],
        ["She is No. 1 at Acme Inc. in Leeds.", "He said no.", "That was that."],
    ],
)
def test_split_sentences_finds_boundaries(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(("text", "expected"), [('He said "no."', True), ("Wait…", True), ("He said no,", False)])
def test_has_sentence_ending_ignores_closing_quotes(text, expected):
    assert has_sentence_ending(text) is expected


def test_split_passages_keeps_quotation_together():
    passages = ['"We lost. We are sorry," he said.', "He left."]
    assert list(split_passages(" ".join(passages))) == passages


@given(st.lists(st.sampled_from(["a", "Dr.", "it.", '"No.', 'yes!"', "B", "x" * 700]), max_size=300).map(" ".join))
def test_split_passages_preserves_text_within_length_limit(text):
    passages = list(split_passages(text))
    assert "".join(passages).replace(" ", "") == text.replace(" ", "")
    assert all(0 < len(passage) <= 450 and passage in text for passage in passages)
