"""Compare `tgdga verify` and facebook/bart-large-mnli with the human consistency ratings of DialSummEval.

python benchmarks/quality/evaluate_verification.py samsum_dialsummeval_human_judgments.jsonl.gz --rows 300

A summary counts as consistent if its mean rating is at least 4 of 5. Each system scores it by its lowest sentence.
"""

import argparse
import random
from pathlib import Path
from statistics import fmean

import torch
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.nlp.sentences import split_sentences
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.summarization.loading import load_pipeline
from modeling_tgdga.summarization.verification import verify_summaries

BASELINE = "facebook/bart-large-mnli"
MIN_CONSISTENT_RATING = 4


def score_with_tgdga(model, pairs):
    return [result.get("support_score", 0) for result in verify_summaries(load_pipeline(model), pairs)]


@torch.inference_mode()
def score_with_baseline(pairs):
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    model = AutoModelForSequenceClassification.from_pretrained(BASELINE)

    def score_sentence(conversation, sentence):
        inputs = tokenizer(str(conversation), sentence, truncation="only_first", return_tensors="pt")
        return model(**inputs).logits.softmax(-1)[0, model.config.label2id["entailment"]].item()

    return [min(score_sentence(source, sentence) for sentence in split_sentences(summary)) for source, summary in pairs]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--rows", type=int, help="the size of a seeded sample")
    parser.add_argument("--model", default="tgdga-minutes")
    arguments = parser.parse_args()
    rows = [row.fields for row in DataSet(arguments.ratings)]
    rows = random.Random(0).sample(rows, arguments.rows or len(rows))
    pairs = [(parse_conversation(row["dialogue"].replace("| ", "\n")), row["summary"]) for row in rows]
    targets = [fmean(rating["consistency"] for rating in row["annotations"]) >= MIN_CONSISTENT_RATING for row in rows]
    print(f"{len(rows)} summaries, {sum(targets)} consistent")
    print(f"{arguments.model}: ROC AUC {roc_auc_score(targets, score_with_tgdga(arguments.model, pairs)):.3f}")
    print(f"{BASELINE}: ROC AUC {roc_auc_score(targets, score_with_baseline(pairs)):.3f}")


if __name__ == "__main__":
    main()
