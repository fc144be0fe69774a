"""Extract the prose of Markdown files."""

import re

import cmarkgfm

from .document_tables import format_rows_as_sentences
from .html_text import extract_html_paragraphs

_MARKDOWN_SUFFIXES = (".md", ".markdown")
# The atomic group keeps a failing match from splitting the lines in another way.
_FRONT_MATTER_PATTERN = re.compile(r"---[^\S\n]*+\n(?>(?:\w[\w-]*+:|[ \t#-]).*\n|\n)+?---[^\S\n]*+\n")
# These match the output of cmark-gfm, whose tag filter escapes the tags that would hide the text after them.
_CODE_BLOCK_PATTERN = re.compile(r'<pre(?: lang="(?P<language>[^"<>]*+)")?><code>(?P<code>[^<]*+)</code></pre>')
_SCRIPT_PATTERN = re.compile(r"(?ims)^ *+&lt;(script|style)\b(?:(?!&lt;\1).)*?&lt;/\1>")
_FOOTNOTE_LINK_PATTERN = re.compile(r'<a href="#fn[^<>]*+>[^<]*+(?:<sup[^<>]*+>\d++</sup>)?</a>')
_CODE_SYMBOL_PATTERN = re.compile(r"[{}=_\\|\[\]#]|&[lg]t;|\w\(|(?<!\S)--?[a-z]|\$ |\./")
_BLANK_LINE_PATTERN = re.compile(r"\n[ \t]*+\n")
_MAX_PADDED_CELL_COUNT = 50_000
_PROSE_LANGUAGES = (None, "text", "txt", "plain", "plaintext")
_MIN_PROSE_WORD_COUNT = 4
_WORDS_PER_CODE_SYMBOL = 10
_OPTIONS = (
    cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    | cmarkgfm.Options.CMARK_OPT_UNSAFE
    | cmarkgfm.Options.CMARK_OPT_GITHUB_PRE_LANG
)  # the HTML is never displayed


def parse_markdown(text: str, suffix: str) -> list[str] | None:
    """Return the prose of a Markdown file, or `None` for another `suffix`.

    Front matter, code, images and link targets are removed. Prose that is indented or fenced is kept.

    Raises:
        InputError: If lists or quotations are nested too deeply.
    """
    if suffix not in _MARKDOWN_SUFFIXES:
        return None
    front_matter = _FRONT_MATTER_PATTERN.match(text)
    body = text[front_matter.end() :] if front_matter else text
    # cmark-gfm pads short rows to the width of the header, which takes quadratic space for a very wide one.
    blocks = (block.split("\n") for block in _BLANK_LINE_PATTERN.split(body))
    max_cell_count = sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks)
    extensions = ["strikethrough", "tagfilter"] + ["table"] * (max_cell_count <= max(len(body), _MAX_PADDED_CELL_COUNT))
    # Otherwise it runs in linear time; markdown-it-py is quadratic in block quotes.
    rendered_html = cmarkgfm.markdown_to_html_with_extensions(body, _OPTIONS, extensions)
    rendered_html = _SCRIPT_PATTERN.sub("", _CODE_BLOCK_PATTERN.sub(_remove_code, rendered_html))
    rendered_html = _FOOTNOTE_LINK_PATTERN.sub("", rendered_html)
    return ["\n\n".join(extract_html_paragraphs(rendered_html, format_rows_as_sentences))]


def _remove_code(block: re.Match[str]) -> str:
    word_count = len(block["code"].split())
    symbol_count = len(_CODE_SYMBOL_PATTERN.findall(block["code"]))
    is_prose = word_count >= max(_MIN_PROSE_WORD_COUNT, _WORDS_PER_CODE_SYMBOL * symbol_count)
    return block[0] if is_prose and block["language"] in _PROSE_LANGUAGES else "<hr>"
