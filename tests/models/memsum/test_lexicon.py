from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer

from modeling_tgdga.models.memsum.lexicon import Lexicon


def test_tables_equal_released_tables():
    model_directory = Path(__file__).parents[2] / "released/memsum"
    tensors = load_file(model_directory / "model.safetensors")
    lexicon = Lexicon(len(tensors["lexicon.stems"]))
    lexicon.fill_tables(AutoTokenizer.from_pretrained(model_directory))
    assert torch.equal(lexicon.stems, tensors["lexicon.stems"])
    assert torch.equal(lexicon.kinds, tensors["lexicon.kinds"])


def test_resize_preserves_tables_and_adds_separate_words(model):
    lexicon = model.lexicon
    stem_ids = lexicon.stems.tolist()
    new_ids = [len(stem_ids), len(stem_ids) + 1]
    lexicon.resize_tables(len(stem_ids) + 2)
    assert lexicon.stems.tolist() == stem_ids + new_ids
    assert lexicon(torch.tensor(new_ids), torch.tensor([0, 0])).stem_ids.tolist() == new_ids
