import os
import shutil
from unittest.mock import Mock

import pytest

from modeling_tgdga.utils import checksums
from modeling_tgdga.utils.checksums import record_checksums, verify_checksums


@pytest.fixture
def record_path(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "_MIN_STAT_ONLY_SIZE", 100)
    directory = tmp_path / "cache"
    directory.mkdir()
    for name, size in (("small", 10), ("large", 1000)):
        (directory / name).write_bytes(b"x" * size)
        os.utime(directory / name, (0, 0))  # so that an edit in the same clock tick changes the timestamp
    record_checksums(list(directory.iterdir()), directory / "record.json")
    return directory / "record.json"


@pytest.mark.parametrize("name", ["small", "large"])
def test_verify_checksums_detects_changed_byte_and_missing_file(record_path, name):
    path = record_path.with_name(name)
    assert verify_checksums(record_path)
    path.write_bytes(path.read_bytes()[:-1] + b"y")
    assert not verify_checksums(record_path)
    path.unlink()
    assert not verify_checksums(record_path)


@pytest.mark.parametrize("content", [b"", b"\xff\x00\x00", b"{}", b"[1]", b'{"small": 1}', b'{"small": {}}'])
def test_verify_checksums_rejects_corrupt_record(record_path, content):
    record_path.write_bytes(content)
    assert not verify_checksums(record_path)


def test_verify_checksums_reads_copied_large_file_once(record_path, tmp_path, monkeypatch):
    copied_directory = shutil.copytree(record_path.parent, tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.setattr(checksums, "_compute_checksum", Mock(wraps=checksums._compute_checksum))
    assert verify_checksums(copied_directory / "record.json")
    assert verify_checksums(copied_directory / "record.json")
    assert sorted(call.args[0].name for call in checksums._compute_checksum.mock_calls) == ["large", "small", "small"]
