from pathlib import Path

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.default_recipe import RecipeOverrides, resolve_recipe
from support import tiny_models

HUB_URI = Path("hf://datasets/org/chats")


@pytest.mark.parametrize(("architecture", "backbone"), [("tgdga", "tgdga-samsum"), ("memsum", "memsum-news")])
def test_resolve_recipe_selects_checkpoint_by_first_valid_row(tmp_path, architecture, backbone):
    tiny_models.write_rows(tmp_path / "rows.jsonl", [{"other": 1}, *tiny_models.TRAINING_ROWS[architecture]])
    recipe = resolve_recipe(Path("rows.jsonl"), tmp_path, RecipeOverrides())
    assert (recipe.architecture, recipe.backbone, recipe.lora.rank) == (architecture, backbone, 16)


@pytest.mark.parametrize(
    ("backbone", "dropout_option", "has_lora"), [("t5", "dropout_rate", True), ("lstm", "dropout", False)]
)
def test_resolve_recipe_adapts_defaults_to_backbone(backbones, tmp_path, backbone, dropout_option, has_lora):
    path = tiny_models.write_rows(tmp_path / "rows.jsonl", tiny_models.TRAINING_ROWS["tgdga"])
    recipe = resolve_recipe(path, Path(), RecipeOverrides(backbones[backbone]))
    assert recipe.backbone_options[dropout_option] == 0
    assert (recipe.lora is not None) == has_lora


def test_resolve_recipe_applies_overrides_to_recipe_file(tmp_path):
    path = tmp_path / "recipe.yaml"
    path.write_text("backbone: org/old\ndata: {train: [a.jsonl, {file: b.jsonl, rows: 3}]}")
    recipe = resolve_recipe(path, tmp_path, RecipeOverrides("org/new", HUB_URI, "test", {"input_column": "body"}))
    assert recipe.backbone == "org/new"
    sources = [(source.split, source.input_column, source.rows) for source in recipe.data.train]
    assert sources == [("test", "body", None), ("test", "body", 3)]
    dataset = recipe.data.validation.open_dataset(tmp_path, "validation")
    assert (dataset.hub_id, dataset.split, dataset.columns.input_column) == ("org/chats", "validation", "body")


def test_resolve_recipe_accepts_hub_uri(memsum_directory, tmp_path):
    recipe = resolve_recipe(HUB_URI, tmp_path, RecipeOverrides(memsum_directory))
    assert recipe.architecture == "memsum"
    assert recipe.data.train[0].open_dataset(tmp_path).hub_id == "org/chats"


@pytest.mark.parametrize(("input_path", "validation"), [(Path("cases/typo"), None), (HUB_URI, Path("cases/typo"))])
def test_resolve_recipe_rejects_missing_path_that_resembles_hub_id(tgdga_directory, tmp_path, input_path, validation):
    with pytest.raises(InputError, match="hf://datasets/"):
        resolve_recipe(input_path, tmp_path, RecipeOverrides(tgdga_directory, validation))


def test_resolve_recipe_selects_minutes_task_by_column(tmp_path):
    row = {"dialogue": "Ana: Hello", "minutes": {"topic": "Small talk", "summary": [{"text": "Ana said hello."}]}}
    recipe = resolve_recipe(tiny_models.write_rows(tmp_path / "rows.jsonl", [row]), Path(), RecipeOverrides())
    assert (recipe.task, recipe.backbone, recipe.model["window_size"]) == ("minutes", "tgdga-minutes", 2048)
