import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.readers.formats.tables import parse_table
from modeling_tgdga.readers.formats.transcript import ReadOptions

CHAT = [("Ana", "Is the van booked?"), ("Ben", "Yes, for Monday."), ("Ana", "Thanks.")]


def format_rows(header, row_format):
    return "\n".join([header, *(row_format.format(n=n, s=s, t=t) for n, (s, t) in enumerate(CHAT, 1))])


@pytest.mark.parametrize(
    ("header", "row_format"),
    [
        ("Line,Character,Dialogue", '{n},{s},"{t}"'),
        ("Role,Author,Message", 'guest,{s},"{t}"'),
        ("Message,user_id,senderName,Body", '{n},U{n},{s},"{t}"'),
        ("Time (mm:ss);Speaker;Text;Comment", "00:0{n};{s};{t};Checked by the editor."),
        ("sep=;\nSprecher;Text", "{s};{t}"),
        ("Uhrzeit;Absender;Nachricht", "9:0{n};{s};{t}"),
        ("start,end,text", '{n},{n}.5,"[{s}]: {t}"'),
        ("Name,Said aloud", "{s},{t}"),
        ("Meeting: Depot\nExported: 9:00\n\nspeaker, text", '{s}, "{t}"'),
        ("speaker,text,time", "{s},{t}"),
        ("speaker,text,time", "{s},{t},9:0{n}"),
        ("date,speaker,text,mood", "May {n}, 2025,{s},{t},calm"),
        ("| **Speaker** | Text |\n|---|:---:|", "| {s} | {t} |"),
        ("", '9:0{n},{s},"{t}"'),
    ],
)
def test_table_infers_columns(parse_pairs, header, row_format):
    assert parse_pairs(format_rows(header, row_format).strip()) == CHAT


def test_table_accounts_for_irregular_rows():
    text = 'Call\nspeaker,text\nAna,about 1,000, I think\n,,\nAna\nSpeaker,Text\nBen,"two\nlines"\nand a third'
    conversation = parse_conversation(text)
    assert str(conversation) == "Ana: about 1,000, I think\nBen: two lines\nand a third"
    assert conversation.omitted_counts == {"metadata": 3, "empty message": 1}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_table_keeps_rows_after_unclosed_quote(parse_pairs, delimiter):
    text = 'speaker|text\nAna|"Never again.\nBen|"Why not?"\nAna|"Cold" is why.'.replace("|", delimiter)
    assert parse_pairs(text) == [("Ana", '"Never again.'), ("Ben", "Why not?"), ("Ana", '"Cold" is why.')]


def test_table_accepts_long_field(parse_pairs):
    utterance = " ".join(["word"] * 30_000)
    assert parse_pairs(f"speaker,text\nAna,{utterance}") == [("Ana", utterance)]


def test_table_excludes_direct_messages(parse_pairs):
    text = "From,To,Message\nAna,Everyone,Hello.\nBen,Ana,Secret."
    assert parse_pairs(text) == [("Ana", "Hello.")]
    assert parse_pairs(text.replace("Everyone", "Ben")) == [("Ana", "Hello."), ("Ben", "Secret.")]


@pytest.mark.parametrize(
    ("text", "expected_speakers"),
    [
        ("Type,Sender,Text\nOutgoing,,Home yet?\nIncoming,Ben,Soon.", ["Me", "Ben"]),
        ("Customer,Agent\nIs it free?,It is free.\nGood.,Anything else?", ["Customer", "Agent"] * 2),
    ],
    ids=["direction", "column-per-speaker"],
)
def test_table_derives_missing_speakers(parse_pairs, text, expected_speakers):
    assert [speaker for speaker, _ in parse_pairs(text)] == expected_speakers


def test_table_joins_date_and_time_columns():
    assert parse_conversation("Date,Time,Name,Message\n3/4/25,9:05,Ana,Hi")[0].time == "3/4/25 9:05"


@pytest.mark.parametrize(
    ("text", "choices", "options", "expected_text"),
    [
        ("name,body,message\nAna,Hej då.,Bye then.", "'message', 'body'", {"text_column": "Body"}, "Ana: Hej då."),
        ("A,B,text\nAna,Ben,Tea?\nBen,Ana,Yes.", "'A', 'B'", {"speaker_column": "B"}, "Ben: Tea?\nAna: Yes."),
        ("call_id,speaker,text\n7,Ana,Hi\n7,Ben,Hi\n8,Cleo,Bye", "'all', '7', '8'", {"chat": "8"}, "Cleo: Bye"),
    ],
    ids=["text", "speaker", "chat"],
)
def test_ambiguous_table_names_choices_and_parameter(text, choices, options, expected_text):
    (parameter,) = options
    with pytest.raises(InputError, match=f"set {parameter} to one of {choices}"):
        parse_table(text)
    assert str(parse_conversation(text, options=ReadOptions(**options))) == expected_text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,speaker,score\n9:00,Ana,3", "no text column"),
        ('id,text\n1,"Ana: Tea?\nBen: Yes."', "is a dataset"),
        ('speaker,text\nAna,"Never.\nBen,It was 6"\nBen,Sorry.', "line 2 contains the row"),
    ],
)
def test_parse_table_rejects_invalid_table(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text)


@pytest.mark.parametrize(
    "text",
    [
        "Ana: What does the form ask for?\nname, phone, message\nBen: Fine, keep it.",
        "name, phone, message\nAna: Those, then?\nBen: Yes.",
        "Ana: Here is the list:\nname,comment\nCleo,late\nDev,early",
        "Well, hello\nHi, there",
        "3/4/25,9:05 - Ana: Hi\n3/4/25,9:06 - Ben: Hi",
    ],
)
def test_parse_table_ignores_chat_that_resembles_table(text):
    assert parse_table(text) is None


def test_parse_table_without_header_reads_no_delimiter_as_speech():
    text = (
        "00:00:01,Ana Li:,Can you send the deck?\n00:00:05,Ben:,I will send it tonight.\n00:00:09,Ana Li:,Thanks a lot."
    )
    assert parse_table(text).turns[0].text == "Can you send the deck?"
