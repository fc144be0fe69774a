"""Detect missing, truncated and corrupt cache files without reading large files on every use."""

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from .files import write_atomically

_CHUNK_SIZE = 2**20
# Smaller files are read on every verification, which takes milliseconds.
_MIN_STAT_ONLY_SIZE = 2**23


def record_checksums(paths: Iterable[Path], record_path: Path) -> None:
    """Flush files to disk, and record their checksums, sizes and timestamps.

    Args:
        paths: files in the directory of `record_path`, at their final location.
        record_path: the JSON file to write.
    """
    record = {}
    for path in paths:
        with path.open("ab") as stream:
            os.fsync(stream.fileno())  # otherwise a power failure could lose the content and keep the timestamps
        record[path.name] = {"stat": _read_stat(path), "crc32": _compute_checksum(path)}
    _write_record(record, record_path)


def verify_checksums(record_path: Path) -> bool:
    """Check the files that `record_checksums` recorded.

    A large file is read only if its size, modification time or status change time differs from the record.

    Args:
        record_path: the JSON file that `record_checksums` wrote.

    Returns:
        Whether the record is readable and every file has its recorded content.
    """
    try:
        record = json.loads(record_path.read_bytes())
        current_record = {}
        for name, entry in record.items():
            path = record_path.with_name(name)
            stat = _read_stat(path)
            needs_checksum = stat != entry["stat"] or stat["size"] < _MIN_STAT_ONLY_SIZE
            if needs_checksum and _compute_checksum(path) != entry["crc32"]:
                return False
            current_record[name] = {**entry, "stat": stat}
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):  # a file is missing, or a bad record
        return False
    if current_record != record:  # the cache was copied
        with suppress(OSError):  # a read-only cache is valid, and is read again next time
            _write_record(current_record, record_path)
    return bool(record)


def _read_stat(path: Path) -> dict[str, int]:
    stat = path.stat()
    return {"size": stat.st_size, "mtime_ns": stat.st_mtime_ns, "ctime_ns": stat.st_ctime_ns}


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        for chunk in iter(partial(stream.read, _CHUNK_SIZE), b""):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _write_record(record: Mapping[str, object], record_path: Path) -> None:
    with write_atomically(record_path) as temporary_path:
        temporary_path.write_text(json.dumps(record, indent=1), encoding="utf-8")
