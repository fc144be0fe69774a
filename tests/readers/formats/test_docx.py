import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster_files import read_documents
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.files import MemoryFile
from support.document_files import build_docx, build_paragraphs, build_run, build_table, build_zip

TEXT_BOX = f"<w:txbxContent>{build_paragraphs('In the box.')}</w:txbxContent>"
DELETED_MARK = "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"


def read_paragraphs(data):
    (document,) = read_documents([MemoryFile("a.docx", data)])
    return document.split("\n\n")


@pytest.mark.parametrize(
    ("body", "expected_paragraphs"),
    [
        (
            f"<w:p>{build_run('Due in ')}<w:del><w:r><w:delText>May</w:delText></w:r></w:del>"
            f"<w:moveFrom>{build_run('April')}</w:moveFrom><w:ins>{build_run('June.')}</w:ins></w:p>",
            ["Due in June."],
        ),
        (f"<w:p>{DELETED_MARK}{build_run('One ')}</w:p>{build_paragraphs('sentence.')}", ["One sentence."]),
        (
            f"<w:p>{build_run('Be')}<w:r><mc:AlternateContent><mc:Choice>{TEXT_BOX}</mc:Choice>"
            f"<mc:Fallback>{TEXT_BOX}</mc:Fallback></mc:AlternateContent></w:r>{build_run('side it.')}</w:p>",
            ["Beside it.", "In the box."],
        ),
        (
            f"<w:sdt><w:sdtContent><w:p><w:hyperlink>{build_run('Link')}</w:hyperlink><w:r><w:instrText>PAGE</w:instrText>"
            "</w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r></w:p></w:sdtContent></w:sdt>",
            ["Link"],
        ),
        (
            '<w:sdt><w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj></w:sdtPr>'
            f"<w:sdtContent>{build_paragraphs('Scope 2')}</w:sdtContent></w:sdt>{build_paragraphs('Scope')}",
            ["Scope"],
        ),
        (
            build_table(["Owner", "Task", "Due"], ["Ida", "Paint", "3 May"], ["", "Sweep", "4 May"]).replace(
                f"<w:tc>{build_paragraphs('')}", "<w:tc><w:tcPr><w:vMerge/></w:tcPr><w:p/>"
            ),
            ["Owner: Ida; Task: Paint; Due: 3 May.", "Owner: Ida; Task: Sweep; Due: 4 May."],
        ),
    ],
    ids=["tracked-changes", "deleted-mark", "text-box", "controls-and-fields", "contents", "merged-cell"],
)
def test_read_documents_extracts_docx_text(body, expected_paragraphs):
    assert read_paragraphs(build_docx(body)) == expected_paragraphs


def test_read_documents_appends_docx_footnotes():
    footnotes = f"<w:footnote>{build_paragraphs('Before tax.')}</w:footnote>"
    assert read_paragraphs(build_docx(build_paragraphs("It costs $5."), footnotes)) == ["It costs $5.", "Before tax."]


@pytest.mark.parametrize(
    "body",
    [
        build_paragraphs("\nIda Moss   0:03\nIs it dry?", "\nOle Berg   0:09\nNot yet."),
        build_paragraphs("Ida Moss  0:03", "Is it dry?", "", "Ole Berg  0:09", "Not yet."),
        build_paragraphs("Ida Moss: Is it dry?", "Ole Berg: Not yet."),
        build_table(["Speaker", "Text"], ["Ida Moss", "Is it dry?"], ["Ole Berg", "Not yet."]),
    ],
    ids=["teams", "otter", "meet", "table"],
)
def test_read_conversation_parses_docx_transcript(body):
    assert str(read_conversation(MemoryFile("call", build_docx(body)))) == "Ida Moss: Is it dry?\nOle Berg: Not yet."


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (build_docx("<w:p>"), "corrupt Word document"),
        (build_docx("")[:-30], "cannot be unzipped"),
        (build_zip({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "not a Word document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "password-protected"),
        (b"", "is empty"),
    ],
    ids=["malformed-xml", "truncated", "spreadsheet", "encrypted", "empty"],
)
def test_read_documents_rejects_unreadable_docx(data, message):
    with pytest.raises(InputError, match=rf"a\.docx .*{message}|a\.docx {message}"):
        read_paragraphs(data)


def test_oversized_docx_is_not_decompressed(measure_rejection_memory):
    assert measure_rejection_memory(read_paragraphs, build_docx(" " * 61_000_000), "larger than the limit") < 10
