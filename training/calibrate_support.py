"""Fit a minutes model's `support_calibration` to judged lines of its own minutes, and print it as JSON.

python training/calibrate_support.py MODEL validation.jsonl lines.jsonl

`lines.jsonl` comes from benchmarks/quality/judge_minutes.py, for outputs of MODEL without a calibration.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.faithfulness.support import get_feature_set_name, list_features
from modeling_tgdga.summarization.loading import load_pipeline
from modeling_tgdga.summarization.runner import run_strategies

FOLD_COUNT = 5
PLACEHOLDER_CALIBRATION = {"verdict": [0.0, 1.0]}  # makes the pipeline check every line, and drop none


def collect_judged_lines(summarizer, rows, labels):
    """Yield the row id, the confidence and the correctness of each generated line that has a label."""
    summarizer.model.config.support_calibration = PLACEHOLDER_CALIBRATION
    strategies = [summarizer.preprocess(row.parse_conversation()) for row in rows]
    for row, output in zip(rows, run_strategies(strategies, summarizer.build_generator()), strict=True):
        for minutes in output.strategy.parse_sections(output.get_rounds()):
            for line in minutes.lines:
                label = labels.get((row.id, line.text.rstrip(".")))
                if label is not None and get_feature_set_name(line.confidence) == "both":
                    yield row.id, line.confidence, label == "right"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("rows", type=Path)
    parser.add_argument("lines", type=Path)
    arguments = parser.parse_args()
    labels = {(row.id, row.fields["text"].rstrip(".")): row.fields["label"] for row in DataSet(arguments.lines)}
    judged_lines = collect_judged_lines(load_pipeline(arguments.model), list(DataSet(arguments.rows)), labels)
    row_ids, confidences, targets = zip(*judged_lines, strict=True)
    calibration = {}
    for omitted_fields in ({"verdict": None}, {"generation": ()}, {}):
        selected_confidences = [confidence._replace(**omitted_fields) for confidence in confidences]
        features = np.array(list(map(list_features, selected_confidences)))
        regression = LogisticRegression().fit(features, targets)
        name = get_feature_set_name(selected_confidences[0])
        calibration[name] = np.r_[regression.intercept_, regression.coef_[0]].round(3).tolist()
        scores = cross_val_predict(
            regression, features, targets, groups=row_ids, cv=GroupKFold(FOLD_COUNT), method="predict_proba"
        )
        print(f"{name}: cross-validated ROC AUC {roc_auc_score(targets, scores[:, 1]):.3f} on {len(targets)} lines")
    print(json.dumps({"support_calibration": calibration}))


if __name__ == "__main__":
    main()
