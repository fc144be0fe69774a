import gzip

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.files import MemoryFile, iterate_lines, read_lines, read_text
from modeling_tgdga.readers.limits import LengthLimitError


def write_gzip_bomb(path, prefix, filler, suffix=b""):
    """Write `prefix`, 128 MiB of `filler` and `suffix`, as concatenated gzip members."""
    path.write_bytes(gzip.compress(prefix) + gzip.compress(filler * 2**20) * 128 + gzip.compress(suffix))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["ok →", "a £5", "Zoë: 李明 👍🏽"])
def test_read_text_decodes_unicode_without_warning(tmp_path, caplog, encoding, text):
    (tmp_path / "chat.txt").write_text(f"{text}\r\n\r", encoding, newline="")
    assert read_text(tmp_path / "chat.txt", 100) == f"{text}\n\n"
    assert not caplog.messages


def test_read_text_decodes_cp1252_with_warning(tmp_path, caplog):
    text = "Ana: The café won’t open.\nZoë: Fine."
    (tmp_path / "chat.txt").write_text(text, "cp1252")
    assert read_text(tmp_path / "chat.txt", 100) == text
    assert "decoded as Windows-1252" in caplog.text


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0",
        "Ana: The café is open until six.".encode() + b"\xe9",
        "Анна: привет, как дела".encode("cp1251"),
        "Ana: Hi".encode("utf-16")[:-1],
    ],
    ids=["png", "damaged-utf-8", "cp1251", "truncated-utf-16"],
)
def test_read_text_rejects_undecodable_data(tmp_path, data):
    (tmp_path / "chat.txt").write_bytes(data)
    with pytest.raises(InputError, match="binary"):
        read_text(tmp_path / "chat.txt", 100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_read_text_limit_counts_characters(tmp_path, encoding):
    (tmp_path / "chat.txt").write_text("李😀\n" * 10, encoding, newline="\r\n")
    assert len(read_text(tmp_path / "chat.txt", 30)) == 30
    with pytest.raises(InputError, match="limit of 29 characters"):
        read_text(tmp_path / "chat.txt", 29)


def test_read_text_removes_isolated_nul():
    assert read_text(MemoryFile("chat.txt", b"Ana: Hi\0\n"), 100) == "Ana: Hi\n"


def test_read_text_rejects_truncated_gzip(tmp_path):
    (tmp_path / "chat.txt.gz").write_bytes(gzip.compress(b"Ana: Hi")[:-9])
    with pytest.raises(InputError, match="not a valid gzip file"):
        read_text(tmp_path / "chat.txt.gz", 100)


@pytest.mark.parametrize(
    ("prefix", "filler", "max_mebibytes"),
    [(b"Ana: ", b"a", 15), (b"Ana: ", b"\x80", 30), (b'{"text": "', b"a", 80)],
    ids=["text", "continuation-bytes", "json"],
)
def test_read_conversation_stops_at_limit(tmp_path, measure_rejection_memory, prefix, filler, max_mebibytes):
    path = write_gzip_bomb(tmp_path / "chat.gz", prefix, filler)
    assert measure_rejection_memory(read_conversation, path, "longer than the limit") < max_mebibytes


def test_read_lines_stops_buffering_at_limit(tmp_path, measure_rejection_memory):
    path = write_gzip_bomb(tmp_path / "rows.jsonl.gz", b"first\n", b"a")
    assert measure_rejection_memory(list, read_lines(path), "line 2: .* limit of 60,000,000") < 80


def test_iterate_lines_continues_after_overlong_line(tmp_path):
    path = write_gzip_bomb(tmp_path / "rows.jsonl.gz", b"first\n\n", b"a", b"\nlast")
    first_line, (line_number, error), last_line = iterate_lines(path)
    assert (first_line, line_number, type(error), last_line) == ((1, "first"), 3, LengthLimitError, (4, "last"))


def test_open_text_decodes_cp1252_table_with_one_warning(tmp_path, caplog):
    (tmp_path / "rows.csv").write_text("dialogue\nZoë: The café won’t open.", "cp1252")
    for _ in range(2):
        assert list(read_lines(tmp_path / "rows.csv"))[1] == (2, "Zoë: The café won’t open.")
    assert caplog.text.count("decoded as Windows-1252") == 1
