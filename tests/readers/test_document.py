import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.nlp.normalization import normalize_for_model
from modeling_tgdga.readers.document import parse_document

ARTICLE = (
    "The council of Harwick voted on Monday to close the old bridge over the Tamber for repairs. Engineers from "
    "Northgate University found cracks in two of its piers, and Mayor Ida Brandt said the work would take a year."
)
FRAGMENTS = ["Ab", "c", ".", ". A", " ", "\n", "\r\n", "“", "’", "e\u0301", "\u200b", "\u00a0", "(*", "\x1b[1m"]


def get_source_slices(text):
    return [text[sentence.start : sentence.end] for sentence in parse_document(text)]


@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_parse_document_joins_wrapped_lines(width):
    document = parse_document("Bridge to close\r\n" + "\r\n".join(textwrap.wrap(ARTICLE, width)))
    assert document == parse_document("Bridge to close\n\n" + ARTICLE)
    assert len(document) == 3


def test_parse_document_prefixes_transcript_sentences_with_speaker():
    text = "Ana: It broke. Call Ben.\n**Eve:** I will.\nAna:Good. Bye.\nEve: Done."
    assert parse_document(text)[:5] == ("Ana: It broke.", "Ana: Call Ben.", "Eve: I will.", "Ana: Good.", "Ana: Bye.")
    assert get_source_slices(text)[:5] == ["Ana: It broke.", "Call Ben.", "**Eve:** I will.", "Ana:Good.", "Bye."]


@given(st.lists(st.sampled_from(FRAGMENTS)))
def test_parse_document_offsets_match_sentences(fragments):
    text = "Start. " + "".join(fragments)
    source_sentences = [normalize_for_model(source_slice) for source_slice in get_source_slices(text)]
    assert source_sentences == list(parse_document(text))


def test_parse_document_offsets_skip_preceding_substring():
    text = "They leave on Saturday.\n\nSaturday."
    assert [sentence.start for sentence in parse_document(text)] == [0, 25]


def test_parse_document_offsets_split_overlong_word():
    text = " " + "".join(map(str, range(400)))
    assert len(parse_document(text)) > 2
    assert get_source_slices(text) == list(parse_document(text))
