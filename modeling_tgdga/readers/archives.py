"""Uniform access to the files of an export, which is a directory or a zip file."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import InputError
from .files import InputFile, MemoryFile, read_stream
from .limits import MAX_CONTAINER_BYTES, MAX_SERIALIZED_CHARACTERS, check_size

_UTF8_NAME_FLAG = 0x800
_OFFICE_MANIFEST_NAMES = ("[Content_Types].xml", "mimetype")  # Office Open XML; OpenDocument and EPUB


@dataclass(frozen=True)
class Archive:
    """The files of an export.

    Args:
        path: The directory or zip file. It is only a name if the zip file is a `MemoryFile`.
        sizes: The uncompressed size in bytes of each member, by relative path.
        open_member: Opens a member for reading.
    """

    path: Path
    sizes: dict[PurePosixPath, int]
    open_member: Callable[[PurePosixPath], IO[bytes]]

    @property
    def members(self) -> list[PurePosixPath]:
        """The relative paths of the files that are not hidden, sorted."""
        return sorted((member for member in self.sizes if not member.name.startswith(".")), key=str)

    def read_members(
        self, members: Sequence[PurePosixPath], max_characters: int = MAX_SERIALIZED_CHARACTERS
    ) -> dict[PurePosixPath, str]:
        """Read and decode files.

        Args:
            members: The files to read.
            max_characters: The length limit of each file that is not JSON.

        Returns:
            The text of each file.

        Raises:
            InputError: If the files exceed `MAX_SERIALIZED_CHARACTERS` bytes in total, or `read_stream` rejects one.
        """
        check_size(sum(self.sizes[member] for member in members), MAX_SERIALIZED_CHARACTERS, str(self.path))
        texts = {}
        for member in members:
            with self.open_member(member) as stream:
                texts[member] = read_stream(stream, f"{self.path}/{member}", max_characters, MAX_SERIALIZED_CHARACTERS)
        return texts

    def iterate_files(
        self, members: Sequence[PurePosixPath], max_bytes: int = MAX_CONTAINER_BYTES
    ) -> Iterator[MemoryFile]:
        """Read `members` one at a time, without decoding them.

        Raises:
            InputError: If they exceed `max_bytes` in total.
        """
        check_size(sum(self.sizes[member] for member in members), max_bytes, str(self.path))
        for member in members:
            with self.open_member(member) as stream:
                # Without a size, `zipfile` decompresses a member whose size is understated in one step.
                yield MemoryFile(f"{self.path}/{member}", stream.read(self.sizes[member] + 1))


def is_archive(file: InputFile) -> bool:
    """Return whether `file` is a directory or a zip file. An office document is not, although it is a zip file."""
    if isinstance(file, Path) and not file.is_file():
        return file.is_dir()
    if not zipfile.is_zipfile(_get_zip_source(file)):
        return False
    with open_archive(file) as archive:
        return not any(PurePosixPath(name) in archive.sizes for name in _OFFICE_MANIFEST_NAMES)


@contextmanager
def open_archive(file: InputFile) -> Iterator[Archive]:
    """Open a directory or a zip file.

    Raises:
        InputError: If the zip file is corrupt, is encrypted or uses a compression method other than deflate.
    """
    if isinstance(file, Path) and file.is_dir():
        yield _index_directory(file)
        return
    try:
        with zipfile.ZipFile(_get_zip_source(file)) as zip_file:
            yield _index_zip_file(Path(str(file)), zip_file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise InputError(f"{file} is a binary file that cannot be unzipped: {error}") from error


def _get_zip_source(file: InputFile) -> Path | IO[bytes]:
    return io.BytesIO(file.content) if isinstance(file, MemoryFile) else file


def _index_directory(directory: Path) -> Archive:
    files = [*directory.glob("*"), *directory.glob("*/*.json")]
    # The directory may be one channel of a Slack export.
    files += [directory / ".." / name for name in ("users.json", "org_users.json") if not (directory / name).exists()]
    sizes = {PurePosixPath(*file.relative_to(directory).parts): file.stat().st_size for file in files if file.is_file()}
    return Archive(directory, sizes, lambda member: (directory / member).open("rb"))


def _index_zip_file(path: Path, zip_file: zipfile.ZipFile) -> Archive:
    entries = {_decode_member_path(entry): entry for entry in zip_file.infolist() if not entry.is_dir()}

    def open_member(member: PurePosixPath) -> IO[bytes]:
        # `zipfile` bounds the output of each read for these two methods only.
        if entries[member].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path}/{member} is not compressed with deflate; extract the zip file first.")
        if entries[member].header_offset < 0:
            raise zipfile.BadZipFile(f"{member} has a negative offset")
        return zip_file.open(entries[member])

    return Archive(path, {member: entry.file_size for member, entry in entries.items()}, open_member)


def _decode_member_path(entry: zipfile.ZipInfo) -> PurePosixPath:
    """Recover a UTF-8 name that `zipfile` decoded as cp437 because the archiver did not set the UTF-8 flag."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePosixPath(name)
