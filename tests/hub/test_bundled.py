import json
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
from torch.testing import assert_close
from transformers import AutoModel

from modeling_tgdga import checkpoint
from modeling_tgdga.errors import InputError, ModelNotFoundError
from modeling_tgdga.hub import bundled
from modeling_tgdga.hub.bundled import resolve_model_directory
from modeling_tgdga.utils.directories import get_staging_parent
from support import tiny_models

pytestmark = pytest.mark.usefixtures("delta_directory")


def read_model_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.name != "checksums.json"}


def zero_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def truncate_file(path):
    os.truncate(path, path.stat().st_size // 2)


def test_checkpoint_downloads_only_once(hub):
    directory = checkpoint("tiny")
    hub.request_paths.clear()
    assert resolve_model_directory("tiny") == directory
    assert hub.request_paths == []


def test_checkpoint_needs_local_backbone_only_once(hub, backbones, tmp_path):
    hub.repos.clear()
    with pytest.raises(ModelNotFoundError, match="org/bart") as error:
        checkpoint("tiny")
    assert error.value.parameter == "backbone"
    backbone_directory = shutil.copytree(backbones["bart"], tmp_path / "backbone")
    directory = checkpoint("tiny", backbone=backbone_directory)
    shutil.rmtree(backbone_directory)
    assert checkpoint("tiny") == directory


@pytest.mark.parametrize(
    ("file_name", "corrupt_file"),
    [
        ("model.safetensors", truncate_file),
        ("model.safetensors", zero_second_half),
        ("tokenizer.json", Path.unlink),
        ("generation_config.json", Path.unlink),
        ("config.json", truncate_file),
        ("checksums.json", truncate_file),
    ],
)
def test_checkpoint_rebuilds_corrupt_cache(file_name, corrupt_file, caplog):
    directory = checkpoint("tiny")
    expected_files = read_model_files(directory)
    corrupt_file(Path(directory, file_name))
    assert read_model_files(checkpoint("tiny")) == expected_files
    checkpoint("tiny")
    assert caplog.text.count("Rebuilding") == 1


def test_checkpoint_merges_once_for_concurrent_calls_after_killed_merge(monkeypatch):
    directory = Path(checkpoint("tiny"))
    shutil.rmtree(directory)
    staging_parent = get_staging_parent(directory)
    (staging_parent / directory.name).mkdir(parents=True)
    (staging_parent / directory.name / "leftover").touch()
    monkeypatch.setattr(bundled, "merge_delta", Mock(wraps=bundled.merge_delta))
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(checkpoint, ["tiny"] * 3)) == {str(directory)}
    assert bundled.merge_delta.call_count == 1
    assert not (directory / "leftover").exists()
    assert not staging_parent.exists()


def test_checkpoint_follows_umask():
    previous_umask = os.umask(0o027)
    try:
        directory = Path(checkpoint("tiny"))
    finally:
        os.umask(previous_umask)
    assert stat.S_IMODE(directory.stat().st_mode) == 0o750
    assert {stat.S_IMODE(path.stat().st_mode) for path in directory.iterdir()} == {0o640}


def test_checkpoint_uses_new_directory_for_changed_delta(delta_directory):
    previous_directory = checkpoint("tiny")
    manifest = json.loads((delta_directory / "delta.json").read_text())
    manifest["generation"]["max_length"] = 9
    (delta_directory / "delta.json").write_text(json.dumps(manifest))
    assert checkpoint("tiny") != previous_directory
    assert AutoModel.from_pretrained(checkpoint("tiny")).generation_config.max_length == 9


def test_checkpoint_rejects_unknown_name():
    with pytest.raises(InputError, match=r"choose from \['tiny'\]"):
        checkpoint("huge")


@pytest.mark.slow
def test_checkpoint_merges_delta_of_staged_training(run_cli, tmp_path):
    rows_path = tiny_models.write_rows(tmp_path / "rows.jsonl", tiny_models.TRAINING_ROWS["tgdga"] * 4)
    for model, name in (("tiny", "first"), (tmp_path / "first/model", "second")):
        status, _, stderr = run_cli("train", rows_path, "--model", model, "--output-dir", tmp_path / name)
        assert status == 0, stderr
    shutil.copytree(tmp_path / "second/delta", tmp_path / "deltas/staged")
    shutil.rmtree(tmp_path / "first")
    initial_weights, trained_weights, merged_weights = (
        AutoModel.from_pretrained(directory).backbone.state_dict()
        for directory in (checkpoint("tiny"), tmp_path / "second/model", checkpoint("staged"))
    )
    assert any((trained_weights[name] - initial_weights[name]).abs().max() > 1e-4 for name in initial_weights)
    assert_close(merged_weights, trained_weights, atol=1e-6, rtol=0)
