"""Batch the generation requests of concurrent HTTP requests, and run one batch at a time."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Row = TypeVar("Row")
Output = TypeVar("Output")
BatchFunction = Callable[[list[Row]], Mapping[int, Output]]  # returns the output of each row, by index

# The clients of a batch often send their next requests at once. Unless the scheduler waits for those, the first one
# runs alone, and the clients remain split over several small batches.
_REFILL_TIMEOUT_FRACTION = 0.1  # of the duration of that batch
_MAX_REFILL_TIMEOUT = 0.5
_IDLE_BATCH_DELAY = 0.02  # seconds, for the rest of a burst that reaches an idle server


@dataclass(eq=False)
class _Job(Generic[Row, Output]):
    key: Hashable
    run_batch: BatchFunction[Row, Output]
    rows: deque[tuple[int, Row]]
    outcomes: asyncio.Queue[dict[int, Output] | Exception] = field(default_factory=asyncio.Queue)


class BatchScheduler:
    """Runs batches in one worker thread. All methods must be called in the same event loop.

    Keys take turns, and so do the jobs of a key. A job therefore waits for one batch of each other key, however many
    rows that key has queued.

    Args:
        batch_size: The maximum row count of a batch. One job fills at most half of it.
        record_batch: Called after each batch with its row count and its duration in seconds.
    """

    def __init__(self, batch_size: int, record_batch: Callable[[int, float], None]) -> None:
        self._batch_size = batch_size
        self._record_batch = record_batch
        self._jobs: list[_Job[Any, Any]] = []  # in order of priority
        self._job_added = asyncio.Event()

    async def iterate_outputs(
        self, key: Hashable, run_batch: BatchFunction[Row, Output], rows: Mapping[int, Row]
    ) -> AsyncGenerator[dict[int, Output]]:
        """Queue a job. Closing or cancelling the generator discards the rows that have not started.

        Args:
            key: Jobs with equal keys may share a batch, which the `run_batch` of any of them then runs.
            run_batch: Computes a batch.
            rows: The rows by index, in the order in which to run them.

        Yields:
            The outputs of the job's rows in each batch, by index.

        Raises:
            Exception: The error of a batch that consisted of this job's rows alone.
        """
        job = _Job(key, run_batch, deque(rows.items()))
        remaining_count = len(rows)
        if remaining_count:
            self._jobs.append(job)
            self._job_added.set()
        try:
            while remaining_count:
                outcome = await job.outcomes.get()
                if isinstance(outcome, Exception):
                    raise outcome
                remaining_count -= len(outcome)
                yield outcome
        finally:
            with suppress(ValueError):
                self._jobs.remove(job)

    async def run_batches(self) -> None:
        """Process the queue until the task is cancelled."""
        with ThreadPoolExecutor(1, "generation") as executor:
            while True:
                if not self._jobs:
                    await self._wait_for_jobs(1)
                    await asyncio.sleep(_IDLE_BATCH_DELAY)
                    continue
                start = time.monotonic()
                finished_count = await self._run_next_batch(executor)
                timeout = min(_REFILL_TIMEOUT_FRACTION * (time.monotonic() - start), _MAX_REFILL_TIMEOUT)
                expected_count = min(len(self._jobs) + finished_count, self._batch_size)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wait_for_jobs(expected_count), timeout)

    async def _wait_for_jobs(self, job_count: int) -> None:
        while len(self._jobs) < job_count:
            self._job_added.clear()
            await self._job_added.wait()

    async def _run_next_batch(self, executor: ThreadPoolExecutor) -> int:
        """Run a batch for the first job's key, move that key to the end, and return the number of finished jobs."""
        key, run_batch = self._jobs[0].key, self._jobs[0].run_batch
        rows_by_job = self._take_rows([job for job in self._jobs if job.key == key])
        rows = [row for job_rows in rows_by_job.values() for _, row in job_rows]
        start = time.monotonic()
        try:
            outputs = await asyncio.get_running_loop().run_in_executor(executor, run_batch, rows)
        except Exception as error:
            for job, job_rows in rows_by_job.items():
                if len(rows_by_job) == 1:
                    job.rows.clear()
                    job.outcomes.put_nowait(error)
                else:  # repeat each job alone, so that only the cause of the error fails
                    job.key = object()
                    job.rows.extendleft(reversed(job_rows))
        else:
            self._record_batch(len(rows), time.monotonic() - start)
            ordered_outputs = (outputs[index] for index in range(len(rows)))
            for job, job_rows in rows_by_job.items():
                job.outcomes.put_nowait({index: next(ordered_outputs) for index, _ in job_rows})
        unfinished_jobs = (job for job in self._jobs if job.rows)
        self._jobs = sorted(unfinished_jobs, key=lambda job: (job.key == key, job in rows_by_job))
        return sum(not job.rows for job in rows_by_job)

    def _take_rows(self, jobs: Sequence[_Job[Row, Output]]) -> dict[_Job[Row, Output], list[tuple[int, Row]]]:
        rows_by_job = {}
        capacity = self._batch_size
        for job in jobs:
            if row_count := min(len(job.rows), max(self._batch_size // 2, 1), capacity):
                rows_by_job[job] = [job.rows.popleft() for _ in range(row_count)]
                capacity -= row_count
        return rows_by_job
