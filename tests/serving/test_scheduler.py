import asyncio

import pytest

from modeling_tgdga.serving.scheduler import BatchScheduler


def run_clients(*clients, batch_size=4):
    """Run coroutine functions that take a `run_job` function, and return their results and the batches."""
    batches = []

    def run_batch(rows):
        batches.append("".join(rows))
        if "!" in rows:
            raise ValueError("invalid row")
        return dict(enumerate(map(str.upper, rows)))

    async def run_all():
        scheduler = BatchScheduler(batch_size, lambda *_: None)

        async def run_job(text, key=False):
            outputs = {}
            async for batch in scheduler.iterate_outputs(key, run_batch, dict(enumerate(text))):
                outputs |= batch
            return "".join(outputs[index] for index in range(len(text)))

        task = asyncio.create_task(scheduler.run_batches())
        results = await asyncio.gather(*(client(run_job) for client in clients), return_exceptions=True)
        task.cancel()
        return results

    return asyncio.run(run_all()), batches


def create_clients(*texts):
    """The key of a job is whether it has several rows."""
    return [lambda run_job, text=text: run_job(text, len(text) > 1) for text in texts]


@pytest.mark.parametrize(
    ("texts", "expected_batches"),
    [
        (["a", "b", "c", "d", "e"], ["abcd", "e"]),
        (["abcdef", "x"], ["ab", "x", "cd", "ef"]),
        (["aaaa", "bbbb", "cccc", "x"], ["aabb", "x", "ccaa", "bbcc"]),
        (["a", "bb", "", "c"], ["ac", "bb"]),
    ],
)
def test_scheduler_alternates_between_keys_and_jobs(texts, expected_batches):
    results, batches = run_clients(*create_clients(*texts))
    assert (results, batches) == ([text.upper() for text in texts], expected_batches)


def test_scheduler_fails_only_job_that_causes_error():
    (first, error, last), _ = run_clients(*create_clients("ab", "c!de", "fg"), batch_size=6)
    assert (first, str(error), last) == ("AB", "invalid row", "FG")


def test_scheduler_waits_for_next_request_of_finished_client(monkeypatch):
    monkeypatch.setattr("modeling_tgdga.serving.scheduler._REFILL_TIMEOUT_FRACTION", float("inf"))
    monkeypatch.setattr("modeling_tgdga.serving.scheduler._MAX_REFILL_TIMEOUT", 60)

    async def run_consecutive_jobs(run_job):
        await run_job("a")
        await asyncio.sleep(0.05)
        await run_job("d")

    _, batches = run_clients(run_consecutive_jobs, *create_clients("b", "c"), batch_size=2)
    assert batches == ["ab", "cd"]
