import hashlib
import os
import struct

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from modeling_tgdga.utils import memory_maps
from modeling_tgdga.utils.hashing import compute_change_signature, compute_checksum, compute_fingerprint


@pytest.fixture
def load_mapped_weight(tmp_path):
    def load_weight(name, weight):
        save_file({"weight": weight}, tmp_path / name)
        with safe_open(tmp_path / name, "pt") as file:
            return file.get_tensor("weight")

    return load_weight


def test_compute_fingerprint_matches_delta_format():
    weights = {"b": torch.arange(100.0).view(10, 10), "a": torch.tensor([1.001]), "c": torch.empty(3, device="meta")}
    expected_fingerprint = hashlib.sha256(struct.pack("65f", 1, *range(64))).hexdigest()[:16]
    assert compute_fingerprint(weights.items()) == expected_fingerprint


def test_compute_checksum_covers_names_shapes_values_and_context():
    tensor = torch.arange(6, dtype=torch.int8)
    checksums = {
        compute_checksum({"a": tensor}, ""),
        compute_checksum({"b": tensor}, ""),
        compute_checksum({"a": tensor.view(2, 3)}, ""),
        compute_checksum({"a": tensor.clamp(max=4)}, ""),
        compute_checksum({"a": tensor}, "context"),
    }
    assert len(checksums) == 5
    assert compute_checksum({"a": tensor.clone()}, "") in checksums


@pytest.mark.parametrize("shape", [(130, 260), (260, 130), (144, 144)])
@pytest.mark.parametrize("axis", [0, 1])
def test_compute_change_signature_detects_data_edit_of_any_row_or_column(shape, axis):
    weight = torch.ones(shape)
    signatures = {compute_change_signature([weight])}
    for index in range(shape[axis]):
        weight.data.select(axis, index).add_(1)
        signatures.add(compute_change_signature([weight]))
    assert len(signatures) == 1 + shape[axis]


def test_compute_change_signature_detects_tracked_edit_of_single_value():
    weight = torch.ones(200, 200)
    signature = compute_change_signature([weight])
    weight[0, 1] = 2
    assert compute_change_signature([weight]) != signature


@pytest.mark.skipif(not os.access("/proc/self/pagemap", os.R_OK), reason="needs the Linux page map")
def test_compute_change_signature_reads_mapped_weight_only_after_edit(load_mapped_weight):
    weight = load_mapped_weight("ones", torch.ones(200, 200))
    signature = compute_change_signature([weight])
    # A file with the same first row has the same signature, so the other rows were not read.
    assert compute_change_signature([load_mapped_weight("other", torch.ones(200, 200).cumsum(0))]) == signature
    assert weight.sum() == 200 * 200
    assert compute_change_signature([weight]) == signature
    weight.data[-1, 5] = 2
    assert compute_change_signature([weight]) != signature


def test_compute_change_signature_samples_mapped_weight_without_page_map(load_mapped_weight, monkeypatch, tmp_path):
    monkeypatch.setattr(memory_maps, "_PAGEMAP_PATH", tmp_path / "missing")
    weight = load_mapped_weight("ones", torch.ones(200, 200))
    signature = compute_change_signature([weight])
    weight.data[-1] = 2
    assert compute_change_signature([weight]) != signature
