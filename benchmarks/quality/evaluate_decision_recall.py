"""Insert one decision into 600 turns of small talk, and test whether a 100-word summary states it.

python benchmarks/quality/evaluate_decision_recall.py [dialogues.jsonl.gz]

The small talk is generated from templates, or taken from a data set, whose turns contain many competing plans.
"""

import argparse
import itertools
import random
from pathlib import Path

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.schema.conversation import Turn
from modeling_tgdga.summarization.loading import load_pipeline

TURN_COUNT = 600
SPEAKERS = ("Nora", "Felix", "Imani")
NOUNS = "film,bakery,podcast,novel,park,soup,concert,bus ride,garden,quiz,museum,match,coffee,jacket,puzzle".split(",")  # noqa: SIM905
OPINIONS = ("lovely", "a bit dull", "too crowded", "better than last year", "really funny", "overpriced", "so relaxing")
TEMPLATES = (
    "How was the {}?",
    "The {} was {}.",
    "My sister thought the {} was {}.",
    "Haha, same here.",
    "I keep hearing about that {}.",
    "Honestly, I found the {} {}.",
    "It has been raining all day.",
    "I'll tell you about the {} some time.",
)
KEYWORD_BY_DECISION = {  # a summary states a decision if it contains the keyword
    "We have decided to move the product launch to March 14.": "14",
    "OK, it's settled: Felix signs the warehouse lease on Friday.": "lease",
    "We're switching our supplier to Halden Packaging next month.": "Halden",
    "The board approved a budget of 40,000 euros for the new roof.": "40,000",
}


def sample_turns(rng, corpus_texts):
    """Return consecutive turns of `corpus_texts`, or templated turns if it is empty."""
    start = rng.randrange(max(len(corpus_texts) - TURN_COUNT, 1))
    texts = corpus_texts[start : start + TURN_COUNT] or [
        rng.choice(TEMPLATES).format(rng.choice(NOUNS), rng.choice(OPINIONS)) for _ in range(TURN_COUNT)
    ]
    return [Turn(rng.choice(SPEAKERS), text) for text in texts]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", nargs="?", type=Path, help="rows with `dialogue` (default: templates)")
    parser.add_argument("--model", default="tgdga-samsum")
    arguments = parser.parse_args()
    rows = DataSet(arguments.dataset) if arguments.dataset else ()
    corpus_texts = [turn.text for row in rows for turn in row.parse_conversation()]
    rng = random.Random(0)
    summarizer = load_pipeline(arguments.model)
    outcomes = []
    for (decision, keyword), index in itertools.product(KEYWORD_BY_DECISION.items(), (0, TURN_COUNT // 2, TURN_COUNT)):
        turns = sample_turns(rng, corpus_texts)
        turns.insert(index, Turn("Nora", decision))
        summary = summarizer(turns, max_words=100)[0]["summary_text"]
        outcomes.append(keyword in summary)
        print("stated" if outcomes[-1] else "missed", index, summary, flush=True)
    print(f"{sum(outcomes)} of {len(outcomes)} decisions stated")


if __name__ == "__main__":
    main()
