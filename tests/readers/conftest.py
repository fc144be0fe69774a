import tracemalloc
import zipfile

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation


@pytest.fixture
def parse_pairs():
    """Return a function that parses a conversation into `(speaker, text)` pairs."""
    return lambda value, **options: [(turn.speaker, turn.text) for turn in parse_conversation(value, **options)]


@pytest.fixture(params=["directory", "zip"])
def write_export(request, tmp_path):
    """Return a function that writes `{relative path: content}` as a directory or a zip file."""

    def write_files(files):
        with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as zip_file:
            for name, content in files.items():
                zip_file.writestr(name, content)
            if request.param == "directory":
                zip_file.extractall(tmp_path / "export")
        return tmp_path / ("export" if request.param == "directory" else "export.zip")

    return write_files


@pytest.fixture
def measure_rejection_memory():
    """Return a function that expects `InputError` from a call, and returns the call's peak allocation in MiB."""

    def measure_peak(function, argument, message):
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match=message):
                function(argument)
            return tracemalloc.get_traced_memory()[1] / 2**20
        finally:
            tracemalloc.stop()

    return measure_peak
