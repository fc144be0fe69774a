import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.summarization.strategies.base import Generation
from modeling_tgdga.summarization.word_limit import fit_word_limit, select_complete_sentences, truncate_sentence

SPEAKERS = ["Ana", "Ben", "Cleo", "Dan", "Eve Li"]
LONG_SUMMARY = "Ana, Ben, Cleo, Dan and Eve Li will meet at the station tomorrow."


@pytest.mark.parametrize(
    ("text", "max_words", "expected"),
    [
        ("Ana left. Dr. Li stayed late.", 6, "Ana left. Dr. Li stayed late."),
        ("Ana left. Dr. Li stayed late.", 5, "Ana left."),
        ("Ana left. Ben was about to", 20, "Ana left."),
        ("Ana left. Ben took the.", 20, "Ana left."),
        ('Ana said: "We lost. We are sorry."', 5, 'Ana said: "We lost."'),
        ("Ana left early.", 2, ""),
    ],
)
def test_select_complete_sentences_fits_limit(text, max_words, expected):
    assert select_complete_sentences(text, max_words) == expected


def test_truncate_sentence_cuts_at_clause_and_marks_cut():
    assert truncate_sentence("Ana left the party, and Ben stayed.", 5) == "Ana left the party…"


@given(
    st.lists(st.sampled_from(["Ana", "Eve Li", "left", ",", " and", ".", '"', "…", " ", " "]), max_size=30).map(
        "".join
    ),
    st.integers(1, 12),
    st.integers(0, 1),
)
def test_fit_word_limit_never_exceeds_limit(text, max_words, length_budget):
    attempt = Generation(text, is_truncated=text.endswith("…"), length_budget=length_budget)
    assert len(fit_word_limit([attempt], max_words, SPEAKERS, "Ana: see you").text.split()) <= max_words


@pytest.mark.parametrize(
    ("attempt", "max_words", "expected_text", "is_truncated"),
    [
        (Generation("Ana left. Ben stayed late."), 3, "Ana left.", False),
        (Generation("Ana left the party early."), 3, "Ana left the…", True),
        (Generation("Ana left. Ben stay…", is_truncated=True), 9, "Ana left.…", True),
        (Generation("Ana left. Ben stayed until…", is_truncated=True), 3, "Ana left.", False),
        (Generation("Ana left for the.", length_budget=6), 9, "Ana left for the…", True),
        (Generation("Ana left for", length_budget=6), 9, "Ana left for…", True),
    ],
)
def test_fit_word_limit_marks_cut_sentence(attempt, max_words, expected_text, is_truncated):
    summary = fit_word_limit([attempt], max_words)
    assert (summary.text, summary.is_truncated) == (expected_text, is_truncated)


@pytest.mark.parametrize(
    "retry_text",
    ["Ana, Ben, Cleo, Dan and.", "Ana, Ben, Cleo, Dan and", "Ana, Ben, Cleo and Dan.", "Ana, Ben and.", LONG_SUMMARY],
)
def test_fit_word_limit_abbreviates_instead_of_listing_names(retry_text):
    summary = fit_word_limit([Generation(LONG_SUMMARY), Generation(retry_text, length_budget=12)], 10, SPEAKERS)
    assert (summary.text, summary.is_truncated) == ("Ana and others will meet at the station tomorrow.", False)


def test_fit_word_limit_quotes_input_if_model_only_lists_names():
    summary = fit_word_limit([Generation("Ana, Ben, Cleo and Dan.")], 10, SPEAKERS, "Ana: The train is late.")
    assert summary.text == "Ana: The train is late."
