"""Measure the ROUGE cost of nonstandard speaker labels, and whether two such label sets give the same summaries.

python benchmarks/quality/evaluate_speaker_aliases.py samsum/validation.jsonl.gz

Each speaker is renamed in the labels and in the text of the turns, and mapped back in the summary.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.evaluation.rouge import compute_bootstrap_interval, score_rows
from modeling_tgdga.nlp.speakers import rename_speakers, replace_labels
from modeling_tgdga.schema.conversation import get_speakers
from modeling_tgdga.summarization.loading import load_pipeline

MIXED_LABELS = ["李明", "Żaneta", "user_8812", "SPEAKER_00", *(f"guest_{number}" for number in range(20))]
DIARIZATION_LABELS = [f"SPEAKER_{number:02}" for number in range(24)]
COMPARISON_ROW_COUNT = 100  # for the second label set
PRONOUN_PATTERNS = (re.compile(r"(?i)\b(?:he|him|his)\b"), re.compile(r"(?i)\b(?:she|her|hers)\b"))


def summarize_with_labels(summarizer, conversations, labels):
    alias_maps = [dict(zip(get_speakers(turns), labels, strict=False)) for turns in conversations]
    results = summarizer(list(map(rename_speakers, conversations, alias_maps)))
    return [
        replace_labels(result["summary_text"], {alias: speaker for speaker, alias in aliases.items()})
        for result, aliases in zip(results, alias_maps, strict=True)
    ]


def has_pronoun_error(summary, reference):
    """Return whether `summary` has pronouns of one gender, while `reference` has only those of the other."""
    summary_genders = {pattern for pattern in PRONOUN_PATTERNS if pattern.search(summary)}
    reference_genders = {pattern for pattern in PRONOUN_PATTERNS if pattern.search(reference)}
    return bool(reference_genders and summary_genders - reference_genders)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="rows with `dialogue` and `summary`")
    parser.add_argument("--model", default="tgdga-samsum")
    arguments = parser.parse_args()
    rows = list(DataSet(arguments.dataset))
    conversations = [row.parse_conversation() for row in rows]
    references = [row.get_summaries()[0] for row in rows]
    summarizer = load_pipeline(arguments.model)
    original_summaries = [result["summary_text"] for result in summarizer(conversations)]
    mixed_summaries = summarize_with_labels(summarizer, conversations, MIXED_LABELS)
    diarized_summaries = summarize_with_labels(summarizer, conversations[:COMPARISON_ROW_COUNT], DIARIZATION_LABELS)

    scores = []
    for name, summaries in (("original labels", original_summaries), ("nonstandard labels", mixed_summaries)):
        scores.append(score_rows(summaries, references, ["rouge1"])[:, 0])
        error_rate = np.mean(list(map(has_pronoun_error, summaries, references)))
        print(f"{name}: ROUGE-1 {scores[-1].mean():.2f}, pronoun errors {error_rate:.1%}")
    costs = scores[0] - scores[1]
    low, high = compute_bootstrap_interval(costs)
    print(f"cost {costs.mean():.2f} [{low:.2f}, {high:.2f}] over {len(rows)} rows")
    agreement_count = sum(map(str.__eq__, mixed_summaries, diarized_summaries))
    print(f"the two label sets agree on {agreement_count} of {len(diarized_summaries)} rows")


if __name__ == "__main__":
    main()
