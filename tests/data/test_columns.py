import pytest

from modeling_tgdga.data.columns import Columns, Row
from modeling_tgdga.errors import InputError
from modeling_tgdga.readers import conversation
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.readers.formats.transcript import ConversationFormat

CHAT = "Ana: Lunch at one?\nBen: Yes."
TEXTS = ["OSLO: It rained, all day.", 'The "Ark" sailed.']


@pytest.mark.parametrize(
    ("fields", "expected_input", "expected_summaries"),
    [
        ({"fname": "a", "dialogue": CHAT, "summary1": "A.", "summary2": "B."}, parse_conversation(CHAT), ["A.", "B."]),
        ({"article": TEXTS[0], "highlights": "A.", "source": "CNN"}, parse_cluster(TEXTS[0]), ["A."]),
        ({"document": " ||||| ".join(TEXTS), "summary": "A."}, parse_cluster(TEXTS), ["A."]),
        (
            {"title": "Ark", "paragraphs": TEXTS, "summary": {"text": ["A.", "B."], "topic": [1, 2]}},
            parse_cluster({"documents": TEXTS, "query": "Ark"}),
            ["A. B."],
        ),
        ({"text": CHAT, "target": "A."}, parse_conversation(CHAT), ["A."]),
        ({"text": TEXTS[0], "target": "A."}, parse_cluster(TEXTS[0]), ["A."]),
    ],
    ids=["dialogsum", "cnndm", "multi-news", "wikisum", "untyped-chat", "untyped-article"],
)
def test_row_resolves_default_column_names(fields, expected_input, expected_summaries):
    assert (Row(fields).parse_input(), Row(fields).get_summaries()) == (expected_input, expected_summaries)


def test_row_prefers_explicit_columns():
    fields = {"documents": "Not this.", "Body": TEXTS, "title": "Ark", "ask": "Who?", "summary": "No.", "gist": "A."}
    row = Row(fields, columns=Columns("body", "gist", "ask"))
    assert (row.parse_input(), row.get_summaries()) == (parse_cluster({"documents": TEXTS, "query": "Who?"}), ["A."])
    assert Row(fields, columns=Columns(query_column="")).parse_input().query == ""


def test_row_query_overrides_default_which_overrides_title():
    fields = {"documents": TEXTS, "title": "Ark"}
    assert Row(fields).parse_cluster({"query": None}).query == ""
    assert Row(fields).parse_cluster({"query": "When?"}).query == "When?"
    assert Row({**fields, "query": "Who?"}).parse_cluster({"query": "When?"}).query == "Who?"


@pytest.mark.parametrize("parameter", ["input_column", "query_column"])
def test_missing_column_error_names_parameter(parameter):
    with pytest.raises(InputError, match=r"no 'body' column; its columns are \['documents'\]") as error:
        Row({"documents": TEXTS}, columns=Columns(**{parameter: "body"})).parse_input()
    assert error.value.parameter == parameter


def test_get_value_names_empty_column_as_requested():
    with pytest.raises(InputError, match="The column 'summary_text' is empty"):
        Row({"summary_text": None}).get_value("prediction", "summary_text")


@pytest.mark.parametrize("summary", [None, " ", 3, [], ["A.", None], "Half \ud83d"], ids=range(6))
def test_get_summaries_rejects_invalid_summary(summary):
    with pytest.raises(InputError, match=r"summary|surrogate"):
        Row({"summary": summary}).get_summaries()


@pytest.mark.parametrize("content", [InputError("invalid"), {"id": 1, "\ud83d": 2}], ids=["error", "invalid-key"])
def test_invalid_row_has_no_id(content):
    assert Row(content).id is None


def test_untyped_column_is_parsed_once(monkeypatch):
    parsed_texts = []
    spy_format = ConversationFormat(("spy",), lambda text, _: parsed_texts.append(text))
    monkeypatch.setattr(conversation, "CONVERSATION_FORMATS", [spy_format, *conversation.CONVERSATION_FORMATS])
    Row({"text": CHAT}).parse_input()
    assert parsed_texts == [CHAT]


@pytest.mark.parametrize("column", ["dialogue", "text", "documents"])
def test_row_applies_include_private(column):
    fields = {column: "09:00:01 From Ana to Everyone:\n\tHello.\n09:00:02 From Ben to Ana(Direct Message):\n\tSecret."}
    assert str(Row(fields).parse_input()).endswith("Hello.")
    assert str(Row(fields, include_private=True).parse_input()).endswith("Secret.")


@pytest.mark.parametrize(
    "label_fields",
    [{"chat": "Book club"}, {"sources": ["AFP", "https://example.org/a"]}, {"document": "q3.docx"}, {"messages": 12}],
)
def test_row_prefers_text_to_label_column(label_fields):
    assert Row({**label_fields, "text": CHAT}).parse_input() == parse_conversation(CHAT)


@pytest.mark.parametrize(
    "fields", [{"transcript": CHAT, "text": TEXTS[0]}, {"document": "q3.docx", "body": TEXTS[0]}], ids=["texts", "body"]
)
def test_row_reports_ambiguous_input_column(fields):
    first_name, second_name = fields
    with pytest.raises(InputError, match=f"input_column to one of '{first_name}', '{second_name}'"):
        Row(fields).parse_input()


def test_row_does_not_take_explicit_summary_column_as_input():
    row = Row({"transcript": CHAT, "text": TEXTS[0]}, columns=Columns(summary_column="text"))
    assert row.parse_input() == parse_conversation(CHAT)


def test_row_does_not_substitute_other_column_for_empty_dialogue():
    with pytest.raises(InputError, match="'dialogue' is empty"):
        Row({"dialogue": None, "source": "Written for the pilot."}).parse_input()
