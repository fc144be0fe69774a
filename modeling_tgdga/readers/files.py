"""Read files of bounded size, and stream the lines of larger ones."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..utils.files import get_format_suffix, open_file
from .encodings import decode_text, detect_unicode_encoding
from .json_parsing import decode_json, is_json
from .limits import MAX_SERIALIZED_CHARACTERS, check_length

CHUNK_SIZE = 2**20
_UNCOUNTED_BYTES = b"\r" + bytes(range(0x80, 0xC0))  # carriage returns and UTF-8 continuation bytes
_SURROGATE_PATTERN = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class MemoryFile:
    """A file that is not in the file system, such as an upload.

    Args:
        name: The file name, which supplies the suffix and appears in messages. It is never opened.
        content: The bytes of the file.
    """

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


InputFile = Path | MemoryFile


@contextmanager
def open_binary(file: InputFile) -> Iterator[io.BufferedReader]:
    """Open `file` for reading. A `.gz` file is decompressed, and the path `-` is standard input.

    Raises:
        InputError: If the gzip stream is truncated or corrupt.
    """
    stream: Any
    if isinstance(file, MemoryFile):
        stream = io.BytesIO(file.content)
        stream = gzip.open(stream) if file.name.lower().endswith(".gz") else stream  # noqa: SIM115
    else:
        stream = sys.stdin.buffer if str(file) == "-" else open_file(file, "rb")
    try:
        with stream:
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{file} is not a valid gzip file: {error}") from error


def read_text(file: InputFile, max_characters: int) -> str:
    """Read a text file with `read_stream`.

    Args:
        file: A file, which may be gzipped, or `-` for standard input.
        max_characters: The length limit.

    Returns:
        The decoded text.

    Raises:
        InputError: If the file is too long, binary or corrupt.
        OSError: If the file cannot be opened.
    """
    with open_binary(file) as stream:
        return read_stream(stream, str(file), max_characters)


def read_stream(stream: IO[bytes], name: str, max_characters: int, max_json_characters: int | None = None) -> str:
    """Read a stream and apply `decode_text`. Reading stops as soon as the limit is exceeded.

    Args:
        stream: A file, standard input or an archive member.
        name: The name of the stream in messages.
        max_characters: The length limit.
        max_json_characters: If set, the length limit for a text that starts as JSON.

    Returns:
        The text, with `\\n` line endings.

    Raises:
        InputError: If the text exceeds its limit, is binary or has another encoding.
    """
    prefix = stream.read(CHUNK_SIZE)
    if max_json_characters and is_json(decode_prefix(prefix)):
        max_characters = max_json_characters
    text = decode_text(read_text_bytes(stream, prefix, name, max_characters), name)
    check_length(len(text), max_characters, name)
    return text


def read_text_bytes(stream: IO[bytes], prefix: bytes, name: str, max_characters: int) -> bytes:
    """Read the undecoded remainder of a text, and stop as soon as it is certain to exceed the limit.

    Args:
        stream: The open file.
        prefix: The bytes that were already read from it, with which the result starts.
        name: The name of the stream in messages.
        max_characters: The length limit.

    Raises:
        LengthLimitError: If the text exceeds `max_characters`.
    """
    encoding = detect_unicode_encoding(prefix)
    data = io.BytesIO()
    character_count = 0
    chunk = prefix
    while chunk:
        character_count += _estimate_character_count(chunk, encoding)
        check_length(character_count, max_characters, name)
        data.write(chunk)
        chunk = stream.read(CHUNK_SIZE)
    return data.getvalue()


def decode_prefix(prefix: bytes) -> str:
    """Decode the start of a file for format detection, without the bytes that are not Unicode."""
    return prefix.decode(detect_unicode_encoding(prefix), "ignore")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a UTF-8 or UTF-16 file, or a Windows-1252 CSV file, for streaming, through `open_binary`.

    Invalid bytes become surrogates, so that `check_encoding` rejects only the row that contains them.

    Args:
        path: A file, which may be gzipped, or `-` for standard input.

    Yields:
        The text stream, with `\\n` line endings.

    Raises:
        InputError: If a UTF-16 file ends inside a character.
    """
    with open_binary(path) as stream:
        encoding = detect_unicode_encoding(stream.peek(2))
        is_table = get_format_suffix(path) in (".csv", ".tsv") and path.is_file()
        if is_table and encoding == "utf-8-sig" and _is_cp1252_file(path.resolve(), path.stat().st_mtime_ns):
            encoding = "cp1252"
        error_handler = "surrogatepass" if encoding.startswith("utf-16") else "surrogateescape"
        try:
            with io.TextIOWrapper(stream, encoding, error_handler) as file:
                yield file
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not valid {encoding}: {error.reason}.") from error


def check_encoding(text: str) -> None:
    """Validate a row from `open_text`.

    Raises:
        InputError: If `text` contains bytes that could not be decoded.
    """
    if not text.isascii() and _SURROGATE_PATTERN.search(text):
        raise InputError("The row is not valid UTF-8 or UTF-16; save the file as UTF-8.")


def iterate_line_fragments(file: IO[str]) -> Iterator[str]:
    """Split a stream into lines without reading a long line at once.

    Args:
        file: A text stream.

    Returns:
        The lines with their endings, each in fragments of at most `CHUNK_SIZE` characters.
    """
    return iter(partial(file.readline, CHUNK_SIZE), "")


def join_fragments(fragments: Iterable[tuple[str, bool]]) -> Iterator[str | InputError]:
    """Assemble rows from fragments, without holding more than `MAX_SERIALIZED_CHARACTERS` in memory.

    Args:
        fragments: Pairs of a fragment and whether it ends a row.

    Yields:
        Each row without surrounding whitespace, or an error for a row that is too long or has an invalid encoding.
    """
    buffer: list[str] = []
    character_count = 0
    is_rejected = False
    for fragment, is_last in fragments:
        character_count += len(fragment)
        if not is_rejected:
            try:
                check_length(character_count, MAX_SERIALIZED_CHARACTERS, "The row")
                check_encoding(fragment)
                buffer.append(fragment)
            except InputError as error:
                is_rejected = True
                buffer.clear()
                yield error
        if is_last:
            if not is_rejected:
                yield "".join(buffer).strip()
            buffer.clear()
            character_count = 0
            is_rejected = False
    if buffer:
        yield "".join(buffer).strip()


def iterate_lines(path: Path) -> Iterator[tuple[int, str | InputError]]:
    """Stream the non-blank lines of a file, and continue after an invalid one.

    Args:
        path: A file, which may be gzipped, or `-` for standard input.

    Yields:
        The 1-based line number, and the stripped text or the error from `join_fragments`.

    Raises:
        InputError: If the remainder of the file cannot be read.
    """
    with open_text(path) as file:
        lines = join_fragments((fragment, fragment.endswith("\n")) for fragment in iterate_line_fragments(file))
        yield from ((line_number, line) for line_number, line in enumerate(lines, 1) if line)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Stream the non-blank lines of a file.

    Args:
        path: A file, which may be gzipped, or `-` for standard input.

    Yields:
        The 1-based line number and the stripped text.

    Raises:
        InputError: If a line is too long or has an invalid encoding.
    """
    for line_number, line in iterate_lines(path):
        if isinstance(line, InputError):
            raise InputError(f"{path}, line {line_number}: {line}")
        yield line_number, line


def parse_json_line(line: str) -> dict[str, Any]:
    """Decode one row of JSON Lines.

    Args:
        line: The text of the row.

    Returns:
        The decoded object.

    Raises:
        InputError: If `line` is not one JSON object, or exceeds a JSON limit.
    """
    row = decode_json(line)
    if not isinstance(row, dict):
        raise InputError("The row is not a JSON object; write it as {...}.")
    return row


@lru_cache  # a data set is opened several times, and gets one warning
def _is_cp1252_file(path: Path, modification_time: int) -> bool:
    """Apply `decode_text` to the lines that are not ASCII, within the first `MAX_SERIALIZED_CHARACTERS` bytes."""
    sample = bytearray()
    with open_binary(path) as stream:
        while len(sample) < CHUNK_SIZE and stream.tell() < MAX_SERIALIZED_CHARACTERS:
            chunk = stream.read(CHUNK_SIZE) + stream.readline(CHUNK_SIZE)
            if not chunk:
                break
            if not chunk.isascii():
                sample += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
    with suppress(InputError):  # then only the invalid rows are errors
        return sample.decode(errors="ignore").isascii() and not decode_text(bytes(sample), str(path)).isascii()
    return False


def _estimate_character_count(chunk: bytes, encoding: str) -> int:
    """Estimate from below. The floor of one character per 4 bytes bounds the memory for any byte sequence."""
    if encoding.startswith("utf-16"):
        return len(chunk) // 4
    return max(len(chunk.translate(None, _UNCOUNTED_BYTES)), len(chunk) // 4)
