from pathlib import Path

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.recipe import Source, load_recipe, parse_recipe

RECIPE_PATHS = sorted((Path(__file__).parents[2] / "configuration").glob("*.yaml"))


def write_recipe(directory, text):
    path = directory / "recipe.yaml"
    path.write_text(f"backbone: org/model\ndata: {{train: rows.jsonl}}\n{text}")
    return path


def test_load_recipe_reads_numbers_of_every_bundled_recipe():
    assert len(RECIPE_PATHS) >= 6
    for path in RECIPE_PATHS:
        assert 0 < load_recipe(path).training["learning_rate"] < 0.01, path


def test_load_recipe_reads_exponent_without_decimal_point_as_number(tmp_path):
    assert load_recipe(write_recipe(tmp_path, "training: {learning_rate: 3e-4}")).training == {"learning_rate": 0.0003}


def test_load_recipe_reads_yaml_1_1_booleans(tmp_path):
    text = "guard_targets: no\ntraining: {bf16: no, save_strategy: no}\ngeneration: {early_stopping: Yes}"
    recipe = load_recipe(write_recipe(tmp_path, text))
    assert recipe.guard_targets is False
    assert recipe.training == {"bf16": False, "save_strategy": "no"}
    assert recipe.generation == {"early_stopping": True}


@pytest.mark.parametrize("text", ["training: {", "backbone: duplicate"])
def test_load_recipe_rejects_invalid_yaml(tmp_path, text):
    with pytest.raises(InputError, match="is not valid YAML"):
        load_recipe(write_recipe(tmp_path, text))


@pytest.mark.parametrize(
    ("sections", "key"),
    [
        ({"loar": {}}, "loar"),
        ({"augmentation": {"alias": 1}}, "augmentation.alias"),
        ({"augmentation": {"short_turns": -1}}, "augmentation.short_turns"),
        ({"lora": {"rank": 0, "alpha": 1}}, "lora.rank"),
        ({"topics": {"num_topics": 0}}, "topics.num_topics"),
        ({"data": {"train": []}}, "data.train"),
    ],
)
def test_parse_recipe_names_invalid_key(sections, key):
    with pytest.raises(InputError, match=f"{key}: "):
        parse_recipe({"backbone": "org/model", "data": {"train": "rows.jsonl"}, **sections})


@pytest.mark.parametrize("file", ["hf://datasets/org/chats", "org/chats"])
def test_source_accepts_hub_uri_and_bare_hub_id(tmp_path, file):
    assert Source.model_validate(file).open_dataset(tmp_path).hub_id == "org/chats"


@pytest.mark.parametrize("file", ["missing.jsonl", "org/missing.jsonl"])
def test_source_rejects_missing_file(tmp_path, file):
    with pytest.raises(InputError, match=r"missing\.jsonl"):
        Source.model_validate(file).open_dataset(tmp_path)
