"""Summarize every row of a data set: in bounded chunks, resumably, and across the processes of `accelerate launch`."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..data.loading import DataSet
from ..errors import InputError
from ..readers.conversation import aggregate_private_message_warnings
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from ..schema.results import SummaryResult
from ..utils.batching import iterate_chunks
from ..utils.files import check_output, compute_digest, is_stream, lock_output, read_metadata
from ..utils.progress import advance_progress
from .bulk_formats import OutputRow, remove_details, select_row_format
from .bulk_legacy import LegacyDigests
from .bulk_output import CompletedRow, FileWriter, StreamWriter, open_stream_writer
from .bulk_resume import ExistingOutput
from .bulk_rows import BulkRow, BulkSource, build_row_index, iterate_rows
from .bulk_settings import BulkOptions, compute_settings_digest

if TYPE_CHECKING:
    from .pipeline import SummarizationPipeline

_BAR_FORMAT = "{l_bar}{bar}| {n:.0f}/{total} [{elapsed}<{remaining}]"


@dataclass
class BulkStatistics:
    """The number of input rows, the number of `error` rows, and the first of those errors with its location."""

    row_count: int
    error_count: int = 0
    first_error: InputError | None = None


class BulkJob:
    """A bulk run. The constructor checks the input and the output without importing torch.

    Args:
        source: a data set, or directories that each hold one cluster. It is read twice: to index the rows, and to
            summarize them.
        output_path: the output file, whose suffix selects the format, or `None` for standard output.
        options: the run's options.

    Raises:
        InputError: if `source` is unreadable, empty or has only oversized rows, or `output_path` cannot be written.
        OutputExistsError: if the run would overwrite another file, or the finished output of other input rows.
    """

    def __init__(self, source: BulkSource, output_path: Path | None, options: BulkOptions) -> None:
        self._source = source
        self._output_path = output_path
        self._options = options
        self._legacy_digests = LegacyDigests(source, options)
        self._pipelines: dict[str, SummarizationPipeline] = {}
        self._row_format = select_row_format(output_path, options.include_details)
        self._output_file = None if output_path is None or is_stream(output_path) else output_path
        # Only the main process writes, and other machines need not have the output's directory.
        checked_file = self._output_file if os.environ.get("RANK", "0") == "0" else None
        if checked_file is not None:  # fail before a large input is read or downloaded
            check_output(checked_file, lambda path: "rows" in read_metadata(path), parameter="output")
        if isinstance(source, DataSet) and (str(source) == "-" or is_stream(source.path)):
            raise InputError(f"Rows cannot be read from the stream {source}; save them to a file.")
        self._row_index = build_row_index(iterate_rows(source, options.input_defaults))
        if not self._row_index.ids:
            raise InputError(f"{source} has no rows.")
        if checked_file is not None:
            self._check_existing_output(checked_file)

    def summarize_rows(self, show_progress: bool = False) -> BulkStatistics:
        """Summarize the rows that the output lacks. Every process of a distributed run must call this.

        Args:
            show_progress: whether the main process shows a progress bar on standard error.

        Returns:
            The statistics. Only the main process counts errors.

        Raises:
            InputError: if another process is writing the output, or the input changes during the run.
            OutputExistsError: if the run would discard edited rows or the results of an unfinished run.
            ModelNotFoundError: if a model is unavailable.
        """
        from accelerate.utils import gather_object  # these import torch

        from .loading import get_process_state

        state = get_process_state()
        process_count = state.num_processes
        statistics = BulkStatistics(len(self._row_index.ids))
        with aggregate_private_message_warnings(), ExitStack() as stack:
            writer = stack.enter_context(self._open_writer()) if state.is_main_process else None
            stored_indices = set(gather_object([writer.stored_row_indices if writer else []])[0])
            completed_count = len(stored_indices)

            @cache
            def get_bar() -> tqdm:
                """Create the bar on first use, so that the output of loading a model precedes it."""
                is_hidden = not (show_progress and state.is_main_process)
                bar = tqdm(
                    total=statistics.row_count, initial=completed_count, bar_format=_BAR_FORMAT, disable=is_hidden
                )
                return stack.enter_context(bar)

            pending_rows = self._iterate_pending_rows(stored_indices)
            for chunk in iterate_chunks(pending_rows, lambda item: len(item[1].identity), process_count):
                local_outcomes = self._summarize_chunk(
                    [row for _, row in chunk[state.process_index :: process_count]],
                    lambda input_count: advance_progress(get_bar(), process_count * input_count),
                )
                process_outcomes = gather_object([local_outcomes])
                if writer:
                    outcomes = [process_outcomes[i % process_count][i // process_count] for i in range(len(chunk))]
                    with tqdm.external_write_mode():  # the rows and the bar may share a terminal
                        writer.append_rows(list(self._build_rows(chunk, outcomes, statistics)))
                    completed_count += len(chunk)
                    get_bar().update(completed_count - get_bar().n)
            get_bar().refresh()
        return statistics

    def _check_existing_output(self, path: Path) -> ExistingOutput:
        return ExistingOutput(path, self._row_format, self._row_index, self._legacy_digests, self._options.overwrite)

    @contextmanager
    def _open_writer(self) -> Iterator[FileWriter | StreamWriter]:
        path = self._output_file
        if path is None:
            with open_stream_writer(self._output_path, self._row_format) as stream_writer:
                yield stream_writer
            return
        with lock_output(path):
            existing_output = self._check_existing_output(path)
            settings_digest = compute_settings_digest(self._source, self._options)
            plan = existing_output.build_resume_plan(settings_digest)
            writer = FileWriter(path, self._row_format, self._row_index, settings_digest, existing_output, plan)
            yield writer
            writer.finish_output()

    def _iterate_pending_rows(self, stored_indices: Container[int]) -> Iterator[tuple[int, BulkRow]]:
        rows = iterate_rows(self._source, self._options.input_defaults)
        for index, (row, expected_id) in enumerate(itertools.zip_longest(rows, self._row_index.ids)):
            if row is None or repr(row.id) != repr(expected_id):  # NaN is not equal to itself
                raise InputError(f"{self._source} changed during the run, at row {index + 1}; run it again.")
            if index not in stored_indices:
                yield index, row

    def _summarize_chunk(
        self, rows: Sequence[BulkRow], report_progress: Callable[[float], None]
    ) -> list[SummaryResult | InputError]:
        from .loading import load_pipeline, select_checkpoint

        options = self._options
        outcomes: dict[int, SummaryResult | InputError] = {}
        sources_by_model: dict[str, dict[int, Conversation | Cluster]] = defaultdict(dict)
        for index, row in enumerate(rows):
            try:
                source = self._apply_selection(row.parse_input())
            except InputError as error:
                outcomes[index] = error
            except Exception as error:  # parsing depends on this row alone, so the other rows are unaffected
                outcomes[index] = InputError(f"{type(error).__name__}: {error}")
            else:
                sources_by_model[options.model or select_checkpoint(source)][index] = source
        for model, sources in sources_by_model.items():
            if model not in self._pipelines:
                self._pipelines[model] = load_pipeline(model, options.backbone, options.exact)
            summarizer = self._pipelines[model]
            for index in list(sources) if summarizer.answers_queries else ():  # other models ignore a row's query
                try:
                    sources[index] = rows[index].attach_query(sources.pop(index))
                except InputError as error:
                    outcomes[index] = error
            report_progress(0)
            results = summarizer(
                list(sources.values()), max_words=options.max_words, progress=report_progress, keep_going=True
            )
            for index, result in zip(sources, results, strict=True):
                outcomes[index] = InputError(result["error"]) if "error" in result else result
        return [outcomes[index] for index in range(len(rows))]

    def _apply_selection(self, source: Conversation | Cluster) -> Conversation | Cluster:
        selection = self._options.selection
        if isinstance(source, Conversation):
            return selection.apply(source, ignore_missing_speakers=True)
        if selection:
            raise InputError("The row has documents, and speaker names and time ranges apply only to conversations.")
        return source

    def _build_rows(
        self,
        chunk: Sequence[tuple[int, BulkRow]],
        outcomes: Sequence[SummaryResult | InputError],
        statistics: BulkStatistics,
    ) -> Iterator[CompletedRow]:
        """Yield the output row for each outcome, and add the errors to `statistics`."""
        for (index, row), outcome in zip(chunk, outcomes, strict=True):
            fields: OutputRow
            if isinstance(outcome, InputError):
                error = InputError(f"{row.location}: {outcome}", outcome.parameter)
                statistics.error_count += 1
                statistics.first_error = statistics.first_error or error
                fields = {"error": str(error)}
            else:
                fields = outcome if self._options.include_details else remove_details(outcome)
            yield CompletedRow(index, compute_digest(row.identity.encode()), {"id": row.id, **fields})
