"""Run one of the papers' experiments: train its models without pretrained weights, score them, and plot their losses.

python training/from_scratch.py {dialogue,ablations,news,transfer} DATA OUT [--only NAME ...] [--split test] [--rows N]

Interrupted runs resume, and summaries are cached in OUT. Differences are paired, and relative to the first model.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.evaluation.rouge import compute_bootstrap_interval, score_rows
from modeling_tgdga.finetuning.checkpointing import find_last_checkpoint
from modeling_tgdga.finetuning.recipe import load_recipe, parse_recipe
from modeling_tgdga.finetuning.runner import run_recipe
from modeling_tgdga.summarization.loading import load_pipeline
from modeling_tgdga.utils.files import open_output

RECIPE_DIRECTORY = Path(__file__).parents[1] / "configuration"
ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")


def build_recipe(name, **overrides):
    """Load `scratch-NAME.yaml` as a dictionary. An override that is a dictionary is merged into its section."""
    recipe = load_recipe(RECIPE_DIRECTORY / f"scratch-{name}.yaml").model_dump()
    for key, value in overrides.items():
        recipe[key] = (recipe[key] or {}) | value if isinstance(value, dict) else value
    return recipe


def build_baseline_recipe(memsum_recipe, min_length, max_source_length=1024):
    """Return a pointer-generator with MemSum's rows, steps, size and search. It cannot predict a summary's length."""
    shared_sections = {name: memsum_recipe[name] for name in ("backbone", "training", "guard_targets")}
    source = {name: memsum_recipe["data"]["train"][0][name] for name in ("file", "rows")}
    backbone_options = {"cell": "lstm", "max_position_embeddings": max_source_length}
    return shared_sections | {
        "architecture": "pointer_generator",
        "backbone_options": memsum_recipe["backbone_options"] | backbone_options,
        "model": {"pointer_size": 64},
        "data": memsum_recipe["data"] | {"train": source},
        "truncation": True,
        "generation": memsum_recipe["generation"] | {"min_length": min_length, "max_length": min_length + 60},
    }


def iterate_dialogue_recipes(output_directory):
    yield "tgdga", build_recipe("tgdga")
    yield "pointer-generator", build_recipe("pointer-generator")


def iterate_ablation_recipes(output_directory):
    training = {"num_train_epochs": 4}
    yield "tgdga", build_recipe("tgdga", training=training)
    for name, config_key in (
        ("graph", "use_graph"),
        ("topic-in-coverage", "topic_in_attention"),
        ("topic-in-pointer", "topic_in_gate"),
    ):
        yield f"no-{name}", build_recipe("tgdga", model={config_key: False}, training=training)


def iterate_news_recipes(output_directory):
    yield "memsum", build_recipe("memsum")
    yield "pointer-generator", build_baseline_recipe(build_recipe("memsum"), min_length=300)


def iterate_transfer_recipes(output_directory):
    """The memory is trained jointly with the generator, so that both can overfit as in the original model."""
    stages = (("clusters", "multi-news", 15), ("cnndm", "cnndm", 2), ("both", "multi-news", 8))
    for name, corpus, epoch_count in stages:
        is_transfer = name == "both"
        data = {
            "train": [{"file": f"{corpus}/train.jsonl.gz", "rows": None}],
            "validation": {"file": f"{corpus}/validation.jsonl.gz", "rows": 50},
        }
        training = {
            "num_train_epochs": epoch_count,
            "eval_strategy": "epoch",
            "save_strategy": "epoch",
            "logging_steps": 25,
            "load_best_model_at_end": True,
            "learning_rate": 1e-3 if is_transfer else 3e-3,
        }
        memsum_recipe = build_recipe("memsum", data=data, training=training, memory=None)
        baseline_recipe = build_baseline_recipe(memsum_recipe, 60 if corpus == "cnndm" else 300, max_source_length=600)
        for architecture, recipe in (("memsum", memsum_recipe), ("pointer-generator", baseline_recipe)):
            warm_start = {"backbone": str(output_directory / f"{architecture}-cnndm/model"), "backbone_options": {}}
            yield f"{architecture}-{name}", recipe | warm_start if is_transfer else recipe


EXPERIMENTS = {  # the recipes of each experiment, and the corpora that it is scored on
    "dialogue": (iterate_dialogue_recipes, ["samsum"]),
    "ablations": (iterate_ablation_recipes, ["samsum"]),
    "news": (iterate_news_recipes, ["multi-news-truncated"]),
    "transfer": (iterate_transfer_recipes, ["multi-news", "cnndm"]),
}


def generate_summaries(run_directory, rows, cache_path):
    """As in the papers, the name guard is off, and the pointer-generator's input is truncated."""
    if not cache_path.exists():
        summarizer = load_pipeline(str(run_directory / "model"), exact=True)
        results = summarizer([row.parse_input() for row in rows], truncation=True, name_guard=False)
        with open_output(cache_path) as file:
            json.dump([result["summary_text"] for result in results], file, indent=0)
    return json.loads(cache_path.read_text())


def print_scores(run_directories, rows, label):
    baseline_scores = None
    print(f"\n{label}, {len(rows)} rows\n| model | words | ROUGE-1 / 2 / L | difference in ROUGE-1 | in ROUGE-2 |")
    for run_directory in run_directories:
        summaries = generate_summaries(run_directory, rows, run_directory / f"{label}-{len(rows)}.json")
        scores = score_rows(summaries, [row.get_summaries() for row in rows], ROUGE_TYPES)
        baseline_scores = scores if baseline_scores is None else baseline_scores
        differences = (scores - baseline_scores)[:, :2]
        intervals = map(
            "{:+.2f} [{:.2f}, {:.2f}]".format, differences.mean(0), *compute_bootstrap_interval(differences)
        )
        mean_word_count = np.mean([len(summary.split()) for summary in summaries])
        means = " / ".join(map("{:.2f}".format, scores.mean(0)))
        print(f"| {run_directory.name} | {mean_word_count:.1f} | {means} | {' | '.join(intervals)} |", flush=True)


def plot_losses(run_directories_by_corpus, path):
    """Draw one panel per validation corpus."""
    panel_count = len(run_directories_by_corpus)
    figure = Figure((2 + 4.5 * panel_count, 4), layout="constrained")
    axis_labels = {"xlabel": "epochs", "ylabel": "loss per token: validation, and training (faint)"}
    panels = figure.subplots(1, panel_count, squeeze=False, subplot_kw=axis_labels)[0]
    for axes, (corpus, run_directories) in zip(panels, run_directories_by_corpus.items(), strict=True):
        for index, run_directory in enumerate(run_directories):
            state_path = find_last_checkpoint(run_directory) / "trainer_state.json"
            history = json.loads(state_path.read_text())["log_history"]
            for key, style in (("eval_loss", {"marker": "o", "label": run_directory.name}), ("loss", {"alpha": 0.3})):
                points = [(entry["epoch"], entry[key]) for entry in history if key in entry]
                axes.plot(*zip(*points, strict=True), color=f"C{index}", **style)
        axes.legend(title=corpus)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the models to run (default: all)")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--rows", type=int, metavar="N", help="score only the first N rows")
    arguments = parser.parse_args()
    iterate_recipes, corpora = EXPERIMENTS[arguments.experiment]
    output_directory = arguments.output_directory / arguments.experiment

    run_directories = []
    run_directories_by_corpus = defaultdict(list)
    for name, sections in iterate_recipes(output_directory):
        if arguments.only and name not in arguments.only:
            continue
        recipe = parse_recipe(sections)
        run_directory = output_directory / name
        if not (run_directory / "model").exists():
            run_recipe(recipe, arguments.data_directory, run_directory)
        run_directories.append(run_directory)
        run_directories_by_corpus[Path(recipe.data.validation.file).parts[0]].append(run_directory)
    plot_losses(run_directories_by_corpus, output_directory / "losses.png")
    for corpus in corpora:
        rows = list(DataSet(arguments.data_directory / corpus / f"{arguments.split}.jsonl.gz"))[: arguments.rows]
        print_scores(run_directories, rows, f"{corpus}-{arguments.split}")


if __name__ == "__main__":
    main()
