import torch
from torch.testing import assert_close

from modeling_tgdga.models.layers.label_smoothing import attach_auxiliary_loss


def test_attached_loss_gets_weight_of_cross_entropy():
    log_probs = torch.randn(2, 3, 9, generator=torch.Generator().manual_seed(0)).log_softmax(-1).requires_grad_()
    auxiliary_loss = torch.ones(2, 3, requires_grad=True)
    labels = torch.tensor([[0, 4, 8], [2, 2, -100]])
    logits = attach_auxiliary_loss(log_probs, auxiliary_loss)
    (1024 * torch.nn.functional.cross_entropy(logits.mT, labels, label_smoothing=0.3)).backward()
    assert_close(auxiliary_loss.grad, 1024 / 5 * (labels != -100), rtol=1e-4, atol=0)
