import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from modeling_tgdga.utils import memory_maps
from modeling_tgdga.utils.memory_maps import release_file_pages

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the page table of Linux")


@pytest.fixture
def mapped_values(tmp_path):
    save_file({"values": torch.ones(2**16)}, tmp_path / "values.safetensors")
    values = load_file(tmp_path / "values.safetensors")["values"]
    assert values.sum() == 2**16
    return values


def test_release_file_pages_unmaps_pages_and_keeps_values(mapped_values):
    assert memory_maps._read_page_flags(mapped_values).all()
    release_file_pages(mapped_values)
    assert not memory_maps._read_page_flags(mapped_values).any()
    assert mapped_values.sum() == 2**16


def test_release_file_pages_keeps_edited_and_anonymous_values(mapped_values):
    mapped_values[5000] = 2
    for values in (mapped_values, mapped_values.clone()):
        release_file_pages(values)
        assert values.sum() == 2**16 + 1
