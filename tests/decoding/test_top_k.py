import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from modeling_tgdga.decoding.top_k import find_top_tokens


@given(st.integers(1, 3000), st.integers(1, 20), st.integers(0, 99))
def test_find_top_tokens_matches_topk(vocab_size, count, seed):
    scores = torch.randperm(3 * vocab_size, generator=torch.Generator().manual_seed(seed)).view(3, -1).float()
    assert_close(find_top_tokens(scores, count), tuple(scores.topk(min(count, vocab_size))))
