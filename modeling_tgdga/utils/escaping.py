"""Escape text, so that a terminal, an XML parser, a Markdown renderer or a spreadsheet treats it as text."""

import re

# The C0 and C1 controls, and the other code points that XML forbids.
_CONTROL_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A spreadsheet evaluates a cell that starts with one of these characters. A signed number is not a formula.
_FORMULA_PATTERN = re.compile(r"(?![+-]\d+(?:\.\d+)?$)\s*[=+\-@＝＋－＠]")
# Each match ends before a character that needs a backslash.
_MARKDOWN_SYNTAX_PATTERN = re.compile(
    r"""
    ^\d+(?=[.)](?:\ |$))        # the marker of an ordered list
    | ^(?=[-+=>:])              # another block marker
    | (?=[\\`*_\[\]|~$\#])      # inline syntax, a table cell or a heading
    | (?=://) | (?<=www)(?=\.)  # an autolink, within which a backslash would be literal
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HTML_SYNTAX_PATTERN = re.compile(r"<|&(?=#?\w+;)")
_HTML_ENTITIES = {"<": "&lt;", "&": "&amp;"}  # not every Markdown dialect has a backslash escape for these


def replace_control_characters(text: str) -> str:
    """Return `text` on one line, with U+FFFD for each control character and each code point that XML forbids."""
    return _CONTROL_PATTERN.sub("\ufffd", " ".join(text.split()))


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that renders as `text` in a paragraph, a heading, a list item or a table cell."""
    text = _HTML_SYNTAX_PATTERN.sub(lambda match: _HTML_ENTITIES[match[0]], replace_control_characters(text))
    return _MARKDOWN_SYNTAX_PATTERN.sub(lambda match: match[0] + "\\", text)


def escape_cell(text: str) -> str:
    """Return `text` on one line, with a leading apostrophe if a spreadsheet would evaluate it."""
    text = " ".join(text.splitlines())
    return f"'{text}" if _FORMULA_PATTERN.match(text) else text
