from pathlib import Path

import pytest

from modeling_tgdga.utils.hub_ids import format_dataset_uri, is_hub_id, parse_dataset_uri


def test_is_hub_id_ignores_file_system(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "facebook").mkdir()
    assert is_hub_id("facebook/bart-large-cnn")


@pytest.mark.parametrize("name", ["model", "/home/model", "./model", "../model", "a/b/c", "org/..", "org/my model"])
def test_is_hub_id_rejects_other_paths(name):
    assert not is_hub_id(name)


def test_parse_dataset_uri_accepts_string_and_path():
    uri = format_dataset_uri("org/name-1.0")
    assert uri == "hf://datasets/org/name-1.0"
    assert parse_dataset_uri(uri) == parse_dataset_uri(Path(uri)) == "org/name-1.0"


@pytest.mark.parametrize("path", ["org/name", "datasets/org/name", "hf://org/name", "hf://datasets/org/name/a.csv"])
def test_parse_dataset_uri_rejects_other_forms(path):
    assert parse_dataset_uri(path) is None
