"""Each input is a few hundred kilobytes: linear code needs a fraction of the budget, and quadratic code far more."""

import json
import time
from contextlib import suppress

import pytest

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.cluster_files import read_documents
from modeling_tgdga.readers.conversation_files import read_conversation

MAX_CPU_SECONDS = 4
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
SRT = "1\n00:00:01,000 --> 00:00:02,000\n"
WHATSAPP = "3/4/25, 9:05 - Ana: "
SLACK = '[{"type": "message", "ts": "1", "text": "'

# Each case is a prefix, a repeated unit and a suffix.
CONVERSATIONS = {
    "combining-marks": ("a", "\u0301\u0316", ""),
    "color-codes": ("\x1b[", "1;", ""),
    "bold-label": ("**", "a ", ""),
    "quote-markers": ("", ">", ""),
    "json-start": ("[", " ", "x"),
    "json-values": ('{"a": 1}', "{}", ""),
    "json-escapes": ('{"text": "', '\\"', ""),
    "voice-tags": (VTT, "<v.", ""),
    "voice-names": (VTT, "<v ", ""),
    "markup": (VTT, "<c.", ""),
    "sounds": (VTT, "[(", ""),
    "entities": (VTT, "&#1", ""),
    "timing-digits": (VTT, "1", ""),
    "timing-spaces": (VTT + "00:03", " ", "x"),
    "srt-spaces": (SRT + "a", " ", "x"),
    "srt-blank-lines": (SRT + "a", " \n", "x"),
    "srt-index": ("1", "1", " x"),
    "attachment-name": (WHATSAPP + "IMG-20250304-WA", "1", ""),
    "placeholder-words": (WHATSAPP + "<A", "é", ""),
    "encryption-notice": (WHATSAPP + "Messages to this chat ", "now secured with ", ""),
    "reply-quote": (WHATSAPP + 'Replying to "', '"', "x"),
    "inline-tags": (WHATSAPP, "<ab: c.", ""),
    "membership-event": (WHATSAPP + "Hi\n3/4/25, 9:06 - ", "a ", ""),
    "zoom-recipient": ("09:00:01 From ", "a to ", ""),
    "zoom-marker": ("09:00:01 From a to b", ":(direct ", ":"),
    "dates": ("", "1/1/1 ", ""),
    "slack-references": (SLACK, "<@a|", '"}]'),
    "table-quotes": ('speaker,text\nAna,"', '""', ""),
    "table-rule": ("speaker|text\nAna|", "-", "x"),
}
DOCUMENTS = {
    "html-comments.md": ("", "<!-- a --> ", "x"),
    "unclosed-comments.txt": ("", "<!--", ""),
    "front-matter-blank-lines.md": ("---", "\n", "x"),
    "front-matter-rules.md": ("---\n", "--- -\n", ""),
    "block-quotes.md": ("", "> # a\nb\n", ""),
    "spanning-cells.html": ("<table>", "<td colspan=9 rowspan=9>a<tr>", ""),
    "wide-table.md": ("|a" * 2000 + "\n" + "|-" * 2000, "\nword word", ""),
    "brackets.md": ("", "![[](", ""),
    "unmatched-end-tags.html": ("", "<b></i>", ""),
    "sgml-declarations.txt": ("", "<!a> ", "x"),
    "sgml-document-tags.txt": ("<DOC>", "<DOC ", ""),
    "sgml-paragraph-tags.txt": ("<DOC><TEXT>a", "<P ", ""),
    "sgml-spaces.txt": ("<DOC><TEXT>a\n", " ", "x"),
    "list-markers.txt": ("a\n", "-", ""),
    "long-word.txt": ("", "a", ""),
    "invisible-marks.txt": ("a", "\u200b ", "b"),
    "boilerplate-punctuation.txt": ("", "-" * 440 + " a|||||", ""),
    "capitalized-words.txt": ("", "Aaaa ", ""),
}
DATASETS = {
    "list-cell.csv": ("documents\n[", " ", "x"),
    "literal-quotes.csv": ("documents\n['", "\\'", "]"),
    "array-escapes.json": ('[{"dialogue": "', '\\"', ""),
    "array-depth.json": ("", "[", ""),
}


def write_case(path, case):
    prefix, unit, suffix = case
    path.write_text(prefix + unit * (200_000 // len(unit)) + suffix, "utf-8")
    return path


def measure_cpu_seconds(function):
    start_time = time.thread_time()
    with suppress(InputError):
        function()
    return time.thread_time() - start_time


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_read_conversation_is_linear(tmp_path, name):
    path = write_case(tmp_path / name, CONVERSATIONS[name])
    assert measure_cpu_seconds(lambda: read_conversation(path)) < MAX_CPU_SECONDS


@pytest.mark.parametrize("name", DOCUMENTS)
def test_read_documents_is_linear(tmp_path, name):
    path = write_case(tmp_path / name, DOCUMENTS[name])
    triples = [("Ana Li", "knows", "Ben")]
    cpu_seconds = measure_cpu_seconds(lambda: parse_cluster({"documents": read_documents([path]), "triples": triples}))
    assert cpu_seconds < MAX_CPU_SECONDS


@pytest.mark.parametrize("name", DATASETS)
def test_dataset_iteration_is_linear(tmp_path, name):
    path = write_case(tmp_path / name, DATASETS[name])
    assert measure_cpu_seconds(lambda: list(DataSet(path))) < MAX_CPU_SECONDS


def test_wide_csv_header_is_linear(tmp_path):
    header = ",".join(["dialogue", *map(str, range(40_000))])
    (tmp_path / "rows.csv").write_text(header + "\na" * 5000)
    assert measure_cpu_seconds(lambda: sum(1 for _ in DataSet(tmp_path / "rows.csv"))) < MAX_CPU_SECONDS


def test_long_slack_name_is_truncated(tmp_path):
    message = {"type": "message", "ts": "1", "user": "U", "user_profile": {"name": "a" * 10**5}, "text": "<@U>" * 1000}
    (tmp_path / "day.json").write_text(json.dumps([message]))
    assert len(str(read_conversation(tmp_path / "day.json"))) < 200_000
