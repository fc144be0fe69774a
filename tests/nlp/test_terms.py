import pytest

from modeling_tgdga.nlp.terms import compute_idf, extract_content_words, extract_terms, stem_word


@pytest.mark.parametrize("words", [("Ship", "shipping", "shipped", "ships"), ("city", "cities")])
def test_stem_word_merges_inflections(words):
    assert len(set(map(stem_word, words))) == 1


def test_stem_word_separates_words_with_common_prefix():
    assert stem_word("transport") != stem_word("transparent")


def test_extract_terms_drops_stop_words_and_normalizes_numbers():
    text = "Ana’s team won't ship 25,000 boxes at 10:30."
    assert extract_terms(text) == ["ana", "team", "ship", "25000", "box", "10:30"]
    assert extract_content_words(text) == ["Ana’s", "team", "ship", "25,000", "boxes", "10:30"]


def test_compute_idf_counts_passages_not_occurrences():
    idf = compute_idf([["bus", "bus", "late"], ["late"], ["late"]])
    assert idf == pytest.approx({"bus": 1, "late": 0.5})
