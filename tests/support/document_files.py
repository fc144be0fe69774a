"""Build PDF and DOCX files in memory."""

import io
import zipfile

import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
INLINE_IMAGE = b"q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def build_pdf(pages, **encryption):
    """Each page is a content stream, or a list of `(baseline, text)` or `(baseline, text, font_size)`."""
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    font_object = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    writer = pypdf.PdfWriter()
    for content in pages:
        page = writer.add_blank_page(612, 792)
        fonts = DictionaryObject({NameObject("/F1"): font_object})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        stream = DecodedStreamObject()
        stream.set_data(content if isinstance(content, bytes) else b"\n".join(draw_line(*line) for line in content))
        page.replace_contents(stream.flate_encode())
    if encryption:
        writer.encrypt(algorithm="AES-128", **encryption)
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def draw_line(baseline, text, font_size=11):
    return f"BT /F1 {font_size} Tf 72 {baseline} Td <{text.encode('cp1252').hex()}> Tj ET".encode()


def stack_lines(text, top=700):
    """Position the lines of `text` 13 points apart. A blank line is a gap."""
    return [(top - 13 * index, line) for index, line in enumerate(text.splitlines()) if line]


def build_docx(body, footnotes=""):
    """`body` and `footnotes` are WordprocessingML."""
    content_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{content_type}"/></Types>',
        "_rels/.rels": build_relationship("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": build_relationship("footnotes", "footnotes.xml"),
        "word/document.xml": f"<w:document {WORD_NAMESPACES}><w:body>{body}</w:body></w:document>",
        "word/footnotes.xml": f"<w:footnotes {WORD_NAMESPACES}>{footnotes}</w:footnotes>",
    }
    return build_zip(parts)


def build_relationship(relationship_type, target):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{relationship_type}" '
        f'Target="{target}"/>'
        "</Relationships>"
    )


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_file:
        for name, content in members.items():
            zip_file.writestr(name, content)
    return buffer.getvalue()


def build_run(text):
    return "<w:r><w:t>{}</w:t></w:r>".format(text.replace("\n", "</w:t><w:br/><w:t>"))


def build_paragraphs(*texts):
    return "".join(f"<w:p>{build_run(text)}</w:p>" for text in texts)


def build_table(*rows):
    cells = ("".join(f"<w:tc>{build_paragraphs(text)}</w:tc>" for text in row) for row in rows)
    return "<w:tbl>{}</w:tbl>".format("".join(f"<w:tr>{row}</w:tr>" for row in cells))
