import re
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster_files import read_documents
from modeling_tgdga.readers.conversation import parse_conversation, parse_transcript
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.files import MemoryFile
from modeling_tgdga.readers.formats.transcript import ReadOptions

IDA = "Ida Moss <ida@example.com>"
OLE = "Ole Berg <ole@example.org>"
QUESTION = "Can we hire the hall on Friday?"
ANSWER = "Yes, the café is free too."
EXPECTED_PAIRS = [("Ida Moss", QUESTION), ("Ole Berg", ANSWER)]
ATTRIBUTION = f"On Mon, 3 Mar 2025 at 09:05, {IDA} wrote:"
OUTLOOK_FIELDS = f"From: {IDA}\nSent: Monday, March 3, 2025 9:05 AM\nTo: {OLE}\nSubject: Hall\n"
REPLY_FIELDS = f"From: {OLE}\nSent: Monday, March 3, 2025 11:30 AM\nSubject: RE: Hall\n"


def build_email(body, sender=OLE, date="Mon, 03 Mar 2025 11:30:00 +0100", **content_options):
    message = EmailMessage()
    message["From"], message["Date"], message["Subject"] = sender, date, "Re: Hall"
    message.set_content(body, **content_options)
    return message


def build_original(body=QUESTION):
    return build_email(body, IDA, "Mon, 03 Mar 2025 08:05:20 +0000")


def build_mailbox(*messages):
    return b"".join(b"From a@example.com Mon Mar  3 09:05:00 2025\n" + bytes(message) + b"\n" for message in messages)


def read_pairs(*contents):
    files = [MemoryFile("mail", bytes(content)) for content in contents]
    return [(turn.speaker, turn.text) for turn in read_conversation(files)]


REPLIES = {
    "gmail": f"{ANSWER}\n\n{ATTRIBUTION}\n> {QUESTION}",
    "wrapped": f"{ANSWER}\n\nOn Mon, Mar 3, 2025 at 9:05\u202fAM Ida Moss <\nida@example.com> wrote:\n\n> {QUESTION}",
    "apple": f"{ANSWER}\n\nSent from my iPhone\n\n> On Mar 3, 2025, at 9:05 AM, {IDA} wrote:\n>\n> {QUESTION}",
    "bottom-posted": f"On 03/03/2025 09:05, Ida Moss wrote:\n> {QUESTION}\n\n{ANSWER}",
    "yahoo": f"{ANSWER}\n    On Monday, March 3, 2025, 09:05:20 AM GMT+1, {IDA} wrote:\n\n {QUESTION}",
    "gmail-2014": f"{ANSWER}\n\n2025-03-03 09:05 GMT+01:00 {IDA}:\n\n> {QUESTION}",
    "joined": f"{ANSWER}\n\n{ATTRIBUTION}{QUESTION}",
    "proton": f"{ANSWER}\n\n------- Original Message -------\n{ATTRIBUTION}\n\n> {QUESTION}",
    "german": f"{ANSWER}\n\nAm 03.03.2025 um 09:05 schrieb {IDA}:\n> {QUESTION}",
    "outlook": f"{ANSWER}\n\n{'_' * 32}\n{OUTLOOK_FIELDS}\n{QUESTION}",
    "outlook-classic": f"{ANSWER}\n\n-----Original Message-----\nFrom: Moss, Ida [mailto:ida@example.com]\n"
    f"Sent: 03 March 2025 09:05\nTo: Berg, Ole;\n Li, Ana\nSubject: Hall\nImportance: High\n\n{QUESTION}",
    "outlook-through-gmail": f"{ANSWER}\n\n*From:* {IDA}\n*Sent:* Monday, March 3, 2025 9:05 AM\n"
    f"*Subject:* Hall\n\n{QUESTION}",
    "gmail-forward": f"{ANSWER}\n\n---------- Forwarded message ---------\nFrom: {IDA}\n"
    f"Date: Mon, 3 Mar 2025 at 09:05\nSubject: Hall\nTo: <ole@example.org>\n\n\n{QUESTION}",
    "apple-forward": f"{ANSWER}\n\nBegin forwarded message:\n\n> From: {IDA}\n> Subject: Hall\n"
    f"> Date: 3 March 2025 at 09:05:20 CET\n> To: {OLE}\n>\n> {QUESTION}",
}
HTML_REPLIES = {
    "gmail": f"<div>{ANSWER}</div><br><div class=gmail_quote><div>On Mon, 3 Mar 2025 at 09:05, Ida Moss &lt;<a>"
    f"ida@example.com</a>&gt; wrote:<br></div><blockquote><div>{QUESTION}</div></blockquote></div>",
    "outlook": f"<style>p {{margin: 0}}</style><p>{ANSWER}</p><p>&nbsp;</p><p>Regards,</p><p>Ole</p><hr>"
    "<div><b>From:</b> Ida Moss<br>\n<b>Sent:</b> Monday, March 3, 2025 9:05 AM<br>"
    f"<b>Subject:</b> Hall</div><p>{QUESTION}</p>",
}


@pytest.mark.parametrize("name", REPLIES)
def test_reply_gives_quoted_message_once(name):
    reply = build_email(REPLIES[name])
    assert read_pairs(reply) == EXPECTED_PAIRS
    assert read_pairs(reply, build_original()) == EXPECTED_PAIRS
    assert read_pairs(build_mailbox(reply, build_original(), reply)) == EXPECTED_PAIRS


@pytest.mark.parametrize("name", HTML_REPLIES)
def test_html_reply_gives_quoted_message(name):
    assert read_pairs(build_email(HTML_REPLIES[name], subtype="html")) == EXPECTED_PAIRS


@pytest.mark.parametrize("transfer_encoding", ["8bit", "base64", "quoted-printable"])
def test_declared_charset_decodes_body_and_sender(transfer_encoding, caplog):
    message = build_email("Łódź is booked.", "Žofia Král <z@example.com>", charset="cp1250", cte=transfer_encoding)
    assert read_pairs(message) == [("Žofia Král", "Łódź is booked.")]
    assert not caplog.messages


def test_parse_conversation_reads_decoded_mime_text(parse_pairs):
    text = bytes(build_email(REPLIES["gmail"], charset="latin-1", cte="8bit")).decode("latin-1")
    assert parse_pairs(text) == EXPECTED_PAIRS


def test_attached_email_is_read_and_other_attachments_are_counted():
    message = build_email(ANSWER)
    message.add_alternative(f"<p>{ANSWER}</p>", subtype="html")
    message.add_attachment(build_original())
    message.add_attachment(b"\0", maintype="image", subtype="png", filename="plan.png")
    assert read_pairs(message) == EXPECTED_PAIRS
    assert read_conversation(MemoryFile("a.eml", bytes(message))).omitted_counts["attachment"] == 1


@pytest.mark.parametrize(
    "text",
    [
        f"{REPLY_FIELDS}\n{ANSWER}\n\n{OUTLOOK_FIELDS}\n{QUESTION}",
        f"{OUTLOOK_FIELDS}\n{QUESTION}\n\n{REPLY_FIELDS}{ANSWER}",
        f"{ANSWER}\n\nThanks,\nOle\n\n{OUTLOOK_FIELDS}\n{QUESTION}",
        f"Hall\nInbox\n\n{IDA}\nMon, Mar 3, 9:05 AM (2 days ago)\nto me\n\n{QUESTION}\n\n"
        f"Ole Berg\n11:30 AM (5 hours ago)\nto Ida\n\n{ANSWER}",
        f"Hall\n2 messages\n{IDA}\tMon, Mar 3, 2025 at 9:05 AM\nTo: {OLE}\n{QUESTION}\n"
        f"{OLE}\tMon, Mar 3, 2025 at 11:30 AM\nTo: {IDA}\n{ANSWER}\n[Quoted text hidden]",
        f"{OLE}\nTo: Ida Moss\nMon 3/3/2025 11:30 AM\n{ANSWER}\n\n"
        f"{IDA}\nTo: Ole Berg\nMon 3/3/2025 9:05 AM\n{QUESTION}",
        f"From: {IDA}\nSubject: Hall\n\n{QUESTION}\n\n---\n\nFrom: {OLE}\nSubject: Re: Hall\n\n{ANSWER}",
        f"{OUTLOOK_FIELDS}\n{QUESTION}\n\n{REPLY_FIELDS}\n{ANSWER}\n\n{OUTLOOK_FIELDS}\n{QUESTION}",
    ],
    ids=[
        "newest-first",
        "oldest-first",
        "no-top-header",
        "gmail-view",
        "gmail-print",
        "outlook-web",
        "undated",
        "concatenated",
    ],
)
def test_pasted_thread_is_oldest_first(parse_pairs, text):
    assert parse_pairs(text) == EXPECTED_PAIRS


def test_quoted_message_precedes_reply_from_another_time_zone():
    assert read_pairs(build_email(REPLIES["outlook"], date="Mon, 03 Mar 2025 03:30:00 -0500")) == EXPECTED_PAIRS


def test_interleaved_replies_belong_to_replier():
    original = "Can we hire the hall?\nWho has the key?"
    reply = build_email(f"{ATTRIBUTION}\n> Can we hire the hall?\nYes.\n\n> Who has the key?\nAna does.")
    expected_pairs = [("Ida Moss", "Can we hire the hall? Who has the key?"), ("Ole Berg", "Yes. Ana does.")]
    assert read_pairs(reply) == read_pairs(build_original(original), reply) == expected_pairs


def test_lines_inserted_into_outlook_copy_belong_to_replier():
    original = "Can we hire the hall on Friday?\nWho has the key to the kitchen?"
    reply = build_email(f"See below.\n\n{OUTLOOK_FIELDS}\n{original}\nAna has it.")
    assert read_pairs(build_original(original), reply)[1:] == [("Ole Berg", "See below. Ana has it.")]


def test_repeated_short_message_is_retained():
    messages = [build_email("Approved.", date=f"Mon, 03 Mar 2025 {hour}:30:00 +0000") for hour in (10, 11)]
    assert read_pairs(*messages) == [("Ole Berg", "Approved.")] * 2


def test_repeated_short_quotation_is_retained(parse_pairs):
    text = "".join(f"From: {IDA}\nSent: 13 March 2025 {hour}:00\n\nAny news?\n\n" for hour in (12, 11, 10))
    assert parse_pairs(text) == [("Ida Moss", "Any news?")] * 3


def test_unattributed_quotation_has_no_speaker_unless_it_is_a_copy():
    reply = build_email(f"> {QUESTION}\n\n{ANSWER}")
    assert read_pairs(reply) == [("", QUESTION), ("Ole Berg", ANSWER)]
    assert read_pairs(reply, build_original()) == EXPECTED_PAIRS


@pytest.mark.parametrize(
    "signature",
    [
        "-- \nBerg Events\nWe make parties that people remember.",
        "Kind regards,\n\nOle Berg\nHead of Events | Berg & Co.\n12 Quay Street, Oslo\nTel: +47 555 01 00",
        "Ole",
        "Cheers, Ole",
        "Warm regards, and enjoy the weekend,\nOle\n\n________\nRegistered office: 1 Quay Street.",
        "Viele Grüße / Best regards\nOle\n\nOle Berg (he/him)\nSenior planner, events and catering\nVAT no. 123.",
        "DISCLAIMER:\n\nIf you are not the intended recipient, any use is prohibited.",
        "Get Outlook for iOS<https://example.com/ios>",
        "This message is confidential and intended for the addressee. If you have\nreceived it in error, delete it.",
    ],
)
def test_signature_is_omitted(signature):
    assert read_pairs(build_email(f"{ANSWER}\n\n{signature}")) == [("Ole Berg", ANSWER)]


@pytest.mark.parametrize(
    "ending",
    [
        "Thanks!\nThe deposit is due on Monday.",
        "This email is confidential: we are buying the hall.",
        "Keyholders:\nOle Berg\nAna Li",
        "--\nThe deposit is due on Monday.",
        "The lease says:\n> No music after ten.\nSo we stop early.",
        "The email says that the fee is confidential, and that parking is prohibited.",
        "---\nhttps://example.com/plan",
        "Ole Berg\nAna Li\nIda Moss",
        "On Monday at 9:30 the owner wrote:\nno music.",
        "Thanks.\nsee you there",
        "As Ibsen wrote:\n> Doors matter.",
        ">50 guests need a permit.",
        "From: Oslo\nTo: Bergen\nDate: 7 March",
    ],
)
def test_text_that_resembles_signature_or_header_is_retained(ending):
    expected_text = " ".join(f"{ANSWER} {ending}".replace("> ", "").split())
    assert read_pairs(build_email(f"{ANSWER}\n\n{ending}")) == [("Ole Berg", expected_text)]


@pytest.mark.parametrize("postscript", ["PS: Bring Cash", "The door code is 4410."])
def test_text_after_signature_is_retained(postscript):
    assert read_pairs(build_email(f"{ANSWER}\n\nBest,\nOle\n\n{postscript}")) == [
        ("Ole Berg", f"{ANSWER} {postscript}")
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"Ana: Look at this.\n{OUTLOOK_FIELDS}\n{QUESTION}",
        f"[3/4/25, 9:05] Ana: Look at this.\n{OUTLOOK_FIELDS}\n{QUESTION}",
        f"{OUTLOOK_FIELDS}\nAna: Hi.\nBen: Hello.\nAna: Lunch?\nBen: Yes.",
        "Ana\n9:05 AM\nto me\nBen\n9:06 AM\nI wrote it.",
    ],
    ids=["pasted", "pasted-with-time", "emailed-transcript", "thread-view"],
)
def test_chat_is_not_detected_as_email(text):
    assert parse_conversation(text).input_format != "email"


def test_subject_is_text_of_email_without_body():
    message = build_email("Sent from my iPhone")
    message.replace_header("Subject", "Running late")
    assert read_pairs(message) == [("Ole Berg", "Running late")]


def test_encrypted_email_is_rejected():
    with pytest.raises(InputError, match="encrypted email"):
        read_pairs(build_email(b"\0", maintype="application", subtype="pkcs7-mime"))


def test_read_documents_deduplicates_quoted_emails():
    reply = MemoryFile("b.eml", bytes(build_email(f"{ANSWER}\n\nBest,\nOle\n\n{ATTRIBUTION}\n> {QUESTION}")))
    assert read_documents([reply]) == [f"Hall\n\nIda Moss: {QUESTION}\n\nOle Berg: {ANSWER}"]
    assert read_documents([reply, MemoryFile("a.eml", bytes(build_original()))]) == [
        f"Hall\n\nOle Berg: {ANSWER}",
        f"Hall\n\nIda Moss: {QUESTION}",
    ]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "", "> ", ">> "]),
            st.sampled_from(
                ["word{0}", "Is word{0} due?", "Word{0}", "", "--", "Thanks,", ATTRIBUTION, OUTLOOK_FIELDS]
            ),
        ),
        max_size=25,
    )
)
def test_email_format_accounts_for_every_line(lines):
    text = "\n".join(marks + line.format(index) for index, (marks, line) in enumerate(lines))
    transcript = parse_transcript(text, ReadOptions("email"))
    output = " ".join(item.text for item in (*transcript.turns, *transcript.omissions))
    assert sorted(re.findall(r"ord\d+", output)) == sorted(re.findall(r"ord\d+", text))
