import html
import json

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.cluster_files import read_documents
from modeling_tgdga.readers.files import MemoryFile
from support.document_files import build_zip

STORY = [
    "The council voted on Monday to close the old bridge, after engineers found deep cracks in two of its five piers.",
    "A free ferry will carry walkers & cyclists across the river until the repairs are finished in the late autumn.",
    "Shopkeepers on both banks said that they fear a quiet summer, and have asked the council to cut their rates.",
]
PARAGRAPHS = [html.escape(paragraph) for paragraph in STORY]
ARTICLES = {
    "story.md": "---\ntitle: Bridge\n---\n{}\n\n![a pier](p.png)\n\n```\ncode\n```\n{}\n\n> {}".format(*STORY).replace(
        "old bridge", "[old **bridge**](https://example.org)"
    ),
    "story.html": "<!DOCTYPE html><html><body><nav><a href='/'>Home</a></nav><script>var x = 1;</script><article>"
    + "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    + "</article><footer>All rights reserved.</footer></body></html>",
    "APW0001.0001": "<DOC>\n<DOCNO> APW0001 </DOCNO>\n<TEXT>\n"
    + "".join("<P>\n{}\n</P>\n".format(paragraph.replace(" the ", "\nthe ")) for paragraph in PARAGRAPHS)
    + "</TEXT>\n</DOC>\n",
}


@pytest.mark.parametrize("name", ARTICLES)
def test_read_documents_extracts_prose(tmp_path, name):
    (tmp_path / name).write_text(ARTICLES[name], "utf-16", newline="\r\n")
    assert parse_cluster(read_documents([tmp_path])).documents == (tuple(STORY),)


def test_read_documents_skips_hidden_files_and_page_assets(tmp_path):
    (tmp_path / "story.html").write_text(ARTICLES["story.html"])
    (tmp_path / "story_files").mkdir()
    for name in ("story_files/logo.png", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"\x89PNG\0")
    assert len(read_documents([tmp_path])) == 1


def test_read_documents_skips_generated_output_unless_named(tmp_path, caplog):
    (tmp_path / "article.txt").write_text("It rained.")
    (tmp_path / "report.html").write_text('<!doctype html><html data-generator="tgdga"><p>Rain.</p></html>')
    assert read_documents([tmp_path]) == ["It rained."]
    assert "report.html is an output of tgdga" in caplog.text
    assert read_documents([tmp_path / "report.html"]) == ["Rain."]


def test_read_documents_expands_json_list(tmp_path):
    (tmp_path / "documents.json").write_text(json.dumps(STORY))
    assert read_documents([tmp_path]) == STORY


@pytest.mark.parametrize("text", ['[{"text": "a"}]', '["a"', "[" * 100_000], ids=["objects", "truncated", "nested"])
def test_read_documents_rejects_other_json(tmp_path, text):
    (tmp_path / "documents.json").write_text(text)
    with pytest.raises(InputError, match=r"documents\.json: .* not a JSON list of texts"):
        read_documents([tmp_path])


def test_read_documents_limits_total_length(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name * 6_000_001)
    with pytest.raises(InputError, match="limit of 12,000,000"):
        read_documents([tmp_path])


def test_read_documents_expands_zip_file():
    members = {"a/story.md": "It *rained*.", "b.txt": "It snowed.", "__MACOSX/a/x": b"\0", "~$lock.docx": b"\0"}
    assert read_documents([MemoryFile("all.zip", build_zip(members))]) == ["It rained.", "It snowed."]


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        ("<doc><h>Rain</h><p>It <b>rained</b> &amp; hailed.</p></doc>", "Rain\n\nIt rained & hailed."),
        ('<?xml version="1.0" encoding="iso-8859-2"?><a>Łódź</a>', "Łódź"),
        ("<DOC 7> It rained.", "<DOC 7> It rained."),
        ("<!-- a --> It rained. <!-- b --><html>", "<!-- a --> It rained. <!-- b --><html>"),
    ],
    ids=["xml", "declared-charset", "sgml-like", "html-like"],
)
def test_read_documents_keeps_text_of_other_markup(content, expected_text):
    assert read_documents([MemoryFile("a", content.encode("iso-8859-2"))]) == [expected_text]
