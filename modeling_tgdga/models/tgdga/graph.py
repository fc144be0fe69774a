"""The dialogue graph: nodes and edges built from per-token ids, and masked self-attention over them."""

import torch
from torch import Tensor, nn

from ..configuration_utils import ZERO_INIT_GAIN
from .configuration_tgdga import TGDGAConfig

NODE_TYPE_COUNT = 3  # utterance, speaker, topic word
EDGE_TYPE_COUNT = 6  # self, utterance-speaker, utterance-topic word, shared topic word, previous turn, next turn


def build_membership_mask(node_ids: Tensor) -> Tensor:
    """Convert `[batch, source]` ids to a boolean `[batch, nodes, source]` mask of the tokens of nodes 1, 2, ..."""
    node_numbers = torch.arange(1, max(int(node_ids.max()), 1) + 1, device=node_ids.device)
    return node_ids[:, None] == node_numbers[:, None]


def compute_masked_mean(mask: Tensor, states: Tensor) -> Tensor:
    """Average `[batch, n, width]` states under each row of a `[batch, m, n]` mask. An empty row gives zeros."""
    weights = mask / mask.sum(-1, keepdim=True).clamp(min=1)
    return weights.to(states.dtype) @ states


def build_edges(utterance_mask: Tensor, speaker_mask: Tensor, topic_mask: Tensor) -> Tensor:
    """Build boolean `[batch, nodes, nodes, EDGE_TYPE_COUNT]` edges over the nodes of three membership masks."""
    batch_size, utterance_count, _ = utterance_mask.shape
    topic_start = utterance_count + speaker_mask.shape[1]
    node_count = topic_start + topic_mask.shape[1]
    utterances = slice(0, utterance_count)
    speakers = slice(utterance_count, topic_start)
    topic_words = slice(topic_start, node_count)

    has_speaker = utterance_mask.float() @ speaker_mask.float().mT > 0
    has_topic_word = utterance_mask.float() @ topic_mask.float().mT > 0
    has_tokens = utterance_mask.any(-1)
    is_previous_turn = torch.diag_embed(has_tokens[:, 1:] & has_tokens[:, :-1], offset=-1)

    edges = utterance_mask.new_zeros(batch_size, node_count, node_count, EDGE_TYPE_COUNT)
    edges[..., 0] = torch.eye(node_count, dtype=torch.bool, device=edges.device)
    edges[:, utterances, speakers, 1] = has_speaker
    edges[:, speakers, utterances, 1] = has_speaker.mT
    edges[:, utterances, topic_words, 2] = has_topic_word
    edges[:, topic_words, utterances, 2] = has_topic_word.mT
    edges[:, utterances, utterances, 3] = has_topic_word.float() @ has_topic_word.float().mT > 0
    edges[:, utterances, utterances, 4] = is_previous_turn
    edges[:, utterances, utterances, 5] = is_previous_turn.mT
    return edges


class TGDGAGraphBlock(nn.Module):
    """Multi-head self-attention along the edges, with a bias per edge type, followed by a feed-forward layer."""

    def __init__(self, config: TGDGAConfig) -> None:
        super().__init__()
        width = config.graph_size
        self.head_count = config.graph_heads
        self.attention_norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.edge_bias = nn.Linear(EDGE_TYPE_COUNT, self.head_count, bias=False)
        self.attention_output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, node_states: Tensor, edges: Tensor) -> Tensor:
        """Update `[batch, nodes, width]` states. Every node has a self-edge, so no row of the mask is empty."""
        projections = self.query_key_value(self.attention_norm(node_states))
        query, key, value = projections.unflatten(-1, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        # Fused CUDA attention requires a bias whose last axis has stride 1.
        bias = self.edge_bias(edges.to(node_states.dtype)).permute(0, 3, 1, 2).contiguous()
        bias = bias.masked_fill(~edges.any(-1)[:, None], torch.finfo(bias.dtype).min)
        context = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=bias)
        node_states = node_states + self.attention_output(context.transpose(1, 2).flatten(2))
        return node_states + self.feed_forward(node_states)


class TGDGAUtteranceCNN(nn.Module):
    """A convolution with kernel size 3, followed by a ReLU and max pooling over each utterance (Kim 2014)."""

    def __init__(self, hidden_size: int, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden_size)
        self.taps = nn.Linear(hidden_size, 3 * width)

    def forward(self, embeddings: Tensor, utterance_ids: Tensor, utterance_count: int) -> Tensor:
        """Map `[batch, source, hidden]` to `[batch, utterances, width]`. The kernel never spans two utterances."""
        previous_tap, center_tap, next_tap = self.taps(self.norm(embeddings)).chunk(3, -1)
        is_same_utterance = (utterance_ids[:, 1:] == utterance_ids[:, :-1])[..., None]
        from_previous = nn.functional.pad(previous_tap[:, :-1] * is_same_utterance, (0, 0, 1, 0))
        from_next = nn.functional.pad(next_tap[:, 1:] * is_same_utterance, (0, 0, 0, 1))
        features = center_tap + from_previous + from_next
        # Including these zeros in the maximum applies the ReLU.
        zeros = features.new_zeros(len(embeddings), 1 + utterance_count, features.shape[-1])
        return zeros.scatter_reduce(1, utterance_ids[..., None].expand_as(features), features, "amax")[:, 1:]


class TGDGAGraph(nn.Module):
    """Pools tokens into nodes, runs the graph blocks, and adds each node's state to the states of its tokens."""

    def __init__(self, config: TGDGAConfig) -> None:
        super().__init__()
        hidden_size = config.get_text_config().hidden_size
        width = config.graph_size
        self.node_input = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, width))
        self.cnn = TGDGAUtteranceCNN(hidden_size, width) if config.utterance_encoder == "cnn" else None
        self.node_kind = nn.Embedding(NODE_TYPE_COUNT, width)
        self.blocks = nn.ModuleList(TGDGAGraphBlock(config) for _ in range(config.graph_layers))
        self.node_norm = nn.LayerNorm(width)
        self.node_output = nn.Linear(width, hidden_size)
        self.residual_gate = nn.Parameter(torch.empty(hidden_size))

    def forward(
        self, hidden_states: Tensor, embeddings: Tensor, utterance_ids: Tensor, speaker_ids: Tensor, topic_ids: Tensor
    ) -> Tensor:
        """Update `[batch, source, hidden]` states, given the token embeddings and `[batch, source]` structure ids."""
        masks = [build_membership_mask(node_ids) for node_ids in (utterance_ids, speaker_ids, topic_ids)]
        membership_mask = torch.cat(masks, 1)
        if self.cnn is None:
            node_states = self.node_input(compute_masked_mean(membership_mask, hidden_states))
        else:
            pooled_states = self.node_input(compute_masked_mean(torch.cat(masks[1:], 1), embeddings))
            node_states = torch.cat([self.cnn(embeddings, utterance_ids, masks[0].shape[1]), pooled_states], 1)
        node_types = [node_type for node_type, mask in enumerate(masks) for _ in range(mask.shape[1])]
        node_states = node_states + self.node_kind(utterance_ids.new_tensor(node_types))
        edges = build_edges(*masks)
        for block in self.blocks:
            node_states = block(node_states, edges)
        messages = ZERO_INIT_GAIN * self.residual_gate * self.node_output(self.node_norm(node_states))
        return hidden_states + (membership_mask.mT.to(messages.dtype) @ messages).to(hidden_states.dtype)
