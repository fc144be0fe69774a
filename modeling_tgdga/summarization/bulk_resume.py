"""Decide which lines of an existing bulk output a run keeps, and whether it may discard the others.

The metadata beside an output starts with a JSON header: `format`, `rows` (the input's digest), `settings` (the
settings' digest) and `total` (the row count). Each further line is a `LineRecord`. Metadata without `format` is from
tgdga 0.1.0, and has no records.
"""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import OutputExistsError
from ..utils.files import check_output, compute_digest, get_metadata_path, open_file, read_metadata
from .bulk_formats import RowFormat
from .bulk_legacy import LegacyDigests
from .bulk_rows import RowIndex

_GZIP_MAGIC = b"\x1f\x8b"


class LineRecord(NamedTuple):
    """States that a run with these settings generated this output line from this input row."""

    line_digest: str
    row_digest: str
    settings_digest: str


class StoredLine(NamedTuple):
    """A complete line of an output file. `is_recorded` is false for a line that tgdga has no record of writing."""

    line_index: int
    digest: str
    encoded_id: str
    is_error: bool
    is_recorded: bool


class ResumePlan(NamedTuple):
    """What a run reuses.

    Args:
        output_rows: maps the index of each retained line of the output to the index of its input row.
        staged_rows: the same for the staging file.
        records: the records of the retained lines, other than the edited ones.
        edited_row_count: the number of retained lines that were modified after they were written.
        replaces_results: whether the output holds results that the run discards.
    """

    output_rows: dict[int, int]
    staged_rows: dict[int, int]
    records: list[LineRecord]
    edited_row_count: int
    replaces_results: bool


class ExistingOutput:
    """The state of an output file before a run. The file need not exist.

    Args:
        path: the output file.
        row_format: its format.
        row_index: the run's input rows.
        legacy_digests: the run's digests in the metadata format of tgdga 0.1.0.
        overwrite: whether results that do not match the input or the settings may be replaced.

    Raises:
        InputError: if `path` cannot be written.
        OutputExistsError: if tgdga did not write the file, or if it is finished, its input changed and `overwrite`
            is false.
    """

    def __init__(
        self, path: Path, row_format: RowFormat, row_index: RowIndex, legacy_digests: LegacyDigests, overwrite: bool
    ) -> None:
        self._path = path
        self._row_format = row_format
        self._row_index = row_index
        self._overwrite = overwrite
        self.header = read_metadata(path)
        self.records = _read_records(path)
        self._recorded_digests = {record.line_digest for record in self.records}
        self._legacy_digests = legacy_digests
        self._is_legacy = "rows" in self.header and "format" not in self.header
        input_digest = legacy_digests.input_digest if self._is_legacy else row_index.input_digest
        self._has_same_input = self.header.get("rows") == input_digest

        lines = self._read_lines(path) if "rows" in self.header else None
        check_output(path, lambda _: lines is not None, parameter="output")
        self._is_finished = len(lines or ()) >= self.header.get("total", 1)
        self._results = [line for line in lines or () if not line.is_error]  # error rows are always retried
        if self._results and self._is_finished and not (self._has_same_input or overwrite):
            raise OutputExistsError(
                f"{path} is the finished output of other input rows and would be overwritten; choose another path or "
                "allow overwriting.",
                "overwrite",
            )

    def build_resume_plan(self, settings_digest: str) -> ResumePlan:
        """Match the stored results to the input rows.

        Args:
            settings_digest: the digest of the run's settings.

        Returns:
            The plan.

        Raises:
            OutputExistsError: if the run would discard edited rows, or results of an unfinished run, and `overwrite`
                is false.
        """
        settings_digests = self._legacy_digests.iterate_settings_digests() if self._is_legacy else [settings_digest]
        is_same_run = self._has_same_input and self.header.get("settings") in settings_digests
        matcher = _RowMatcher(self._row_index, self.records, settings_digest)
        output_rows = matcher.match_by_record(self._results)
        staged_rows = matcher.match_by_record(self._read_lines(get_staging_path(self._path)) or ())

        unrecorded_lines = [line for line in self._results if not line.is_recorded]
        rows_by_id = {}
        if is_same_run and unrecorded_lines and not self._overwrite:
            rows_by_id = matcher.match_by_id(unrecorded_lines, self._row_format, trust_content=self._is_legacy)
        output_rows |= rows_by_id

        discarded_lines = [line for line in self._results if line.line_index not in output_rows]
        self._check_discarded_lines(discarded_lines, is_same_run)
        edited_row_count = 0 if self._is_legacy else len(rows_by_id)
        return ResumePlan(output_rows, staged_rows, matcher.matched_records, edited_row_count, bool(discarded_lines))

    def _check_discarded_lines(self, lines: list[StoredLine], is_same_run: bool) -> None:
        if not self._is_legacy:
            edited_lines = [line for line in lines if not line.is_recorded]
        elif is_same_run:
            input_ids = set(map(self._row_format.encode_id, self._row_index.ids))
            edited_lines = [line for line in lines if line.encoded_id not in input_ids]
        else:
            edited_lines = []
        if edited_lines and not (self._is_legacy or any(line.is_recorded for line in self._results)):
            check_output(self._path, parameter="output")  # the metadata is left over from another file
        if self._overwrite:
            return
        if edited_lines:
            raise OutputExistsError(
                f"{self._path} has {len(edited_lines)} edited rows that would be overwritten, the first with id "
                f"{edited_lines[0].encoded_id}; choose another path or allow overwriting.",
                "overwrite",
            )
        # In the same run, a discarded line is a duplicate or has an ambiguous id, and its row is generated again.
        if lines and not (is_same_run or self._is_finished):
            raise OutputExistsError(
                f"{self._path} holds an unfinished run with other rows, options or weights, and {len(lines)} results "
                "would be overwritten; repeat that run, choose another path or allow overwriting.",
                "overwrite",
            )

    def _read_lines(self, path: Path) -> list[StoredLine] | None:
        """Return the complete rows of `path`, or `None` if it holds anything but output rows."""
        if path.suffix.lower() == ".gz" and path.is_file():
            with path.open("rb") as file:
                if not _GZIP_MAGIC.startswith(file.read(len(_GZIP_MAGIC))):
                    return None
        header = self._row_format.header
        stored_lines = []
        for line_index, (line, is_terminated) in enumerate(iterate_lines(path)):
            if line in (b"", header) or (not is_terminated and header.startswith(line)):
                continue
            digest = compute_digest(line)
            decoded_line = self._row_format.decode_line(line)
            if decoded_line is not None:
                stored_lines.append(StoredLine(line_index, digest, *decoded_line, digest in self._recorded_digests))
            elif is_terminated or not self._row_format.is_partial_line(line, line_index == 0):
                return None
        return stored_lines


class _RowMatcher:
    """Assigns stored lines to input rows, at most one line to each row."""

    def __init__(self, row_index: RowIndex, records: Iterable[LineRecord], settings_digest: str) -> None:
        self._row_index = row_index
        self._settings_digest = settings_digest
        self.matched_records: list[LineRecord] = []
        # The lists are reversed, so that `pop` returns the first element.
        self._pending_rows: dict[str, list[int]] = defaultdict(list)
        for index in reversed(range(len(row_index.row_digests))):
            self._pending_rows[row_index.row_digests[index]].append(index)
        self._records_by_line: dict[str, list[LineRecord]] = defaultdict(list)
        for record in reversed(list(records)):
            if record.settings_digest == settings_digest:
                self._records_by_line[record.line_digest].append(record)

    def match_by_record(self, lines: Iterable[StoredLine]) -> dict[int, int]:
        """Match each line to the row that it was generated from, wherever either of them is now."""
        rows_by_line = {}
        for line in lines:
            records = [] if line.is_error else self._records_by_line[line.digest]
            while records and line.line_index not in rows_by_line:
                record = records.pop()
                if row_indices := self._pending_rows[record.row_digest]:
                    rows_by_line[line.line_index] = row_indices.pop()
                    self.matched_records.append(record)
        return rows_by_line

    def match_by_id(self, lines: Iterable[StoredLine], row_format: RowFormat, trust_content: bool) -> dict[int, int]:
        """Match each id that exactly one line and one pending row have. `trust_content` records the line."""
        rows_by_id = defaultdict(list)
        for row_indices in self._pending_rows.values():
            for index in row_indices:
                rows_by_id[row_format.encode_id(self._row_index.ids[index])].append(index)
        lines_by_id = defaultdict(list)
        for line in lines:
            lines_by_id[line.encoded_id].append(line)

        rows_by_line = {}
        for encoded_id, (line, *other_lines) in lines_by_id.items():
            if not other_lines and len(rows_by_id[encoded_id]) == 1:
                (index,) = rows_by_id[encoded_id]
                rows_by_line[line.line_index] = index
                if trust_content:
                    row_digest = self._row_index.row_digests[index]
                    self.matched_records.append(LineRecord(line.digest, row_digest, self._settings_digest))
        return rows_by_line


def get_staging_path(path: Path) -> Path:
    """Return the hidden file that collects the replacement of the output `path`."""
    return Path(f"{get_metadata_path(path)}.partial")


def iterate_lines(path: Path) -> Iterator[tuple[bytes, bool]]:
    """Yield each line of `path` without its terminator, and whether it had one.

    A missing file has no lines, and a gzip stream ends where an interrupted write truncated it.
    """
    if path.is_file():
        with suppress(EOFError, zlib.error, gzip.BadGzipFile), open_file(path, "rb") as file:
            for line in file:
                yield line.rstrip(b"\r\n"), line.endswith(b"\n")


def _read_records(path: Path) -> list[LineRecord]:
    lines = iterate_lines(get_metadata_path(path))
    next(lines, None)  # the header
    fields = (line.decode(errors="replace").split() for line, is_terminated in lines if is_terminated)
    return [LineRecord(*values) for values in fields if len(values) == len(LineRecord._fields)]
