import io

import docx

from modeling_tgdga.reporting.docx import render_docx
from modeling_tgdga.reporting.layout import build_layout
from support.scripted_minutes import build_minutes_result


def render_and_load(result):
    return docx.Document(io.BytesIO(render_docx(build_layout(result))))


def test_render_docx_uses_styles_and_table():
    document = render_and_load(build_minutes_result())
    assert [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs] == [
        ("Title", "Printer"),
        ("Normal", "It jams."),
        ("Heading 1", "Jams"),
        ("Caption", "Turns 1-4 (9:00 to 9:05)"),
        ("Normal", "It jams daily."),
        ("Heading 1", "Decisions"),
        ("List Bullet", "Buy one."),
        ("Heading 1", "Action items"),
    ]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [
        ["Owner", "Task", "Due"],
        ["Ana", "Order it", "by Friday"],
        ["Unassigned", "Get toner", ""],
    ]


def test_render_docx_keeps_markup_and_replaces_control_characters():
    document = render_and_load(build_minutes_result("<w:br/> & Zoë\0\x1b\uffff\ud800"))
    expected_text = "<w:br/> & Zoë" + 4 * "\ufffd"
    assert (document.paragraphs[0].text, document.tables[0].cell(1, 0).text) == (expected_text, expected_text)
