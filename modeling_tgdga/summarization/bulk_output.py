"""Write the rows of a bulk run, so that an interruption at any point loses no stored result."""

import itertools
import json
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from ..utils.files import compute_digest, get_metadata_path, open_file, open_output, write_atomically
from .bulk_formats import OutputRow, RowFormat
from .bulk_resume import ExistingOutput, LineRecord, ResumePlan, get_staging_path, iterate_lines
from .bulk_rows import RowIndex

logger = logging.getLogger(__name__)

_METADATA_FORMAT = 2


class CompletedRow(NamedTuple):
    """An output row, with the index and the identity digest of its input row."""

    row_index: int
    row_digest: str
    row: OutputRow


class StreamWriter:
    """Writes rows to standard output, a device or a pipe. Such a run cannot resume."""

    def __init__(self, file: IO[str], row_format: RowFormat) -> None:
        self._file = file
        self._row_format = row_format
        self.stored_row_indices: list[int] = []
        if row_format.header:
            print(row_format.header.decode(), file=file)

    def append_rows(self, rows: Sequence[CompletedRow]) -> None:
        """Write and flush `rows`."""
        for completed_row in rows:
            print(self._row_format.encode_row(completed_row.row).decode(), file=self._file)
        self._file.flush()


class FileWriter:
    """Appends rows to a file, and records in its metadata which input row each line belongs to.

    New rows follow the retained ones, and `finish_output` restores the input order. If the output holds results that
    the run discards, the rows collect in a staging file, and the output is replaced only when they are complete.
    Nothing is modified before the first row is ready, so a model that fails to load leaves no file.

    Args:
        path: the output file, which the caller has locked.
        row_format: its format.
        row_index: the run's input rows.
        settings_digest: the digest of the run's settings.
        existing_output: the state of the file before the run.
        plan: what the run reuses.
    """

    def __init__(
        self,
        path: Path,
        row_format: RowFormat,
        row_index: RowIndex,
        settings_digest: str,
        existing_output: ExistingOutput,
        plan: ResumePlan,
    ) -> None:
        self._path = path
        self._staging_path = get_staging_path(path)
        self._working_path = self._staging_path if plan.replaces_results else path
        self._row_format = row_format
        self._settings_digest = settings_digest
        self._existing_output = existing_output
        self._plan = plan
        self._header = {
            "format": _METADATA_FORMAT,
            "rows": row_index.input_digest,
            "settings": settings_digest,
            "total": len(row_index.ids),
        }
        self._records = list(plan.records)
        self._has_started = False
        # The input row of each row of the working file, in file order.
        self.stored_row_indices = sorted([*plan.output_rows.values(), *plan.staged_rows.values()])
        if plan.edited_row_count:
            logger.warning("Keeping %d rows of %s that tgdga did not write.", plan.edited_row_count, path)

    def append_rows(self, rows: Sequence[CompletedRow]) -> None:
        """Append `rows`. Their records are written first, so that every stored line has one."""
        self._start_output()
        lines = [self._row_format.encode_row(completed_row.row) for completed_row in rows]
        records = [
            LineRecord(compute_digest(line), completed_row.row_digest, self._settings_digest)
            for line, completed_row in zip(lines, rows, strict=True)
        ]
        with open_file(get_metadata_path(self._path), "at") as file:
            file.writelines(map(_format_record, records))
        with open_file(self._working_path, "ab") as file:
            file.write(b"".join(line + b"\n" for line in lines))
        self._records += records
        self.stored_row_indices += [completed_row.row_index for completed_row in rows]

    def finish_output(self) -> None:
        """Leave the complete output at its path, in input order."""
        self._start_output()
        if self._plan.replaces_results or self.stored_row_indices != sorted(self.stored_row_indices):
            rows_by_line = dict(enumerate(self.stored_row_indices, start=int(bool(self._row_format.header))))
            self._write_sorted_lines(self._path, _select_lines(self._working_path, rows_by_line))
        if self._plan.replaces_results:
            self._write_metadata(self._header, self._records)
        self._staging_path.unlink(missing_ok=True)

    def _start_output(self) -> None:
        """Reduce the working file to the retained rows, on the first call."""
        if self._has_started:
            return
        self._has_started = True
        if self._plan.replaces_results:  # the metadata describes the old output until it is replaced
            records = [*self._existing_output.records, *set(self._records).difference(self._existing_output.records)]
            self._write_metadata(self._existing_output.header, records)
            self._staging_path.touch()
            shutil.copymode(self._path, self._staging_path)
        else:
            self._write_metadata(self._header, self._records)
        retained_lines = itertools.chain(
            _select_lines(self._path, self._plan.output_rows), _select_lines(self._staging_path, self._plan.staged_rows)
        )
        self._write_sorted_lines(self._working_path, retained_lines)

    def _write_metadata(self, header: Mapping[str, object], records: Iterable[LineRecord]) -> None:
        with open_output(get_metadata_path(self._path)) as file:
            print(json.dumps(header), file=file)
            file.writelines(map(_format_record, records))

    def _write_sorted_lines(self, path: Path, indexed_lines: Iterable[tuple[int, bytes]]) -> None:
        """Atomically replace `path` with the lines in index order. Only their offsets are held in memory."""
        with tempfile.TemporaryFile(dir=self._staging_path.parent) as spool:
            offsets = {}
            for row_index, line in indexed_lines:
                offsets[row_index] = spool.tell()
                spool.write(line + b"\n")
            with write_atomically(path) as temporary_path, open_file(temporary_path, "wb") as file:
                if self._row_format.header:
                    file.write(self._row_format.header + b"\n")
                for row_index in sorted(offsets):
                    spool.seek(offsets[row_index])
                    file.write(spool.readline())


@contextmanager
def open_stream_writer(path: Path | None, row_format: RowFormat) -> Iterator[StreamWriter]:
    """Yield a writer for the device or pipe `path`, or for standard output if `path` is `None`."""
    with nullcontext(sys.stdout) if path is None else open_output(path) as file:
        yield StreamWriter(file, row_format)


def _select_lines(path: Path, rows_by_line: Mapping[int, int]) -> Iterator[tuple[int, bytes]]:
    """Yield the row index and the content of each line of `path` whose index is in `rows_by_line`."""
    for line_index, (line, _) in enumerate(iterate_lines(path)):
        if line_index in rows_by_line:
            yield rows_by_line[line_index], line


def _format_record(record: LineRecord) -> str:
    return " ".join(record) + "\n"
