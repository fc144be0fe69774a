import pytest

from modeling_tgdga.readers.formats.document_tables import format_rows_as_sentences
from modeling_tgdga.readers.formats.html_text import extract_html_paragraphs


@pytest.mark.parametrize(
    ("rows", "expected_paragraphs"),
    [
        ("<tr><td>Venue:<td>Hall<tr><td>Fee<td>$5", ["Venue: Hall.", "Fee: $5."]),
        ("<tr><td><td>2024<td>Q1<tr><td>Sales<td>5<td>7", ["Sales; 2024: 5; Q1: 7."]),
        ("<tr><td>Ida<td>3 May<td>Paint<tr><td>Ole<td>4 May<td>Sweep", ["Ida; 3 May; Paint.", "Ole; 4 May; Sweep."]),
        (
            "<tr><th>A<th>B<th>C<tr><td rowspan=2>x<td colspan=2>y<tr><td>z<td>w",
            ["A: x; B: y.", "A: x; B: z; C: w."],
        ),
        ("<tr><td><p>One.<p>Two.<tr><td><table><tr><td>a<td>b</table>", ["One.", "Two.", "a: b."]),
    ],
    ids=["key-value", "unmarked-header", "no-header", "spans", "layout"],
)
def test_extract_html_paragraphs_converts_tables(rows, expected_paragraphs):
    assert extract_html_paragraphs(f"<table>{rows}</table>", format_rows_as_sentences) == expected_paragraphs


def test_extract_html_paragraphs_marks_email_quotations():
    text = "<div style='display: none'>x</div>a<blockquote>b<br>c<blockquote>d</blockquote></blockquote>"
    paragraphs = extract_html_paragraphs(text, format_rows_as_sentences, is_email=True)
    assert [line for line in "\n".join(paragraphs).split("\n") if line.strip("> ")] == ["a", "> b", "> c", ">> d"]
