"""Prepare the blind judging of several systems' outputs, and report its labels. See JUDGING.md."""

import argparse
import json
import random
import string
from collections import Counter, defaultdict
from pathlib import Path

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.schema.minutes import ActionItem


def list_lines(result):
    """Return the distinct lines of a result as sentences."""
    texts = [line["text"] for line in (*result["sentences"], *result.get("decisions", ()))]
    texts += [ActionItem(item["owner"], item["task"], item["due"]).text for item in result.get("action_items", ())]
    return list(dict.fromkeys(texts))


def shuffle_outputs(row_id, results):
    """Return the pooled lines and the distinct summaries of one row, in an order that depends only on their text."""
    rng = random.Random(str(row_id))
    lines = sorted({line for result in results for line in list_lines(result)})
    summaries = sorted({result["summary_text"] for result in results})
    return rng.sample(lines, len(lines)), rng.sample(summaries, len(summaries))


def print_tasks(rows, systems):
    for number, row in enumerate(rows, 1):
        lines, summaries = shuffle_outputs(row.id, [results[row.id] for results in systems.values()])
        print(f"=== {number}\n{row.parse_conversation()}\n--- lines")
        print(*(f"{index}. {line}" for index, line in enumerate(lines, 1)), "--- summaries", sep="\n")
        print(*(f"{letter}. {text}" for letter, text in zip(string.ascii_uppercase, summaries, strict=False)), sep="\n")


def print_report(rows, systems, labels_path, lines_path):
    labels = {int(number): words for number, *words in map(str.split, labels_path.read_text().splitlines())}
    counts = defaultdict(Counter)
    judged_lines = []
    for number, row in enumerate(rows, 1):
        lines, summaries = shuffle_outputs(row.id, [results[row.id] for results in systems.values()])
        line_labels = dict(zip(lines, labels[number][: -len(summaries)], strict=True))
        summary_labels = dict(zip(summaries, labels[number][-len(summaries) :], strict=True))
        judged_lines += [{"id": row.id, "text": text, "label": label} for text, label in line_labels.items()]
        for name, results in systems.items():
            totals = counts["written" if row.fields.get("source") == "written" else "real", name]
            system_labels = [line_labels[line] for line in list_lines(results[row.id])]
            totals.update(system_labels)
            totals.update(
                rows=1,
                lines=len(system_labels),
                missed=summary_labels[results[row.id]["summary_text"]] == "no",
                correct_rows=set(system_labels) <= {"right"},
            )
    for (subset, name), totals in sorted(counts.items()):
        row_count, line_count, right_count = totals.pop("rows"), totals.pop("lines"), totals.pop("right", 0)
        print(
            f"{subset} {name}: {1 - right_count / line_count:.1%} of {line_count} lines wrong, "
            f"main point missed in {totals.pop('missed')} and no wrong line in {totals.pop('correct_rows')} "
            f"of {row_count} rows; {dict(totals.most_common())}"
        )
    if lines_path:
        lines_path.write_text("".join(f"{json.dumps(line)}\n" for line in judged_lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["prepare", "report"])
    parser.add_argument("rows", type=Path, help="rows with `id`, `source` and a conversation")
    parser.add_argument("outputs", type=Path, nargs="+", help="one file for each system")
    parser.add_argument("--labels", type=Path, help="the judge's output, for `report`")
    parser.add_argument("--lines", type=Path, help="also write each line with its label, for calibrate_support.py")
    arguments = parser.parse_args()
    rows = list(DataSet(arguments.rows))
    systems = {path.name: {row.id: row.content for row in DataSet(path)} for path in arguments.outputs}
    if arguments.action == "prepare":
        print_tasks(rows, systems)
    else:
        print_report(rows, systems, arguments.labels, arguments.lines)


if __name__ == "__main__":
    main()
