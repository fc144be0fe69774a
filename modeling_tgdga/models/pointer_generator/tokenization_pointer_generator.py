"""The tokenizer of the pointer-generator."""

from typing import cast

import numpy as np

from ...readers.cluster import parse_cluster
from ...readers.detection import is_cluster
from ...schema.cluster import Cluster, ClusterInput, convert_cluster_to_turns
from ...schema.conversation import Conversation, ConversationInput
from ..tokenization_utils import SummarizerTokenizer, join_turns, normalize_turns
from .configuration_pointer_generator import PointerGeneratorConfig


class PointerGeneratorTokenizer(SummarizerTokenizer[ConversationInput | ClusterInput]):
    """Encodes a conversation, or the concatenated documents of `{"documents": [...]}`, without structure ids."""

    input_types = (Conversation, Cluster)
    structure_names = ()
    model_input_names = ["input_ids", "attention_mask"]
    max_input_tokens = PointerGeneratorConfig.max_input_tokens

    def render_input(self, value: ConversationInput | ClusterInput) -> tuple[str, np.ndarray]:
        if is_cluster(value):
            value = convert_cluster_to_turns(parse_cluster(cast(ClusterInput, value)))
        text = join_turns(normalize_turns(cast(ConversationInput, value)))
        return text, np.empty((0, 1 + len(text)), dtype=np.int64)
