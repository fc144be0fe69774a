import pytest
import torch
from torch.testing import assert_close

from modeling_tgdga.models.layers.losses import compute_token_loss


@pytest.mark.parametrize("label_smoothing", [0.0, 0.3])
def test_token_loss_equals_cross_entropy_plus_auxiliary_loss(label_smoothing):
    log_probs = torch.randn(2, 3, 9, generator=torch.Generator().manual_seed(0)).log_softmax(-1)
    labels = torch.tensor([[0, 4, 8], [2, 2, -100]])
    auxiliary_loss = torch.tensor([[1.0, 1.0, 1.0], [3.0, 4.0, 99.0]])
    expected_loss = torch.nn.functional.cross_entropy(log_probs.mT, labels, label_smoothing=label_smoothing) + 2
    assert_close(compute_token_loss(log_probs, labels, auxiliary_loss, None, label_smoothing), expected_loss)
    assert_close(compute_token_loss(log_probs, labels, auxiliary_loss, 20, label_smoothing), expected_loss / 4)
