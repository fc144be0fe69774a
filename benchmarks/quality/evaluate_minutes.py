"""Score the decisions and action items of `tgdga summarize --json` against reference minutes.

python benchmarks/quality/evaluate_minutes.py predictions.jsonl references.jsonl

Two lines match if their terms have an F1 of at least 0.4, and a maximum assignment pairs them one to one. An action
item is correct only if its owner's first word, and any number in the label, are also those of the reference.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

from scipy.optimize import linear_sum_assignment

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.nlp.terms import extract_terms

MIN_TERM_F1 = 0.4
TEXT_KEYS = {"decisions": "text", "action_items": "task"}


def compute_term_f1(first_text, second_text):
    first_terms = set(extract_terms(first_text))
    second_terms = set(extract_terms(second_text))
    return 2 * len(first_terms & second_terms) / max(len(first_terms) + len(second_terms), 1)


def pair_lines(predicted_lines, reference_lines, text_key):
    if not (predicted_lines and reference_lines):
        return []
    scores = [
        [compute_term_f1(line[text_key], other[text_key]) for other in reference_lines] for line in predicted_lines
    ]
    weights = [[score if score >= MIN_TERM_F1 else 0 for score in row] for row in scores]
    assignment = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return [(predicted_lines[row], reference_lines[column]) for row, column in assignment if weights[row][column]]


def get_owner_key(line):
    owner = (line.get("owner") or "").casefold()
    return owner.split()[:1], re.findall(r"\d+", owner)


def count_matches(prediction, minutes, field):
    pairs = pair_lines(prediction[field], minutes[field], TEXT_KEYS[field])
    correct_count = sum(get_owner_key(line) == get_owner_key(reference) for line, reference in pairs)
    return Counter(
        predicted=len(prediction[field]), expected=len(minutes[field]), paired=len(pairs), correct=correct_count
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("references", type=Path, help="rows with `id`, `source` and `minutes`")
    arguments = parser.parse_args()
    predictions = {row.id: row.content for row in DataSet(arguments.predictions)}
    totals = defaultdict(Counter)
    for row in DataSet(arguments.references):
        subset = "written" if row.fields.get("source") == "written" else "real"
        for field in TEXT_KEYS:
            totals[subset, field] += count_matches(predictions[row.id], row.get_value("minutes"), field)
    for (subset, field), counts in sorted(totals.items()):
        correct_count = counts["correct"]
        owner_accuracy = f", owners {correct_count / max(counts['paired'], 1):.1%}" if field == "action_items" else ""
        print(
            f"{subset} {field}: F1 {2 * correct_count / max(counts['predicted'] + counts['expected'], 1):.1%}, "
            f"precision {correct_count / max(counts['predicted'], 1):.1%}, "
            f"recall {correct_count / max(counts['expected'], 1):.1%} of {counts['expected']}{owner_accuracy}"
        )


if __name__ == "__main__":
    main()
