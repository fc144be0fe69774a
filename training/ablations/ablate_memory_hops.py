"""Train MemSum's memory with each hop type and hop count, and score its selections on validation data.

python training/ablations/ablate_memory_hops.py DATA

The selected sentences are scored directly, at a fixed length, so the generator has no influence.
"""

import argparse
import itertools
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
from transformers import set_seed

from modeling_tgdga import MemSumConfig, MemSumForConditionalGeneration, MemSumTokenizer
from modeling_tgdga.data.examples import read_examples
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.evaluation.rouge import score_rows
from modeling_tgdga.finetuning.memory_stage import train_memory
from modeling_tgdga.finetuning.preprocessing.cluster import (
    build_cluster_examples,
    collate_cluster_features,
    encode_cluster_examples,
    read_cluster_sources,
)
from modeling_tgdga.finetuning.recipe import load_recipe
from modeling_tgdga.models.memsum.configuration_memsum import HOP_TYPES, QUERY
from modeling_tgdga.models.memsum.selection import compute_learned_values, select_covering_slots

RECIPE_PATH = Path(__file__).parents[2] / "configuration/memsum-news.yaml"
BATCH_SIZE = 16
MAX_TOKEN_COUNT = 1022
TOKEN_BUDGET_BY_CORPUS = {"multi-news": 290, "qmsum": 85}


@torch.no_grad()
def score_selections(model, tokenizer, examples, features, token_budget):
    """Return the mean salience loss, ROUGE-1 and ROUGE-2."""
    losses = []
    extracts = []
    for start in range(0, len(features), BATCH_SIZE):
        batch = collate_cluster_features(features[start : start + BATCH_SIZE])
        selection = model.get_encoder().select_slots(reference_ids=batch.pop("labels"), **batch)
        losses += selection.loss.tolist()
        slots = selection.slots
        values = compute_learned_values([rates * token_budget for rates in selection.salience.rates])
        token_budgets = torch.full((slots.batch_size,), token_budget)
        for indices in select_covering_slots(slots, values, token_budgets, MAX_TOKEN_COUNT):
            token_ids = [slots.get_slot_tokens(index) for index in indices if slots.slot_type[index] != QUERY]
            extracts.append(tokenizer.decode(torch.cat(token_ids)))
    scores = score_rows(extracts, [example.summary for example in examples], ("rouge1", "rouge2"))
    return np.mean(losses), *scores.mean(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--recipe", type=Path, default=RECIPE_PATH, help="supplies the backbone and the memory stage")
    parser.add_argument("--steps", type=int, default=700, help="the training steps per model (default: %(default)s)")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    recipe = load_recipe(arguments.recipe)
    tokenizer = MemSumTokenizer.from_backbone(recipe.backbone)
    initial_model = MemSumForConditionalGeneration.from_backbone(recipe.backbone)
    examples = read_cluster_sources(recipe.memory.data, arguments.data_directory, seed=0)
    sampled_indices = np.random.default_rng(0).permutation(len(examples))[: BATCH_SIZE * arguments.steps]
    train_features = list(encode_cluster_examples([examples[index] for index in sampled_indices], tokenizer))
    validation_sets = []
    for corpus, token_budget in TOKEN_BUDGET_BY_CORPUS.items():
        dataset = DataSet(arguments.data_directory / corpus / "validation.jsonl.gz")
        examples = read_examples(dataset, build_cluster_examples)
        validation_sets.append((examples, list(encode_cluster_examples(examples, tokenizer)), token_budget))

    print("| hop type | hops |", *(f"{corpus} loss | {corpus} ROUGE-1 / 2 |" for corpus in TOKEN_BUDGET_BY_CORPUS))
    for hop_type, hop_count in itertools.product(HOP_TYPES, (1, 3, 6)):
        set_seed(0)
        config = MemSumConfig(backbone_config=initial_model.backbone.config, hop_kind=hop_type, memory_hops=hop_count)
        model = MemSumForConditionalGeneration(config, initial_model.backbone)
        model.lexicon = initial_model.lexicon
        with tempfile.TemporaryDirectory() as directory, redirect_stdout(sys.stderr):
            train_memory(model, train_features, {**recipe.memory.training, "save_strategy": "no"}, Path(directory))
        model.cpu().eval()  # the Trainer may have moved it to an accelerator
        scores = (score_selections(model, tokenizer, *validation_set) for validation_set in validation_sets)
        cells = itertools.starmap("{:.4f} | {:.2f} / {:.2f} |".format, scores)
        print(f"| {hop_type} | {hop_count} |", *cells, flush=True)


if __name__ == "__main__":
    main()
