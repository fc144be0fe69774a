import pytest
import torch
from torch.testing import assert_close

from modeling_tgdga.decoding.backends.cpu.kv_cache import CpuKeyValueCache
from modeling_tgdga.decoding.backends.kv_cache import CacheShape, KeyValueCache, QueryLayout, create_additive_mask


@pytest.mark.usefixtures("require_int8")
@pytest.mark.parametrize(("head_size", "dtype", "tolerance"), [(6, torch.float32, 1e-5), (64, torch.float16, 1e-2)])
def test_compute_attention_matches_portable_cache(head_size, dtype, tolerance):
    torch.manual_seed(0)
    shape = CacheShape(2, 2, 3, 64, head_size)
    caches = [CpuKeyValueCache(shape, dtype, 1.0, []), KeyValueCache(torch.zeros(2, *shape), 1.0)]
    source = torch.randn(40, 2, 2, 3, head_size)
    mask = create_additive_mask(torch.rand(10, 1, 64) < 0.7) + torch.randn(10, 3, 64)
    layout = QueryLayout(torch.tensor([0, 5, 10]), mask, torch.randperm(64)[:10])
    projections = torch.randn(10, 9 * head_size)
    for cache in caches:
        cache.write_source(1, 3, source)
    output, expected_output = (cache.compute_attention(layout, 1, projections) for cache in caches)
    assert_close(output, expected_output, atol=tolerance, rtol=0)
