import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.formats.web_pages import MAX_ATTRIBUTE_COUNT, MAX_ELEMENT_COUNT, extract_article


def test_extract_article_logs_fallback_to_visible_text(monkeypatch, caplog):
    monkeypatch.setattr("trafilatura.extract", lambda *arguments, **options: None)
    assert extract_article("<html><body><p>It rained.</p></body></html>") == ["It rained."]
    assert "No article was identified" in caplog.text


def test_extract_article_accepts_empty_file():
    assert extract_article("") == []


def test_extract_article_writes_table_rows_as_sentences():
    paragraph = "The parish council compared the three bids for the new roof at its meeting on Monday evening."
    table = "<table><tr><th>Firm</th><th>Bid</th></tr><tr><td>Slate &amp; Co</td><td>$9,400</td></tr></table>"
    page = f"<html><body><nav>Home</nav><article><p>{paragraph}</p>{table}</article></body></html>"
    assert extract_article(page) == [paragraph, "Firm: Slate & Co; Bid: $9,400."]


@pytest.mark.parametrize(
    "markup",
    ["<i></i>" * MAX_ELEMENT_COUNT, f"<i {' '.join(f'a{index}' for index in range(MAX_ATTRIBUTE_COUNT + 1))}></i>"],
    ids=["elements", "attributes"],
)
def test_extract_article_skips_extraction_for_complex_page(caplog, markup):
    page = f"<html><title>T</title><nav>Home</nav><p>The <b>café</b>\nshut.<p>It rained.<script>x</script>{markup}"
    assert extract_article(page) == ["The café shut.", "It rained."]
    assert "too complex" in caplog.text


def test_extract_article_rejects_deep_nesting():
    with pytest.raises(InputError, match="nested too deeply"):
        extract_article("<div>" * 3000)
