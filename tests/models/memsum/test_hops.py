import torch
from torch.testing import assert_close

from modeling_tgdga.models.memsum.hops import GatedHop


def test_gated_hop_matches_equation():
    torch.manual_seed(0)
    hop = GatedHop(3)
    state, memory_output = torch.randn(2, 2, 3)
    gate = hop.gate(state).sigmoid()
    assert_close(hop.update_state(state, memory_output), gate * memory_output + (1 - gate) * state)
