"""Time tgdga against CTranslate2 and Transformers on validation data.

python benchmarks/run.py DATA [--only minutes dialogue cluster start tokenizers training]

DATA contains validation.jsonl.gz in minutes/, samsum/ and multi-news/. See docs/results/speed.md.
"""

import argparse
import itertools
import random
import statistics
from functools import partial
from pathlib import Path

import overheads
import systems
import transformers
from measuring import SystemRunner, measure_latency, measure_throughput
from preparation import compute_minutes_selections, compute_selections, prepare_model_paths

from modeling_tgdga.data.loading import DataSet

# At module level, so that it also applies to the worker processes.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def create_ctranslate2_runners(paths, inputs, settings):
    return [
        SystemRunner(
            f"CTranslate2 int8, workers {worker_count}, batch {batch_size}",
            partial(systems.build_ctranslate2, paths, worker_count, batch_size),
            inputs,
        )
        for worker_count, batch_size in settings
    ]


def measure_minutes(arguments):
    paths = prepare_model_paths(arguments.minutes_model, arguments.work)
    rows = read_validation_rows(arguments.data_directory / "minutes", None)
    dialogues = [row["dialogue"] for row in random.Random(0).sample(rows, arguments.conversations)]
    generator = SystemRunner("tgdga", partial(systems.build_minutes_generator, paths), dialogues)
    generator.measure_seconds(dialogues)
    selections = compute_minutes_selections(paths, dialogues, generator.summaries)
    source_length = statistics.mean(len(selection.source_ids) for selection in selections)
    target_length = statistics.mean(selection.target_length for selection in selections)
    print(f"{source_length:.0f} source and {target_length:.0f} target tokens on average")
    two_workers, one_worker = create_ctranslate2_runners(paths, selections, [(2, 8), (1, 16)])
    measure_latency([generator, one_worker], min(arguments.single_rows, len(dialogues)))
    measure_throughput([generator, two_workers], None, arguments.rounds)


def measure_dialogues(arguments):
    paths = prepare_model_paths("tgdga-samsum", arguments.work)
    dialogues = [row["dialogue"] for row in arguments.dialogue_rows]
    references = [row["summary"] for row in arguments.dialogue_rows]
    pipeline = SystemRunner("tgdga pipeline", partial(systems.build_pipeline, paths), dialogues)
    quantized = SystemRunner(
        "modeling_tgdga.generate, quantize=True", partial(systems.build_quantized_generate, paths), dialogues
    )
    *two_workers, one_worker = create_ctranslate2_runners(paths, dialogues, [(2, 8), (2, 16), (1, 16)])
    baseline = SystemRunner(
        "model.generate, fp32", partial(systems.build_transformers_generate, paths), dialogues[: arguments.single_rows]
    )
    measure_latency([pipeline, quantized, one_worker, baseline], len(baseline.inputs))
    measure_throughput([pipeline, quantized, *two_workers, one_worker, baseline], references, arguments.rounds)


def measure_clusters(arguments):
    paths = prepare_model_paths("memsum-news", arguments.work)
    clusters = [{"documents": row["documents"]} for row in arguments.cluster_rows]
    references = [row["summary"] for row in arguments.cluster_rows]
    pipeline = SystemRunner("tgdga pipeline", partial(systems.build_pipeline, paths), clusters)
    pipeline.measure_seconds(clusters)
    selections = compute_selections(paths, clusters, pipeline.summaries)
    *two_workers, one_worker = create_ctranslate2_runners(paths, selections, [(2, 4), (2, 8), (1, 8)])
    baseline = SystemRunner("model.generate, fp32", partial(systems.build_transformers_generate, paths), clusters[:4])
    bart = SystemRunner("truncated bart-large-cnn, fp32", partial(systems.build_truncated_bart, paths), clusters[:4])
    measure_latency([pipeline, one_worker, baseline, bart], len(baseline.inputs))
    measure_throughput([pipeline, *two_workers], references, arguments.rounds)


BENCHMARKS = {
    "minutes": measure_minutes,
    "dialogue": measure_dialogues,
    "cluster": measure_clusters,
    "start": overheads.measure_startup,
    "tokenizers": overheads.measure_preprocessing,
    "training": overheads.measure_training_steps,
}


def read_validation_rows(corpus_directory, row_count):
    return [row.fields for row in itertools.islice(DataSet(corpus_directory / "validation.jsonl.gz"), row_count)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--minutes-model", default="tgdga-minutes", help="a bundled name or a directory")
    parser.add_argument("--conversations", type=int, default=32, help="the inputs of the minutes benchmark")
    parser.add_argument("--dialogues", type=int, default=256)
    parser.add_argument("--single-rows", type=int, default=24, help="the dialogues that are timed one at a time")
    parser.add_argument("--clusters", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path("runs/benchmarks"), help="for 8 GB of converted weights")
    arguments = parser.parse_args()
    arguments.dialogue_rows = read_validation_rows(arguments.data_directory / "samsum", arguments.dialogues)
    arguments.cluster_rows = read_validation_rows(arguments.data_directory / "multi-news", arguments.clusters)
    for name in arguments.only:
        print(f"\n== {name}", flush=True)
        BENCHMARKS[name](arguments)


if __name__ == "__main__":
    main()
