import gzip

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.files import MemoryFile
from modeling_tgdga.readers.selection import TurnSelection
from support.document_files import build_zip

CHAT = "Ida: The café?\nOle: Yes."


def join_texts(*texts, **selection):
    files = [MemoryFile(f"{index}.txt", text.encode()) for index, text in enumerate(texts)]
    return " ".join(turn.text for turn in read_conversation(files, selection=TurnSelection(**selection)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("-", CHAT.encode()),
        ("chat.txt.gz", gzip.compress(CHAT.encode())),
        ("chat.zip", build_zip({"chat.txt": CHAT})),
        ("chat.rtf", rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 {\b Ida:} The caf\'e9?\par Ole: Yes.\par}"),
        ("chat", "<?xml?><!-- a --><html><title>Log</title><p><b>Ida:</b> The café?<br>Ole: Yes.".encode()),
        ("chat.htm", '<meta charset="macintosh"><div>Ida: The café?</div>Ole: Yes.'.encode("mac-roman")),
    ],
    ids=["text", "gzip", "zip", "rtf", "html", "declared-charset"],
)
def test_read_conversation_accepts_memory_file(name, content, caplog):
    assert str(read_conversation(MemoryFile(name, content))) == CHAT
    assert not caplog.messages


def test_read_conversation_reads_archive_of_emails(write_export):
    email = "From: {0} <{0}@example.com>\nDate: Mon, 3 Mar 2025 {1}:00 +0000\n\n{2}"
    path = write_export({"a.eml": email.format("Ole", 10, "Yes."), "b.eml": email.format("Ida", "09", "The café?")})
    assert str(read_conversation(path)) == CHAT


def test_undated_files_keep_their_order_and_repeated_turns():
    assert join_texts("[00:09] Ida: b\n[00:10] Ole: ok", "[00:01] Ida: a\n[00:10] Ole: ok") == "b ok a ok"


def test_dated_files_are_sorted_without_their_overlap():
    first, second, third = (f"[{day}/3/25, 9:05] Ida: {day}\n" for day in (8, 9, 20))
    assert join_texts(second + third, first + second) == "8 9 20"


def test_ambiguous_order_of_files_needs_date_order():
    texts = [f"[{date}/25, 9:05] Ida: {date}" for date in ("9/9", "3/4", "4/3")]
    assert join_texts(*texts[1:]) == "3/4 4/3"
    assert join_texts(*texts, date_order="dmy") == "4/3 3/4 9/9"
    with pytest.raises(InputError, match="set date_order"):
        join_texts(*texts)


def test_error_names_one_of_several_files():
    with pytest.raises(InputError, match=r"^1\.txt: "):
        join_texts(CHAT, '{"messages": [')
