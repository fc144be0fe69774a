"""Measure how often a summary attributes an action to the correct person.

python benchmarks/quality/evaluate_action_attribution.py benchmarks/quality/data/attribution.jsonl [MODEL ...]

attribution.jsonl has 200 model-written, model-labelled chats, 40 per category. Never train or tune on them:
attribution-validation.jsonl has 50 more for tuning. Each row names the agent in `doer` and gives a verb pattern in
`action`. A summary is correct if the agent is the verb's only subject. Each further model is compared with the first.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.evaluation.rouge import compute_bootstrap_interval
from modeling_tgdga.nlp.speakers import replace_labels
from modeling_tgdga.schema.conversation import get_speakers
from modeling_tgdga.summarization.loading import load_pipeline

# Between a subject and the verb, these mean that the subject does not perform the action.
NEGATION_PATTERN = re.compile(
    r"n't\b|\b(?:not|cannot|never|no|unable|refus\w+|declin\w+|(?:was|were) (?:going|supposed) to|wanted)\b"
)
DELEGATION_PATTERN = re.compile(r"\b(?:needs?|wants?|asks?|asked) (?:\w+ )+to $")
# Before a name, these mean that the person is only asked to act, or is not a subject.
REQUEST_PATTERN = re.compile(r"\b(?:ask|want|need|tell|told|remind)\w* $")
OBJECT_PATTERN = re.compile(r"\b(?:promis\w+|tells?|told|informs?|assures?|for|with|to|from|of|about) $")
DETERMINER_PATTERN = re.compile(r"\b(?:the|a|an|his|her|their|'s) $")  # the match after it is a noun


def iterate_subjects(summary, action, names):
    """Yield the subjects of each mention of `action`, and whether they are only asked to perform it."""
    name_pattern = "|".join(map(re.escape, names))
    verb_pattern = "|".join(verb.removesuffix("e") for verb in action.split("|"))
    for verb in re.finditer(rf"\b(?:{verb_pattern})\w*", summary):
        prefix = summary[: verb.start()]
        sentence_start = prefix.rfind(". ") + 1
        if passive := re.match(rf"[^.,]*? by ({name_pattern})\b", summary[verb.end() :]):
            yield [passive[1]], False
            continue
        mentions = re.finditer(rf"\b(?:{name_pattern})(?:(?:, | and )(?:{name_pattern}))*\b(?!'s)", prefix)
        candidates = [mention for mention in mentions if not OBJECT_PATTERN.search(prefix[: mention.start()])]
        if not candidates or DETERMINER_PATTERN.search(prefix):
            continue
        subject = candidates[-1]
        if subject.start() < sentence_start:  # a pronoun refers to the first subject of the last sentence with one
            if not re.search(r"(?i)\b(?:s?he|they)\b", prefix[sentence_start:]):
                continue
            antecedent_start = prefix.rfind(". ", 0, subject.start()) + 1
            subject = next(candidate for candidate in candidates if candidate.start() >= antecedent_start)
        clause = re.split(r"\b(?:but|so)\b", prefix[max(subject.end(), sentence_start) :])[-1]
        if not NEGATION_PATTERN.search(clause) and not DELEGATION_PATTERN.search(clause):
            yield re.findall(name_pattern, subject[0]), bool(REQUEST_PATTERN.search(prefix[: subject.start()]))


def classify_summary(summary, action, agent, names):
    """Return "correct", "incorrect", or "missing" if the action is attributed to nobody."""
    mentions = list(iterate_subjects(summary, action, names))
    if any(subjects != [agent] and not is_request for subjects, is_request in mentions):
        return "incorrect"
    return "correct" if any(subjects == [agent] for subjects, _ in mentions) else "missing"


def evaluate_model(model, rows):
    """Print the counts of one model, and return its score for each row: 100 if correct, else 0."""
    # Flan-T5's generation config would force 30 tokens.
    results = load_pipeline(model)([row.get_value("dialogue") for row in rows], min_length=4)
    counts = Counter()
    control_count = 0  # summaries that remain correct when the agent is swapped with another speaker
    scores = []
    for row, result in zip(rows, results, strict=True):
        summary = result["summary_text"]
        action = row.get_value("action")
        agent = row.get_value("doer")
        names = list(dict.fromkeys([agent, *get_speakers(row.parse_conversation())]))
        label = classify_summary(summary, action, agent, names)
        counts[label] += 1
        scores.append(100 * (label == "correct"))
        if label == "correct":
            counts[row.get_value("kind")] += 1
            controls = (replace_labels(summary, {agent: name, name: agent}) for name in names[1:])
            control_count += any(classify_summary(text, action, agent, names) == "correct" for text in controls)
        else:
            print(f"{label}, expected {agent}: {summary}", file=sys.stderr)
    print(f"{model}: {dict(sorted(counts.items()))}; correct with speakers swapped: {control_count}", flush=True)
    return np.array(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("models", nargs="*", default=["tgdga-samsum"])
    arguments = parser.parse_args()
    rows = list(DataSet(arguments.dataset))
    first_scores = evaluate_model(arguments.models[0], rows)
    for model in arguments.models[1:]:
        gains = first_scores - evaluate_model(model, rows)
        low, high = compute_bootstrap_interval(gains)
        print(f"gain of the first model, in points: {gains.mean():.1f} [{low:.1f}, {high:.1f}]")


if __name__ == "__main__":
    main()
