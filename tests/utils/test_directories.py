import pytest

from modeling_tgdga.utils.directories import write_directory_atomically


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def write_files(directory, error=None, **texts):
    with write_directory_atomically(directory) as staging_directory:
        for name, text in texts.items():
            (staging_directory / name).write_text(text)
        if error:
            raise error


def test_write_directory_atomically_creates_parents_and_retains_other_files(tmp_path):
    write_files(tmp_path / "parent/output", first="old", second="old")
    write_files(tmp_path / "parent/output", first="new")
    assert read_files(tmp_path / "parent/output") == {"first": "new", "second": "old"}
    assert [path.name for path in (tmp_path / "parent").iterdir()] == ["output"]


def test_write_directory_atomically_changes_nothing_on_failure(tmp_path):
    with pytest.raises(OSError, match="disk full"):
        write_files(tmp_path / "output", OSError("disk full"), first="new")
    assert list(tmp_path.iterdir()) == []
    write_files(tmp_path / "output", first="old")
    with pytest.raises(OSError, match="disk full"):
        write_files(tmp_path / "output", OSError("disk full"), first="new")
    assert read_files(tmp_path / "output") == {"first": "old"}
