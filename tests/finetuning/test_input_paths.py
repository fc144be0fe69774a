from pathlib import Path

import pytest

from modeling_tgdga.finetuning.input_paths import get_default_output_directory, is_recipe_file


@pytest.mark.parametrize(("name", "is_recipe"), [("run.yml", True), ("run.conf", True), ("rows.jsonl.gz", False)])
def test_is_recipe_file_accepts_any_file_but_dataset(tmp_path, name, is_recipe):
    (tmp_path / name).touch()
    assert is_recipe_file(tmp_path / name) == is_recipe


@pytest.mark.parametrize(
    ("input_path", "name"),
    [("data/chats.jsonl.gz", "chats"), ("v1.2.yaml", "v1.2"), ("hf://datasets/org/chats", "chats")],
)
def test_default_output_directory_is_named_after_input(input_path, name):
    assert get_default_output_directory(Path(input_path)) == Path("runs", name)
