"""Time systems alternately, each in its own process, and print their ratios to the first."""

import multiprocessing
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from modeling_tgdga.evaluation.rouge import score_rows

_worker_system = None


class SystemRunner:
    """A loaded and warmed-up system in a worker process, with the inputs that it is timed on."""

    def __init__(self, name, build_system, inputs):
        self.name = name
        self.inputs = inputs
        context = multiprocessing.get_context("spawn")
        self._executor = ProcessPoolExecutor(1, context, _initialize_worker, (build_system,))
        self.measure_seconds(inputs[-1:])

    def measure_seconds(self, inputs):
        """Summarize `inputs`, store `summaries` and `peak_gigabytes`, and return the elapsed time."""
        seconds, self.summaries, self.peak_gigabytes = self._executor.submit(_run_worker_system, inputs).result()
        return seconds


def measure_throughput(runners, references, round_count):
    """Pass each system all its inputs at once. A shared machine's speed drifts, so ratios are taken within a round."""
    rounds = [
        [runner.measure_seconds(runner.inputs) / len(runner.inputs) for runner in runners] for _ in range(round_count)
    ]
    rouge_types = ("rouge1", "rouge2") if references else ()
    _print_header("batched", "median s", "ratio", "rows", "words", "peak GB", "ratio range", *rouge_types)
    for index, runner in enumerate(runners):
        durations = [round_durations[index] for round_durations in rounds]
        ratios = [round_durations[index] / round_durations[0] for round_durations in rounds]
        scores = (
            score_rows(runner.summaries, references[: len(runner.inputs)], rouge_types).mean(0) if references else ()
        )
        _print_row(
            runner.name,
            *_format_measurement(statistics.median(durations), statistics.median(ratios), runner.summaries),
            f"{runner.peak_gigabytes:.1f}",
            f"{min(ratios):.2f}-{max(ratios):.2f}",
            *(f"{score:.2f}" for score in scores),
        )


def measure_latency(runners, row_count):
    """Pass the systems one input at a time, alternately."""
    durations = {runner: [] for runner in runners}
    summaries = {runner: [] for runner in runners}
    for index in range(row_count):
        for runner in runners:
            durations[runner].append(runner.measure_seconds([runner.inputs[index]]))
            summaries[runner] += runner.summaries
    _print_header("single", "mean s", "ratio", "rows", "words")
    for runner in runners:
        seconds = statistics.mean(durations[runner])
        ratio = seconds / statistics.mean(durations[runners[0]])
        _print_row(runner.name, *_format_measurement(seconds, ratio, summaries[runner]))


def _initialize_worker(build_system):
    global _worker_system
    _worker_system = build_system()


def _run_worker_system(inputs):
    start = time.perf_counter()
    summaries = _worker_system(inputs)
    seconds = time.perf_counter() - start
    peak_kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return seconds, summaries, peak_kilobytes / 2**20


def _format_measurement(seconds, ratio, summaries):
    mean_word_count = statistics.mean(len(summary.split()) for summary in summaries)
    return f"{seconds:.3f}", f"{ratio:.2f}", len(summaries), f"{mean_word_count:.1f}"


def _print_header(*cells):
    print()
    _print_row(*cells)


def _print_row(name, *cells):
    print(f"{name:<46}", *(f"{cell:>11}" for cell in cells), flush=True)
