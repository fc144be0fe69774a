"""Measure the time and peak memory of `tgdga summarize` in a new process, on inputs of increasing size. Linux only.

python benchmarks/scaling.py cluster articles.jsonl.gz                 10, 100 and 1,000 documents of 600 words
python benchmarks/scaling.py conversation qmsum/validation.jsonl.gz    meetings joined to 10,000 and 100,000 words
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from modeling_tgdga.data.loading import DataSet

DOCUMENT_WORD_COUNT = 600


def write_cluster(dataset, document_count, directory):
    """Write the documents to `directory`, and return the command's input arguments."""
    articles = (row.get_value("article").split() for row in dataset)
    documents = [" ".join(words[:DOCUMENT_WORD_COUNT]) for words in articles if len(words) >= DOCUMENT_WORD_COUNT]
    for index in range(document_count):
        (directory / f"{index}.txt").write_text(documents[index], encoding="utf-8")
    return ["--cluster", directory]


def write_conversation(dataset, word_count, directory):
    """Write the joined meetings to `directory`, and return the command's input arguments."""
    lines = [line for row in dataset for line in row.get_value("dialogue").splitlines()]
    totals = itertools.accumulate(sum(any(map(str.isalnum, word)) for word in line.split()) for line in lines)
    path = directory / "meeting.txt"
    path.write_text("\n".join(lines[: sum(total <= word_count for total in totals)]), encoding="utf-8")
    return [path]


BENCHMARKS = {  # the input writer, the default sizes and their unit
    "cluster": (write_cluster, (10, 100, 1000), "documents"),
    "conversation": (write_conversation, (10_000, 100_000), "words"),
}


def measure_command(command_arguments):
    command = [sys.executable, "-m", "modeling_tgdga", "summarize", *command_arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        word_count = len(process.stdout.read().split())
        _, wait_status, usage = os.wait4(process.pid, 0)
    if exit_code := os.waitstatus_to_exitcode(wait_status):
        raise subprocess.CalledProcessError(exit_code, command)
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB, {word_count} words generated"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("dataset", type=Path, help="rows with `article` for a cluster, or else `dialogue`")
    parser.add_argument("--sizes", nargs="+", type=int, help="the numbers of documents or words")
    parser.add_argument("--model", help="the model (default: that of `tgdga summarize`)")
    arguments = parser.parse_args()
    write_input, default_sizes, unit = BENCHMARKS[arguments.benchmark]
    model_arguments = ["--model", arguments.model] if arguments.model else []
    for size in arguments.sizes or default_sizes:
        with tempfile.TemporaryDirectory() as directory:
            input_arguments = write_input(DataSet(arguments.dataset), size, Path(directory))
            print(f"{size} {unit}: {measure_command([*input_arguments, *model_arguments])}", flush=True)


if __name__ == "__main__":
    main()
