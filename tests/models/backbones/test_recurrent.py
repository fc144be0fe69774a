import pytest
import torch
from torch import nn
from torch.testing import assert_close

from modeling_tgdga.errors import InputError
from modeling_tgdga.models.backbones.recurrent import RecurrentConfig, RecurrentEncoderLayer


@pytest.mark.parametrize(("options", "message"), [({"cell": "rnn"}, "got 'rnn'"), ({"hidden_size": 5}, "even, got 5")])
def test_config_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        RecurrentConfig(**options)


def test_encoder_layer_equals_bidirectional_lstm_without_padding():
    torch.manual_seed(0)
    layer = RecurrentEncoderLayer(RecurrentConfig(hidden_size=6))
    reference_layer = nn.LSTM(6, 3, batch_first=True, bidirectional=True)
    reverse_weights = {f"{name}_reverse": weight for name, weight in layer.backward.state_dict().items()}
    reference_layer.load_state_dict(layer.onward.state_dict() | reverse_weights)
    embeddings = torch.randn(1, 7, 6)
    hidden_states = layer(embeddings, torch.tensor([[1, 1, 1, 1, 0, 0, 0]]))
    assert_close(hidden_states[:, :4], reference_layer(embeddings[:, :4])[0])
