import re

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster_files import read_documents
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.files import MemoryFile
from support.document_files import INLINE_IMAGE, build_pdf, draw_line, stack_lines

SENTENCE = "The harbour wall needs repairs before the winter."
PAGE = stack_lines(SENTENCE)


def read_paragraphs(data):
    (document,) = read_documents([MemoryFile("a.pdf", data)])
    return document.split("\n\n")


def test_read_documents_joins_pdf_lines_across_pages():
    first_page = "The survey of the harbour wall, which was ordered by\nMayor Holt, found that the northern "
    first_page += "section has long-\n"
    first_page += (
        "term damage. Divers could not inspect all the founda-\ntions, and so the engineers recommend closing the"
    )
    second_page = "quay until spring.\n\n• Fence the quay\n• Move the boats"
    pages = [
        [(750, "Harbour Trust", 9), *lines, (40, f"Confidential | Page {number} of 2", 9)]
        for number, lines in enumerate(
            [[(720, "Wall survey", 16), *stack_lines(first_page)], stack_lines(second_page)], 1
        )
    ]
    assert read_paragraphs(build_pdf(pages)) == [
        "Wall survey",
        "The survey of the harbour wall, which was ordered by Mayor Holt, found that the northern section has "
        "long-term damage. Divers could not inspect all the foundations, "
        "and so the engineers recommend closing the quay until spring.",
        "• Fence the quay",
        "• Move the boats",
    ]


@pytest.mark.parametrize("footer", ["1", "- 1 - Transcribed by a service", "Harbour Trust, Page 1 of 1"])
def test_read_documents_removes_number_of_single_pdf_page(footer):
    assert read_paragraphs(build_pdf([[*PAGE, (40, footer)]])) == [SENTENCE]


def test_read_conversation_keeps_labels_at_top_of_pdf_pages():
    page = "Ida Moss 0:{0}0\nWe have asked {0} builders about the hall, and the\n{1}\n\nOle Berg 0:{0}5\n{2}"
    pages = [
        stack_lines(page.format(3, "roof is sound.", "Is it?")),
        stack_lines(page.format(5, "problem is this: it is damp.", "I see.")),
    ]
    conversation = read_conversation(MemoryFile("call.pdf", build_pdf(pages)))
    assert [turn.speaker for turn in conversation] == ["Ida Moss", "Ole Berg"] * 2
    assert conversation[2].text == "We have asked 5 builders about the hall, and the problem is this: it is damp."


@pytest.mark.parametrize("layout", ["{}: {}", "3/4/25, 10:02 - {}: {}", "{}\n{}", "{} - {}"])
@pytest.mark.parametrize("names", [("Ida Moss", "Ole Berg"), ("ida_m", "ole_b")])
def test_read_conversation_gives_same_turns_for_pdf_and_text(layout, names):
    texts = ["So we looked at all of the options for the hall", "And did you find anything that is cheap enough"]
    text = "\n".join(layout.format(name, text) for name, text in zip(names * 3, texts * 3, strict=True))
    expected_conversation = read_conversation(MemoryFile("call.txt", text.encode()))
    assert read_conversation(MemoryFile("call.pdf", build_pdf([stack_lines(text)]))) == expected_conversation


def test_read_documents_retains_repeated_line_outside_pdf_margin():
    pages = [stack_lines(f"The total is {amount} euros.\n\nPay by Friday.", top=500) for amount in (400, 500)]
    assert " ".join(read_paragraphs(build_pdf(pages))).count("Pay by Friday.") == 2


def test_read_documents_opens_pdf_with_only_owner_password():
    assert read_paragraphs(build_pdf([PAGE], user_password="", owner_password="owner")) == [SENTENCE]


def test_read_documents_names_scanned_pdf_pages(caplog):
    assert read_paragraphs(build_pdf([PAGE, INLINE_IMAGE])) == [SENTENCE]
    assert "no readable text on 1 of 2 pages (2)" in caplog.text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (build_pdf([INLINE_IMAGE]), "it is scanned"),
        (build_pdf([INLINE_IMAGE + b" " + draw_line(40, "Scanned with PocketScan")]), "it is scanned"),
        (build_pdf([PAGE], user_password="secret"), "needs a password"),
        (build_pdf([PAGE])[:300], "corrupt"),
        (re.sub(rb"(?s)....(?=\nendstream)", b"0000", build_pdf([PAGE])), "corrupt"),
    ],
    ids=["scanned", "stamped", "encrypted", "truncated", "checksum"],
)
def test_read_documents_rejects_unreadable_pdf(data, message):
    with pytest.raises(InputError, match=rf"a\.pdf .*{message}"):
        read_paragraphs(data)


def test_read_documents_limits_decompressed_pdf_pages(monkeypatch):
    monkeypatch.setattr("modeling_tgdga.readers.formats.pdf.MAX_SERIALIZED_CHARACTERS", 2500)
    with pytest.raises(InputError, match=r"decompressed .* larger than the limit"):
        read_paragraphs(build_pdf([b" " * 1000] * 3))
