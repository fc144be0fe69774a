import pytest
import torch
from torch.testing import assert_close

from modeling_tgdga.models.layers.copy_distribution import compute_continuation_mask, mix_copy_distribution


@pytest.mark.parametrize("is_grad_enabled", [True, False])
def test_mixture_sums_attention_over_occurrences(is_grad_enabled):
    vocabulary_log_probs = torch.full((1, 1, 4), 0.25).log()
    attention = torch.tensor([[[0.5, 0.2, 0.3]]])
    source_ids = torch.tensor([[3, 1, 3]])
    with torch.set_grad_enabled(is_grad_enabled):
        log_probs = mix_copy_distribution(vocabulary_log_probs, attention, torch.zeros(1, 1, 1), source_ids)
    assert_close(log_probs.exp()[0, 0], torch.tensor([0.125, 0.225, 0.125, 0.525]))


def test_mixture_gradients_match_equation():
    torch.manual_seed(0)
    leaves = [torch.randn(2, 3, size, requires_grad=True) for size in (7, 9, 1)]
    vocabulary_logits, attention_scores, gate = leaves
    source_ids = torch.randint(5, (2, 9))
    output_gradient = torch.randn(2, 3, 7)
    copy_probs = attention_scores.softmax(-1) @ torch.nn.functional.one_hot(source_ids, 7).float()
    expected_log_probs = copy_probs.lerp(vocabulary_logits.softmax(-1), gate.sigmoid()).log()
    log_probs = mix_copy_distribution(vocabulary_logits.log_softmax(-1), attention_scores.softmax(-1), gate, source_ids)
    assert_close(
        torch.autograd.grad(log_probs, leaves, output_gradient),
        torch.autograd.grad(expected_log_probs, leaves, output_gradient),
    )


def test_continuation_mask_marks_successors_of_decoder_input():
    mask = compute_continuation_mask(torch.tensor([[4, 5, 4, 6]]), torch.tensor([[4, 6]]))
    assert mask.tolist() == [[[False, True, False, True], [False, False, False, False]]]
