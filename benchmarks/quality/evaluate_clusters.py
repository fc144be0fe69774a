"""Score MemSum on clusters, against baselines of the same length and its ablations.

python benchmarks/quality/evaluate_clusters.py rows.jsonl OUT --against lead lexrank coverage bart untrained no-query

Each baseline is truncated to MemSum's word count for that row. `untrained` is MemSum with the selection of the coverage
baseline, and `no-query` is MemSum without the rows' queries. Summaries are cached in OUT.
"""

import argparse
import json
import re
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from cluster_baselines import BASELINES
from tqdm import tqdm

from modeling_tgdga.data.columns import Row
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.evaluation.rouge import compute_bootstrap_interval, score_rows
from modeling_tgdga.summarization.loading import load_pipeline
from modeling_tgdga.utils.files import open_output

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")
NAME_OR_NUMBER_PATTERN = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+|\d+")  # deliberately independent of the name guard

load_cached_pipeline = cache(load_pipeline)


def iterate_rows(path):
    """Yield cluster rows. A QMSum meeting gives one row per specific query."""
    for row in DataSet(path):
        fields = row.fields
        for query in fields.get("specific_queries", ()):
            yield {"documents": [fields["dialogue"]], "query": query["query"], "summary": query["answer"]}
        if "documents" in fields:
            yield fields


def generate_baseline_summaries(system, rows, memsum_summaries):
    word_counts = [len(summary.split()) for summary in memsum_summaries]
    texts = BASELINES[system](rows, word_counts)
    return [" ".join(text.split()[:word_count]) for text, word_count in zip(texts, word_counts, strict=True)]


def generate_memsum_summaries(system, rows, model, max_words):
    summarizer = load_cached_pipeline(model)
    inputs = [{**row, "query": None} for row in rows] if system == "no-query" else rows
    with patch.object(summarizer.model.config, "learned_salience", system != "untrained"), tqdm(total=len(rows)) as bar:
        results = summarizer(inputs, max_words=max_words, progress=bar.update)
    return [result["summary_text"] for result in results]


def extract_ngrams(text, order):
    words = re.findall(r"[^\W_]+", text.lower())
    return list(zip(*(words[start:] for start in range(order)), strict=False))


def print_novelty(summaries, rows):
    """Print the fraction of n-grams that the sources lack, and the number of summaries with an unsupported term."""
    is_novel = {order: [] for order in (1, 2, 3, 4)}
    unsupported_count = 0
    for summary, row in zip(summaries, rows, strict=True):
        source = " ".join([*row["documents"], row.get("query") or ""])
        for order, flags in is_novel.items():
            source_ngrams = set(extract_ngrams(source, order))
            flags.extend(ngram not in source_ngrams for ngram in extract_ngrams(summary, order))
        source_terms = set(re.findall(r"[a-z]+|\d+", source.lower()))
        unsupported_count += any(term.lower() not in source_terms for term in NAME_OR_NUMBER_PATTERN.findall(summary))
    fractions = ", ".join(f"{np.mean(flags):.1%}" for flags in is_novel.values())
    print(f"novel 1- to 4-grams: {fractions}; summaries with an unsupported name or number: {unsupported_count}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--against", nargs="*", default=[], choices=[*BASELINES, "untrained", "no-query"])
    parser.add_argument("--start", type=int, help="the index of the first row, from 0")
    parser.add_argument("--stop", type=int, help="the index after the last row")
    parser.add_argument("--max-words", type=int)
    parser.add_argument("--model", default="memsum-news")
    arguments = parser.parse_args()
    rows = list(iterate_rows(arguments.dataset))[arguments.start : arguments.stop]
    references = [Row(row).get_summaries() for row in rows]
    arguments.output_directory.mkdir(parents=True, exist_ok=True)

    summaries = {}
    scores = {}
    print(f"{len(rows)} rows\n| system | words | ROUGE-1 / 2 / L | MemSum's gain in ROUGE-1 | in ROUGE-2 |")
    for system in ("memsum", *arguments.against):
        cache_path = arguments.output_directory / f"{system}.json"
        if not cache_path.exists():
            if system in BASELINES:
                texts = generate_baseline_summaries(system, rows, summaries["memsum"])
            else:
                texts = generate_memsum_summaries(system, rows, arguments.model, arguments.max_words)
            with open_output(cache_path) as file:
                json.dump(texts, file, indent=0)
        summaries[system] = json.loads(cache_path.read_text())
        scores[system] = score_rows(summaries[system], references, ROUGE_TYPES)
        # MemSum's line shows the interval of its score, and the other lines that of the paired difference.
        values = (scores["memsum"] - (0 if system == "memsum" else scores[system]))[:, :2]
        intervals = map("{:.2f} [{:.2f}, {:.2f}]".format, values.mean(0), *compute_bootstrap_interval(values))
        mean_word_count = np.mean([len(summary.split()) for summary in summaries[system]])
        means = " / ".join(f"{mean:.2f}" for mean in scores[system].mean(0))
        print(f"| {system} | {mean_word_count:.0f} | {means} | {' | '.join(intervals)} |", flush=True)
    print_novelty(summaries["memsum"], rows)


if __name__ == "__main__":
    main()
