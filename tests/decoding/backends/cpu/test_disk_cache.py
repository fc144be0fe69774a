import os
import re
import shutil
import stat
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from modeling_tgdga.decoding.backends.cpu import backend as cpu_backend
from modeling_tgdga.decoding.backends.cpu import disk_cache
from modeling_tgdga.decoding.backends.cpu.disk_cache import get_quantized_weights_path
from modeling_tgdga.utils.hashing import compute_checksum

pytestmark = pytest.mark.usefixtures("require_int8")

CORRUPTIONS = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed_second_half": lambda content: content[: len(content) // 2].ljust(len(content), b"\0"),
    "flipped_bit": lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    "changed_dtype": lambda content: content.replace(b'"F32"', b'"I32"', 1),
    "changed_key": lambda content: content.replace(b".gain", b".gaim", 1),
    "changed_source": lambda content: re.sub(rb'(?<="source":")\w', b"_", content, count=1),
    "missing_checksum": lambda content: content.replace(b'"checksum"', b'"obsolete"', 1),
}


@pytest.fixture
def cached_directory(model_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    return shutil.copytree(model_directory, tmp_path / "tgdga" / "model")


@pytest.fixture
def cache_path(cached_directory):
    return get_quantized_weights_path(cached_directory)


@pytest.fixture
def compute_cached_scores(cached_directory, compute_first_token_scores):
    return lambda: compute_first_token_scores(AutoModel.from_pretrained(cached_directory))


def edit_weights(model):
    model.get_decoder().layers[-1].fc2.weight.data[-9:].mul_(-9)
    return model


def test_disk_cache_replaces_quantization(model, compute_first_token_scores, compute_cached_scores, monkeypatch):
    expected_scores = compute_first_token_scores(model)
    monkeypatch.delattr(cpu_backend, "quantize_backbone")
    assert torch.equal(compute_cached_scores(), expected_scores)
    monkeypatch.delattr(disk_cache, "quantize_backbone")
    assert torch.equal(compute_cached_scores(), expected_scores)


@pytest.mark.usefixtures("cached_directory")
def test_disk_cache_skips_model_outside_assets_cache(model, model_directory, compute_first_token_scores):
    compute_first_token_scores(model)
    assert not get_quantized_weights_path(Path(model_directory)).exists()


@pytest.mark.parametrize("corruption_name", CORRUPTIONS)
def test_disk_cache_rebuilds_corrupt_file(cache_path, compute_cached_scores, caplog, corruption_name):
    expected_scores = compute_cached_scores()
    expected_checksum = compute_checksum(load_file(cache_path), "")
    cache_path.write_bytes(CORRUPTIONS[corruption_name](cache_path.read_bytes()))
    assert torch.equal(compute_cached_scores(), expected_scores)
    assert compute_checksum(load_file(cache_path), "") == expected_checksum
    assert f"Rebuilding {cache_path}" in caplog.text


def test_disk_cache_is_neither_used_nor_replaced_by_edited_model(
    model, cached_directory, compute_first_token_scores, compute_cached_scores, monkeypatch
):
    original_scores = compute_first_token_scores(model)
    edited_scores = compute_first_token_scores(edit_weights(model))
    assert not torch.equal(edited_scores, original_scores)
    assert torch.equal(
        compute_first_token_scores(edit_weights(AutoModel.from_pretrained(cached_directory))), edited_scores
    )
    monkeypatch.delattr(cpu_backend, "quantize_backbone")
    assert torch.equal(compute_cached_scores(), original_scores)


def test_disk_cache_follows_replaced_weights_file(
    model, cached_directory, compute_first_token_scores, compute_cached_scores, monkeypatch
):
    compute_cached_scores()
    expected_scores = compute_first_token_scores(edit_weights(model))
    model.save_pretrained(cached_directory)
    os.utime(cached_directory / "model.safetensors", (0, 0))
    monkeypatch.delattr(cpu_backend, "quantize_backbone")
    assert torch.equal(compute_cached_scores(), expected_scores)


def test_disk_cache_follows_umask(cache_path, compute_cached_scores):
    previous_umask = os.umask(0o027)
    try:
        compute_cached_scores()
    finally:
        os.umask(previous_umask)
    assert stat.S_IMODE(cache_path.stat().st_mode) == 0o640


def test_disk_cache_leaves_no_file_after_failed_write(
    model, cache_path, compute_first_token_scores, compute_cached_scores, monkeypatch, caplog
):
    def save_partially(tensors, path, metadata):
        save_file({}, path, metadata)
        raise OSError("No space left on device")

    monkeypatch.setattr(disk_cache, "save_file", save_partially)
    assert torch.equal(compute_cached_scores(), compute_first_token_scores(model))
    assert list(cache_path.parent.glob("*.safetensors")) == []
    assert "No space left on device" in caplog.text
