import struct
import zipfile

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation_files import read_conversation

CHAT = "[3/4/25, 9:05] Zoë: The café?\r\n[3/4/25, 9:06] Ben: Yes."


def write_zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_file,
        zip_file.open("_chat.txt", "w") as member,
    ):
        for _ in range(64):
            member.write(b"a" * 2**20)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_archive_member_is_decoded_like_file(write_export, encoding):
    path = write_export({"WhatsApp Chat with Ben.txt": CHAT.encode(encoding), "notes.txt": "", "photo.jpg": b"\0"})
    assert str(read_conversation(path)) == "Zoë: The café?\nBen: Yes."


def test_zip_without_chat_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "letter.docx", "w") as zip_file:
        zip_file.writestr("word/document.xml", CHAT)
    with pytest.raises(InputError, match="not a chat export"):
        read_conversation(tmp_path / "letter.docx")


def test_oversized_zip_member_is_not_decompressed(tmp_path, measure_rejection_memory):
    path = write_zip_bomb(tmp_path / "chat.zip")
    assert measure_rejection_memory(read_conversation, path, "larger than the limit") < 5


def test_zip_member_with_understated_size_is_not_decompressed(tmp_path, measure_rejection_memory):
    path = write_zip_bomb(tmp_path / "chat.zip")
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 64 * 2**20), struct.pack("<I", 100)))
    assert measure_rejection_memory(read_conversation, path, "cannot be unzipped") < 5


def test_zip_member_with_unbounded_decompressor_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "chat.zip", "w", zipfile.ZIP_BZIP2) as zip_file:
        zip_file.writestr("_chat.txt", CHAT)
    with pytest.raises(InputError, match="extract the zip file first"):
        read_conversation(tmp_path / "chat.zip")
