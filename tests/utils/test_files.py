import gzip
import json
import os
import stat
import tempfile

import pytest

from modeling_tgdga.errors import InputError, OutputExistsError
from modeling_tgdga.utils.files import (
    check_output,
    check_output_suffix,
    compute_file_digest,
    get_metadata_path,
    is_generated_output,
    lock_output,
    open_output,
    write_atomically,
)


@pytest.fixture
def existing_file(tmp_path):
    path = tmp_path / "output.txt"
    path.write_text("original")
    return path


def test_check_output_accepts_new_and_empty_outputs(tmp_path):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "empty").mkdir()
    check_output(tmp_path / "new.txt")
    check_output(tmp_path / "empty.txt")
    check_output(tmp_path / "empty", is_directory=True)
    check_output(tmp_path / "new/nested", is_directory=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "empty.txt"]


@pytest.mark.parametrize("is_directory", [False, True])
def test_check_output_applies_predicate_to_existing_content(existing_file, is_directory):
    path = existing_file.parent if is_directory else existing_file
    check_output(path, lambda candidate: candidate == path, is_directory=is_directory)
    for is_replaceable in (None, lambda _: False):
        with pytest.raises(OutputExistsError, match="would be overwritten") as error:
            check_output(path, is_replaceable, is_directory=is_directory, parameter="plot")
        assert error.value.parameter == "plot"


@pytest.mark.parametrize(
    ("name", "is_directory", "message"),
    [
        ("missing/new.txt", False, "does not exist"),
        (".", False, "is not a file"),
        ("output.txt", True, "is not a directory"),
        ("output.txt/nested", True, "is not writable"),
    ],
)
def test_check_output_rejects_invalid_location(existing_file, name, is_directory, message):
    with pytest.raises(InputError, match=message):
        check_output(existing_file.parent / name, is_directory=is_directory)


def test_check_output_rejects_read_only_locations(existing_file, monkeypatch):
    # Mode bits do not restrict root, so the operating system's answers are mocked.
    def raise_permission_error(dir):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(InputError, match="read-only"):
        check_output(existing_file, lambda _: True)
    monkeypatch.setattr(tempfile, "TemporaryFile", raise_permission_error)
    with pytest.raises(InputError, match=r"is not writable \(Permission denied\)"):
        check_output(existing_file.with_name("new.txt"))


def test_check_output_suffix_rejects_only_other_formats(tmp_path):
    for name in ("rows.jsonl", "rows.JSONL.gz", "rows", "rows.txt", "rows.2025"):
        check_output_suffix(tmp_path / name, [".jsonl"])
    for name in ("rows.json", "rows.XLSX", "rows.parquet.gz", "rows.jsonl.zst"):
        with pytest.raises(InputError, match=r"use one of \.jsonl"):
            check_output_suffix(tmp_path / name, [".jsonl"])


def test_lock_output_is_exclusive_and_removes_lock_file(tmp_path):
    path = tmp_path / "output.txt"
    with lock_output(path), pytest.raises(InputError, match="Another process"), lock_output(path):
        pass
    with lock_output(path):
        assert len(list(tmp_path.iterdir())) == 1
    assert list(tmp_path.iterdir()) == []


def test_open_output_keeps_existing_file_after_error(existing_file):
    def write_then_fail():
        with open_output(existing_file) as file:
            file.write("replacement")
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        write_then_fail()
    assert existing_file.read_text() == "original"
    assert list(existing_file.parent.iterdir()) == [existing_file]


def test_open_output_compresses_by_suffix(tmp_path):
    with open_output(tmp_path / "output.txt.gz") as file:
        file.write("Zoë")
    assert gzip.decompress((tmp_path / "output.txt.gz").read_bytes()).decode() == "Zoë"


def test_open_output_writes_through_named_pipe(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        check_output(path)
        with open_output(path) as file:
            file.write("summary")
        assert reader.read() == "summary"
    assert path.is_fifo()


def test_write_atomically_follows_links_and_keeps_modes(existing_file, tmp_path):
    new_path = tmp_path / "new.txt"
    link = tmp_path / "link.txt"
    link.symlink_to(existing_file)
    default_mode = existing_file.stat().st_mode
    existing_file.chmod(0o640)
    for path in (link, new_path):
        with write_atomically(path) as temporary_path:
            temporary_path.write_text("replacement")
            temporary_path.chmod(0o600)
    assert link.is_symlink()
    assert existing_file.read_text() == "replacement"
    assert stat.S_IMODE(existing_file.stat().st_mode) == 0o640
    assert new_path.stat().st_mode == default_mode


def test_is_generated_output_requires_matching_content(existing_file):
    assert not is_generated_output(existing_file)
    get_metadata_path(existing_file).write_text(json.dumps({"content": compute_file_digest(existing_file)}))
    assert is_generated_output(existing_file)
    existing_file.write_text("A document saved under the same name.")
    assert not is_generated_output(existing_file)
