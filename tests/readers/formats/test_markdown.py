import pytest

from modeling_tgdga.readers.formats.markdown import parse_markdown


@pytest.mark.parametrize(
    ("text", "expected_paragraphs"),
    [
        ("# Plan\n\n- `a < b` & *c*\n  - d\n\ni <b>j</b>\nk", ["Plan", "a < b & c", "d", "i j k"]),
        ("| Task | Owner |\n|---|---|\n| Paint | Ida |\n| Sweep | |", ["Task: Paint; Owner: Ida.", "Sweep."]),
        ("It is $5.[^1]\n\n[^1]: Before tax.", ["It is $5.", "Before tax."]),
        ("Notes\n\n    The hall is free on Friday.\n\nEnd", ["Notes", "The hall is free on Friday.", "End"]),
        ("```\nThe hall is free on Friday.\n```", ["The hall is free on Friday."]),
        ("a\n\n    for row in rows: total += f(row)\n\n```sh\nmake all of the docs\n```\nb", ["a", "b"]),
        ("<details><summary>Fee</summary>\nIt is $5.\n</details>\n\n<!-- draft -->", ["Fee", "It is $5."]),
        ("<style>\np {color: red}\n</style>\n\nSet the <title> tag.\n\nDone.", ["Set the <title> tag.", "Done."]),
    ],
    ids=["blocks", "table", "footnote", "indented-prose", "fenced-prose", "code", "raw-html", "raw-text-elements"],
)
def test_parse_markdown_extracts_prose(text, expected_paragraphs):
    assert parse_markdown(text, ".md") == ["\n\n".join(expected_paragraphs)]
