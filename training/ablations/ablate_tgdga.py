"""Disable each component of a trained TGDGA in turn, and report the change in the loss on the references.

python training/ablations/ablate_tgdga.py rows.jsonl
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from transformers import DataCollatorForSeq2Seq

from modeling_tgdga.data.examples import read_examples
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.finetuning.preprocessing.dialogue import build_dialogue_examples
from modeling_tgdga.summarization.loading import load_pipeline

BATCH_SIZE = 8


@torch.no_grad()
def compute_losses(model, batches):
    """Return the mean negative log-likelihood per token of each row."""
    losses = []
    for batch in batches:
        inputs = {name: tensor.to(model.device) for name, tensor in batch.items()}
        labels = inputs.pop("labels")
        log_probabilities = model(**inputs, use_cache=False).logits
        token_losses = torch.nn.functional.nll_loss(log_probabilities.flatten(0, 1), labels.flatten(), reduction="none")
        losses += (token_losses.view_as(labels).sum(1) / (labels != -100).sum(1)).tolist()
    return np.array(losses)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="rows with `dialogue` and `summary`")
    parser.add_argument("--model", default="tgdga-samsum")
    arguments = parser.parse_args()
    summarizer = load_pipeline(arguments.model)
    model = summarizer.model
    examples = read_examples(DataSet(arguments.dataset), build_dialogue_examples)
    features = [summarizer.tokenizer(example.conversation, text_target=example.summary) for example in examples]
    features.sort(key=lambda feature: len(feature["input_ids"]))
    collator = DataCollatorForSeq2Seq(summarizer.tokenizer, model)
    batches = [collator(features[start : start + BATCH_SIZE]) for start in range(0, len(features), BATCH_SIZE)]

    baseline_losses = compute_losses(model, batches)
    batches_without_topics = [{**batch, "topic_ids": torch.zeros_like(batch["topic_ids"])} for batch in batches]
    ablated_losses = {"topic words": compute_losses(model, batches_without_topics)}
    for component in ("graph", "pointer"):
        with patch.object(model, component, None):
            ablated_losses[component] = compute_losses(model, batches)
    print(f"full model: {baseline_losses.mean():.4f} nats per token over {len(features)} rows")
    for component, losses in ablated_losses.items():
        differences = losses - baseline_losses
        margin = 1.96 * differences.std(ddof=1) / len(features) ** 0.5
        print(f"without {component}: {differences.mean():+.4f} ± {margin:.4f}")


if __name__ == "__main__":
    main()
