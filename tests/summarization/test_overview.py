import pytest

from modeling_tgdga.schema.conversation import Turn
from modeling_tgdga.summarization.overview import compute_overview_word_limit, select_overview_sentences

TURNS = [
    Turn("Ana", "The train ticket is in my luggage."),
    Turn("Ben", "Which train is the ticket for?"),
    Turn("Ana", "The train with the pizza and the olives."),
]


@pytest.mark.parametrize(("word_count", "expected"), [(50, 100), (2000, 200), (9000, 300)])
def test_compute_overview_word_limit_clamps_fraction(word_count, expected):
    assert compute_overview_word_limit([Turn("Ana", "word " * word_count)]) == expected


def test_select_overview_sentences_skips_pronoun_without_predecessor():
    sentences = ["Ana has a train.", "Eve is here.", "She has a ticket, luggage, a pizza and olives."]
    assert select_overview_sentences(sentences, [], TURNS, 50) == {0}


def test_select_overview_sentences_skips_repetition():
    sentences = ["Ana has a train ticket.", "Ben has train tickets.", "The pizza has olives.", "Nothing."]
    assert select_overview_sentences(sentences, [], TURNS, 50) in ({0, 2}, {1, 2})


def test_select_overview_sentences_prefers_decisions():
    sentences = ["Ben has the olives.", "Ana has train tickets."]
    assert select_overview_sentences(sentences, [], TURNS, 5) == {1}
    assert select_overview_sentences(sentences, [0], TURNS, 5) == {0}


def test_select_overview_sentences_skips_name_list():
    assert select_overview_sentences(["Ana and Ben."], [], TURNS, 10) == set()
