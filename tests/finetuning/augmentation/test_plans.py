import itertools
import json
import random
import re
from pathlib import Path

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.augmentation.plans import generate_plan_examples, load_fixed_scenes
from modeling_tgdga.finetuning.examples import DialogueExample
from modeling_tgdga.finetuning.preprocessing.dialogue import drop_unsupported_examples
from modeling_tgdga.readers.conversation import parse_conversation

BENCHMARK_DIRECTORY = Path(__file__).parents[3] / "benchmarks/quality/data"
EXAMPLES = [
    DialogueExample(
        parse_conversation("Ana: Can you bake some {rolls}?\nBen: I'll get the forms."), "Ben will pick up the forms."
    ),
    DialogueExample(parse_conversation("Cy: Lunch?\nDee: Later\nEli: Not me"), "Dee has to close the shop at noon."),
]


@pytest.fixture(scope="module")
def plan_examples():
    return list(generate_plan_examples(EXAMPLES, 2000, random.Random(0)))


def extract_bigrams(dialogue):
    words = re.findall(r"[a-z']+", re.sub(r"(?m)(^|/ )\w+:|\{\w+\}", "", dialogue).lower())
    return set(itertools.pairwise(words))


def test_templates_are_fully_expanded_and_summaries_supported(plan_examples):
    assert len(set(plan_examples)) > 1900
    assert drop_unsupported_examples(plan_examples) == plan_examples
    for example in plan_examples:
        dialogue = str(example.conversation).replace("{rolls}", "")
        assert not re.search(r"[][<>{}|/=]", dialogue + example.summary)
        assert all(turn.speaker and turn.text for turn in example.conversation)
        assert all(name in dialogue for name in re.findall(r"Ana|Ben|Cy|Dee|Eli", example.summary))


def test_withdrawing_speaker_is_not_assigned_task(plan_examples):
    withdrawals = [
        (turn.speaker, example.summary.removeprefix(EXAMPLES[0].summary))
        for example in plan_examples
        for turn in example.conversation
        if "I can't do it after all" in turn.text
    ]
    assert len(withdrawals) > 5
    assert not any(f"{speaker} will" in summary for speaker, summary in withdrawals)


@pytest.mark.parametrize("phrase", ["pick them up", "picking up the forms", "closing the shop", "getting the"])
def test_tasks_are_inflected(plan_examples, phrase):
    assert any(phrase in str(example.conversation) for example in plan_examples)


def test_data_with_too_few_names_and_tasks_is_rejected():
    with pytest.raises(InputError, match="the training data has 3 and 1"):
        list(generate_plan_examples(EXAMPLES[1:], 1, random.Random(0)))


def test_fixed_scenes_do_not_resemble_attribution_benchmark():
    lines = [
        line for path in BENCHMARK_DIRECTORY.glob("*attribution*.jsonl") for line in path.read_bytes().splitlines()
    ]
    benchmark_bigrams = [extract_bigrams(json.loads(line)["dialogue"]) for line in lines]
    for scene in load_fixed_scenes():
        bigrams = extract_bigrams(scene.partition(" = ")[0])
        assert max(2 * len(bigrams & other) / (len(bigrams) + len(other)) for other in benchmark_bigrams) < 0.3, scene
