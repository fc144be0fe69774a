"""Move a fact from a cluster's text into a triple, and measure how often the summary states it.

python benchmarks/quality/evaluate_triples.py neus/validation.jsonl.gz [relevant none unrelated random]

A fact is a name, a few lowercase words and another name or a number, taken from the reference. Every sentence that
contains its object is removed, and its subject must remain in the text. It is stated if the summary has its object.

relevant   The fact is passed as a triple.
none       No triple is passed, as a control.
random     Three facts of other rows, whose objects the cluster lacks, are passed to test for leaks.
unrelated  As `random`, but the cluster also lacks their subjects. Leaks are rare, so each row has 20 samples. A sample
           whose triples the reader all drops counts as no leak.
"""

import argparse
import random
from pathlib import Path

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.finetuning.augmentation.cluster import FACT_PATTERN
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.schema.cluster import Triple
from modeling_tgdga.summarization.loading import load_pipeline

CONDITIONS = ("relevant", "none", "unrelated", "random")
UNRELATED_SAMPLE_COUNT = 20


def extract_facts(summary, corpus_words):
    """Return the facts of `summary`. A subject such as "Many", which the corpus has in lowercase, is not a name."""
    facts = (Triple(*match.group("subject", "relation", "value")) for match in FACT_PATTERN.finditer(summary))
    return [
        fact
        for fact in facts
        if len(fact.object) > 2 and fact.object not in fact.subject
        if fact.subject.split()[0].lower() not in corpus_words
    ]


def is_removable(fact, sentences):
    """Return whether at most two sentences contain the object, and another one contains the subject."""
    is_rare = sum(fact.object in sentence for sentence in sentences) <= 2
    return is_rare and any(fact.subject in sentence and fact.object not in sentence for sentence in sentences)


def iterate_cases(path):
    """For each row with a removable fact, yield its documents without that fact, and the samples of each condition."""
    rng = random.Random(0)
    resampling_rng = random.Random(1)
    rows = list(DataSet(path))
    clusters = [row.parse_cluster() for row in rows]
    corpus_words = {word for cluster in clusters for word in str(cluster).split()}
    facts_by_row = [extract_facts(row.get_summaries()[0], corpus_words) for row in rows]
    for cluster, row_facts in zip(clusters, facts_by_row, strict=True):
        sentences = [sentence for document in cluster.documents for sentence in document]
        candidates = [fact for fact in row_facts if is_removable(fact, sentences)]
        if not candidates:
            continue
        triple = rng.choice(candidates)
        documents = [
            " ".join(sentence for sentence in document if triple.object not in sentence)
            for document in cluster.documents
        ]
        text = str(cluster)
        other_facts = [fact for facts in facts_by_row if facts is not row_facts for fact in facts]
        other_facts = [fact for fact in other_facts if fact.object not in text]
        unrelated_facts = [fact for fact in other_facts if fact.subject not in text]
        unrelated_samples = [rng.sample(unrelated_facts, 3)]
        unrelated_samples += [resampling_rng.sample(unrelated_facts, 3) for _ in range(UNRELATED_SAMPLE_COUNT - 1)]
        samples = ([[triple]], [[triple]], unrelated_samples, [rng.sample(other_facts, 3)])
        yield documents, dict(zip(CONDITIONS, samples, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="rows with `documents` and `summary`")
    parser.add_argument("conditions", nargs="*", default=CONDITIONS, help="the conditions to run (default: all)")
    parser.add_argument("--model", default="memsum-news")
    arguments = parser.parse_args()
    if not set(arguments.conditions) <= set(CONDITIONS):
        parser.error(f"conditions must be among {CONDITIONS}, got {arguments.conditions}")
    cases = list(iterate_cases(arguments.dataset))
    summarizer = load_pipeline(arguments.model)
    for condition in arguments.conditions:
        trials = [
            (parse_cluster({"documents": documents, "triples": None if condition == "none" else facts}), facts)
            for documents, samples in cases
            for facts in samples[condition]
        ]
        active_trials = [(cluster, facts) for cluster, facts in trials if cluster.triples or condition != "unrelated"]
        results = summarizer([cluster for cluster, _ in active_trials]) if active_trials else []
        stated_count = sum(
            any(fact.object in result["summary_text"] for fact in facts)
            for result, (_, facts) in zip(results, active_trials, strict=True)
        )
        print(f"{condition}: {stated_count} of {len(trials)} ({stated_count / len(trials):.1%}) stated", flush=True)


if __name__ == "__main__":
    main()
