"""Check, lock and atomically write output files, and recognize the files that tgdga wrote."""

import gzip
import hashlib
import json
import os
import secrets
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ..errors import InputError, OutputExistsError

_HTML_REPORT_MARKER = b'data-generator="tgdga"'
_MARKER_BYTE_COUNT = 100
_DIGEST_LENGTH = 32
# Suffixes that declare a file format. Any other suffix, such as `.txt` or `.out`, suits any text.
_FORMAT_SUFFIXES = frozenset(
    """.json .jsonl .ndjson .json5 .jsonc .csv .tsv .tab .psv .xml .yaml .yml .toml .ini .sql .ipynb .js .py
    .html .htm .xhtml .mhtml .md .markdown .rst .tex .rtf .srt .vtt .ics .eml .msg
    .pdf .doc .docx .odt .pages .epub .ppt .pptx .odp .xls .xlsx .xlsm .xlsb .ods .numbers
    .parquet .pq .arrow .feather .avro .orc .bson .msgpack .db .sqlite .sqlite3 .duckdb .h5 .hdf5 .npy .npz
    .pkl .pickle .pt .safetensors .zip .tar .tgz .gz .gzip .bz2 .xz .lzma .lz4 .zst .zstd .br .7z .rar
    .png .jpg .jpeg .gif .webp .svg .mp3 .mp4 .wav""".split()  # noqa: SIM905
)


def check_output(
    path: Path,
    is_replaceable: Callable[[Path], bool] | None = None,
    *,
    is_directory: bool = False,
    parameter: str | None = None,
) -> None:
    """Check, before any work is done, that `path` can be written without losing other content.

    Args:
        path: the output file or directory.
        is_replaceable: decides whether a non-empty `path` may be overwritten. By default it may not.
        is_directory: whether the output is a directory, which its writer creates with any missing parents.
        parameter: the parameter that supplied `path`, which is recorded in the error.

    Raises:
        InputError: if the location is missing, read-only or of the wrong file type.
        OutputExistsError: if `path` is not empty and not replaceable.
    """
    if not is_directory and is_stream(path):
        return
    if path.exists() and path.is_dir() != is_directory:
        raise InputError(f"The output {path} exists and is not a {'directory' if is_directory else 'file'}.", parameter)
    resolved_path = path.resolve()
    directory = resolved_path.parent
    if is_directory:
        directory = next(candidate for candidate in (resolved_path, *resolved_path.parents) if candidate.exists())
    try:
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        reason = "does not exist" if isinstance(error, FileNotFoundError) else f"is not writable ({error.strerror})"
        raise InputError(f"Cannot write {path}: the directory {directory} {reason}.", parameter) from error
    if not path.exists():
        return
    if not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.", parameter)
    has_content = any(path.iterdir()) if is_directory else path.stat().st_size > 0
    if has_content and not (is_replaceable and is_replaceable(path)):
        raise OutputExistsError(f"{path} exists and would be overwritten; remove it or choose another path.", parameter)


def check_output_suffix(path: Path, supported_suffixes: Sequence[str], parameter: str | None = None) -> None:
    """Check that the suffix of `path` does not declare a format other than the one that will be written.

    Args:
        path: the output file. A final `.gz` is ignored.
        supported_suffixes: the suffixes of the formats that the writer supports.
        parameter: the parameter that supplied `path`, which is recorded in the error.

    Raises:
        InputError: if the suffix declares another format.
    """
    suffix = get_format_suffix(path)
    if suffix in _FORMAT_SUFFIXES and suffix not in supported_suffixes:
        raise InputError(
            f"Cannot write this output as {suffix} ({path}); use one of {', '.join(supported_suffixes)}.", parameter
        )


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix of `path` that declares its format, ignoring a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on the output `path`, through a hidden file in its parent directory.

    Args:
        path: the output file or directory. Its parent must exist.

    Raises:
        InputError: if another process holds the lock.
    """
    from filelock import FileLock, Timeout  # slow to import

    lock = FileLock(f"{get_metadata_path(path)}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another process is writing {path}; wait for it or choose another path.") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot unlink an open file
            os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` when the block succeeds.

    A new file gets the permissions of the umask, and a replaced file keeps its own.

    Args:
        path: the destination. A symbolic link is followed.

    Raises:
        OSError: if the destination's directory is missing or not writable.
    """
    suffix = path.suffix
    path = path.resolve()
    temporary_path = path.with_name(f".{secrets.token_hex(4)}.partial{suffix}")
    temporary_path.touch(exist_ok=False)
    try:
        mode = (path if path.exists() else temporary_path).stat().st_mode
        temporary_path.chmod(mode | 0o600)  # the new content of a private file is never readable by others
        yield temporary_path
        temporary_path.chmod(mode)  # safetensors replaces the file with one of mode 0o600
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def open_output(path: Path, is_binary: bool = False) -> Iterator[IO[Any]]:
    """Yield a file that atomically replaces `path`. A device or pipe is written directly.

    Args:
        path: the destination, which is compressed if its suffix is `.gz`.
        is_binary: whether the file takes bytes instead of text, which is encoded as UTF-8.
    """
    content_mode = "b" if is_binary else "t"
    if is_stream(path):
        with open_file(path, f"a{content_mode}") as file:
            yield file
    else:
        with write_atomically(path) as temporary_path, open_file(temporary_path, f"w{content_mode}") as file:
            yield file


def open_file(path: Path, mode: str) -> IO[Any]:
    """Open `path`, through gzip if its suffix is `.gz`.

    Args:
        path: the file.
        mode: a mode of `open` that contains `b` or `t`. Text is UTF-8, and newlines are not translated.

    Returns:
        The open file.
    """
    opener: Callable[..., IO[Any]] = gzip.open if path.suffix.lower() == ".gz" else open
    if "b" in mode:
        return opener(path, mode)
    return opener(path, mode, encoding="utf-8", errors="backslashreplace", newline="")


def is_stream(path: Path) -> bool:
    """Return whether `path` is a device, a pipe or a file descriptor such as `/dev/stdout`."""
    return path.exists() and not path.is_dir() and (not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd"))


def get_metadata_path(path: Path) -> Path:
    """Return the hidden file, `.NAME.tgdga`, that records which run wrote the output `path`."""
    path = path.resolve()
    return path.with_name(f".{path.name}.tgdga")


def read_metadata(path: Path) -> dict[str, Any]:
    """Return the header of the metadata of the output `path`, or an empty dictionary if it has none."""
    with suppress(OSError, ValueError), get_metadata_path(path).open("rb") as file:
        header = json.loads(file.readline())
        if isinstance(header, dict):
            return header
    return {}


def compute_digest(content: bytes) -> str:
    """Return the first 128 bits of the SHA-256 digest of `content`, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 digest of the file `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_html_report(path: Path) -> bool:
    """Return whether the file `path` is an HTML report that tgdga wrote."""
    with suppress(gzip.BadGzipFile, EOFError, zlib.error), open_file(path, "rb") as file:
        return _HTML_REPORT_MARKER in file.read(_MARKER_BYTE_COUNT)
    return False


def is_generated_output(path: Path) -> bool:
    """Return whether the file `path` is a report, an unmodified summary or a bulk output that tgdga wrote."""
    metadata = read_metadata(path)
    if "content" in metadata:
        return metadata["content"] == compute_file_digest(path)
    return "rows" in metadata or is_html_report(path)
