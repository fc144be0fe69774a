import torch
from torch.testing import assert_close
from transformers import AutoModel

from modeling_tgdga.models.tgdga.graph import TGDGAUtteranceCNN, build_edges, build_membership_mask


def test_edges_connect_expected_nodes():
    structure_ids = torch.tensor([[[0, 1, 1, 2, 3, 3]], [[0, 1, 1, 2, 1, 1]], [[0, 0, 1, 2, 1, 0]]])
    edges = build_edges(*map(build_membership_mask, structure_ids))[0]
    pairs = [{tuple(pair) for pair in adjacency.nonzero().tolist()} for adjacency in edges.unbind(-1)]
    # Nodes 0 to 2 are utterances, 3 and 4 are speakers, and 5 and 6 are topic words.
    assert pairs[0] == {(node, node) for node in range(7)}
    assert pairs[1] == {(0, 3), (3, 0), (1, 4), (4, 1), (2, 3), (3, 2)}
    assert pairs[2] == {(0, 5), (5, 0), (1, 6), (6, 1), (2, 5), (5, 2)}
    assert pairs[3] == {(0, 2), (2, 0), (0, 0), (1, 1), (2, 2)}
    assert pairs[4:] == [{(1, 0), (2, 1)}, {(0, 1), (1, 2)}]


def test_distant_utterances_interact_only_through_shared_topic_word(tgdga_directory):
    graph = AutoModel.from_pretrained(tgdga_directory).graph
    states = torch.randn(1, 6, 20, generator=torch.Generator().manual_seed(0))
    modified_states = torch.cat([states[:, :5], -states[:, 5:]], 1)
    turn_ids = torch.arange(1, 7)[None]

    def measure_first_token_change(topic_ids):
        structure_ids = (turn_ids, turn_ids, torch.tensor([topic_ids]))
        difference = graph(states, states, *structure_ids) - graph(modified_states, modified_states, *structure_ids)
        return difference[0, 0].abs().max()

    assert measure_first_token_change([1, 0, 0, 0, 0, 2]) == 0
    assert measure_first_token_change([1, 0, 0, 0, 0, 1]) > 0.01


def test_utterance_cnn_convolves_utterances_separately():
    torch.manual_seed(0)
    cnn = TGDGAUtteranceCNN(5, 3)
    cnn.taps.bias.data.zero_()
    embeddings = torch.randn(1, 9, 5)
    kernel = cnn.taps.weight.view(3, 3, 5).permute(1, 2, 0)
    expected_states = [
        torch.conv1d(utterance.mT, kernel, padding=1).relu().amax(-1)
        for utterance in cnn.norm(embeddings)[:, :7].split([4, 3], 1)
    ]
    assert_close(cnn(embeddings, torch.tensor([[1, 1, 1, 1, 2, 2, 2, 0, 0]]), 2), torch.stack(expected_states, 1))
