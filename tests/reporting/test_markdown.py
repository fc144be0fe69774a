import lxml.html
from cmarkgfm import github_flavored_markdown_to_html
from hypothesis import example, given
from hypothesis import strategies as st

from modeling_tgdga.reporting.layout import build_layout
from modeling_tgdga.reporting.markdown import render_markdown
from support.scripted_minutes import build_minutes_result

FRAGMENTS = [*"\\`*_[]()<>|~$#!&;:=+-. \na", "1.", "2) ", "&amp;", "<b>", "https://a.org/", "www.a.org", "---"]


def parse_rendered_minutes(text):
    html = github_flavored_markdown_to_html(render_markdown(build_layout(build_minutes_result(text))))
    return [(element.tag, (element.text or "").strip()) for element in lxml.html.fromstring(html).iter()]


def test_render_markdown_shows_minutes():
    assert render_markdown(build_layout(build_minutes_result())) == (
        "# Printer\n\nIt jams.\n\n## Jams\n\n*Turns 1-4 (9:00 to 9:05)*\n\nIt jams daily.\n\n"
        "## Decisions\n\n- Buy one.\n\n## Action items\n\n"
        "| Owner | Task | Due |\n| --- | --- | --- |\n| Ana | Order it | by Friday |\n| Unassigned | Get toner |  |\n"
    )


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join).filter(str.strip))
@example("![x](https://a.org/a_b.png) <img src=x> a \\| b #")
def test_render_markdown_keeps_text_literal(text):
    expected_text = " ".join(text.split())
    expected = [(tag, expected_text if value == "X" else value) for tag, value in parse_rendered_minutes("X")]
    assert parse_rendered_minutes(text) == expected
