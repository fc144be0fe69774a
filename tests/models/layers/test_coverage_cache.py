import torch
from transformers import DynamicCache

from modeling_tgdga.models.layers.coverage_cache import CoverageCache


def test_coverage_follows_batch_operations():
    cache = CoverageCache(DynamicCache(), DynamicCache())
    cache.coverage = torch.tensor([[1.0], [2.0]])
    cache.batch_repeat_interleave(2)
    assert cache.coverage.flatten().tolist() == [1, 1, 2, 2]
    cache.batch_select_indices(torch.tensor([3, 0]))
    assert cache.coverage.flatten().tolist() == [2, 1]
    cache.reorder_cache(torch.tensor([1, 1]))
    assert cache.coverage.flatten().tolist() == [1, 1]
    cache.reset()
    assert cache.coverage is None
