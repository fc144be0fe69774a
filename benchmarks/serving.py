"""Compare the throughput of concurrent clients of `tgdga serve` with that of one bulk call of the pipeline.

python benchmarks/serving.py ROWS [--model tgdga-samsum] [--rows 64] [--clients 8] [--rounds 1]

ROWS is a data set with a `dialogue` column. Each client sends its next row when it has a response. The server runs in
another process, and is idle during the bulk call.
"""

import argparse
import itertools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2

from modeling_tgdga.cli.runtime import initialize_transformers
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.hub.constants import DEFAULT_CONVERSATION_CHECKPOINT
from modeling_tgdga.summarization.loading import load_pipeline


@contextmanager
def run_server(model):
    command = [sys.executable, "-m", "modeling_tgdga", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr:
                if "serving on" in line:
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("The server did not start.")
            with httpx2.Client(base_url=line.split()[-1], timeout=None, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def summarize_concurrently(client, dialogues, client_count):
    def send_dialogue(dialogue):
        return client.post("/summarize", json={"inputs": dialogue}).raise_for_status().json()

    with ThreadPoolExecutor(client_count) as executor:
        return list(executor.map(send_dialogue, dialogues))


def measure_seconds(function, *arguments):
    start = time.perf_counter()
    results = function(*arguments)
    return time.perf_counter() - start, results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows_path", metavar="ROWS", type=Path)
    parser.add_argument("--model", default=DEFAULT_CONVERSATION_CHECKPOINT)
    parser.add_argument("--rows", type=int, default=64)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    dialogues = [row.fields["dialogue"] for row in itertools.islice(DataSet(arguments.rows_path), arguments.rows)]

    initialize_transformers()
    summarizer = load_pipeline(arguments.model)
    summarizer(dialogues[0], max_new_tokens=2, min_length=0)  # as the server warms up
    with run_server(arguments.model) as client:
        print("bulk s/row  server s/row  relative throughput  equal results")
        for _ in range(arguments.rounds):
            bulk_seconds, bulk_results = measure_seconds(summarizer, dialogues)
            seconds, results = measure_seconds(summarize_concurrently, client, dialogues, arguments.clients)
            equal_count = sum(first == second for first, second in zip(results, bulk_results, strict=True))
            print(
                f"{bulk_seconds / len(dialogues):10.3f}  {seconds / len(dialogues):12.3f}",
                f"{bulk_seconds / seconds:20.0%}  {equal_count} of {len(dialogues)}",
            )


if __name__ == "__main__":
    main()
