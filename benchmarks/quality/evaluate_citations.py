"""Test by deletion whether a summary sentence depends on the turns that it cites.

tgdga summarize validation.jsonl.gz --json -o out.jsonl
python benchmarks/quality/evaluate_citations.py validation.jsonl.gz out.jsonl [ROW_COUNT]

A sentence passes if deleting its sources lowers its likelihood more than deleting equally many control turns, each the
nearest in length to a source. A sentence without sources fails. It is skipped if its chat has too few other turns.
"""

import argparse
import itertools
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.hub.bundled import resolve_model_directory
from modeling_tgdga.utils.devices import supports_bf16


def select_control_indices(turns, source_indices):
    """Return one uncited turn of similar length per source, or `None` if there are too few."""
    candidates = {index for index, turn in enumerate(turns) if index not in source_indices and turn.text}
    if len(candidates) < len(source_indices):
        return None
    control_indices = set()
    for length in sorted((len(turns[index].text) for index in source_indices), reverse=True):
        _, index = min((abs(len(turns[index].text) - length), index) for index in candidates - control_indices)
        control_indices.add(index)
    return control_indices


@torch.no_grad()
def evaluate_sentences(model, tokenizer, turns, sentences):
    """Yield whether each testable sentence passes."""
    summary_prefix = ""
    for sentence in sentences:
        start = len(tokenizer(text_target=summary_prefix)["input_ids"]) - 1 if summary_prefix else 1
        summary_prefix = f"{summary_prefix} {sentence['text']}".strip()
        source_indices = {source["turn"] - 1 for source in sentence["sources"]}
        control_indices = select_control_indices(turns, source_indices)
        if control_indices is None:
            continue
        conversations = [
            [turn for index, turn in enumerate(turns) if index not in deleted_indices]
            for deleted_indices in (source_indices, control_indices)
        ]
        batch = tokenizer(conversations, text_target=[summary_prefix] * 2, padding=True, return_tensors="pt")
        log_likelihoods = model(**batch).logits.gather(-1, batch["labels"][..., None])[:, start:-1].sum((1, 2))
        yield bool(source_indices and log_likelihoods[0] < log_likelihoods[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="rows with `dialogue`")
    parser.add_argument("results", type=Path, help="the output of `tgdga summarize --json` for those rows")
    parser.add_argument("row_count", nargs="?", type=int, help="the number of rows to test (default: all)")
    parser.add_argument("--model", default="tgdga-samsum")
    arguments = parser.parse_args()
    model_directory = resolve_model_directory(arguments.model)
    dtype = torch.bfloat16 if supports_bf16(torch.device("cpu")) else torch.float32
    model = AutoModel.from_pretrained(model_directory, dtype=dtype)
    tokenizer = AutoTokenizer.from_pretrained(model_directory)
    row_pairs = zip(DataSet(arguments.dataset), DataSet(arguments.results), strict=False)
    outcomes = []
    for row, result in itertools.islice(row_pairs, arguments.row_count):
        outcomes += evaluate_sentences(model, tokenizer, row.parse_conversation(), result.get_value("sentences"))
    print(f"{sum(outcomes)} of {len(outcomes)} sentences pass: {sum(outcomes) / len(outcomes):.1%}")


if __name__ == "__main__":
    main()
