import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from modeling_tgdga.decoding.backends.cpu import int8_linear
from modeling_tgdga.decoding.backends.cpu.int8_linear import Int8Linear, quantize_linear, select_instruction_set
from modeling_tgdga.decoding.backends.cpu.kernels.instruction_sets import get_host_instruction_sets

pytestmark = pytest.mark.skipif(not get_host_instruction_sets(), reason="needs a CPU with an int8 dot product")


def create_linear(weight, bias, sample_inputs, **options):
    weights = quantize_linear(weight.clone(), bias, sample_inputs)
    return Int8Linear(weights, weight.shape, select_instruction_set(), **options)


def compute_relative_error(output, expected_output):
    return (output - expected_output).norm() / expected_output.norm()


def test_select_instruction_set_selects_fastest():
    assert type(select_instruction_set()) is type(get_host_instruction_sets()[0])


def test_select_instruction_set_rejects_wrong_results(monkeypatch, caplog):
    monkeypatch.setattr(int8_linear, "Int8Linear", lambda *_: lambda rows: rows @ rows.T)
    assert select_instruction_set.__wrapped__() is None
    assert "its results are wrong" in caplog.text


@settings(max_examples=30)
@given(st.integers(1, 110), st.sampled_from([7, 64, 130]), st.sampled_from([1e-3, 1.0, 1e3]), st.integers(0, 99))
def test_int8_linear_is_close_and_row_independent(row_count, in_features, magnitude, seed):
    torch.manual_seed(seed)
    weight = torch.randn(70, in_features)
    bias = magnitude * torch.randn(70)
    rows = magnitude * torch.randn(row_count, in_features)
    rows[0] = 0
    linear = create_linear(weight, bias, magnitude * torch.randn(50, in_features))
    assert_close(linear(rows), rows @ weight.T + bias, rtol=0, atol=0.12 * magnitude * in_features**0.5)
    assert torch.equal(linear(rows), torch.cat([linear(row[None]) for row in rows]))


def test_int8_linear_does_not_overflow_for_parallel_row_and_weight():
    torch.manual_seed(0)
    weight = torch.cat([torch.randn(200, 64), torch.eye(64), -torch.eye(64)])
    linear = create_linear(weight, torch.zeros(len(weight)), torch.cat([torch.eye(64), -torch.eye(64)]))
    assert_close(linear(weight).diagonal(), weight.square().sum(1), rtol=0.03, atol=0)


def test_int8_linear_normalizes_and_gates_rows():
    torch.manual_seed(0)
    weight, bias = torch.randn(9, 70), torch.zeros(9)
    rows = 30 * torch.randn(5, 140) * torch.logspace(-2, 0, 5)[:, None]
    gates, values = rows.chunk(2, 1)
    sample_inputs = 0.01 * torch.randn(99, 70)
    normalized_output = create_linear(weight, bias, sample_inputs, rms_epsilon=0.5)(gates)
    gated_output = create_linear(weight, bias, sample_inputs, is_gated=True)(rows)
    expected_normalized = torch.nn.functional.rms_norm(gates, (70,), eps=0.5) @ weight.T
    expected_gated = (torch.nn.functional.gelu(gates, approximate="tanh") * values) @ weight.T
    assert max(map(compute_relative_error, normalized_output, expected_normalized)) < 0.04
    assert max(map(compute_relative_error, gated_output, expected_gated)) < 0.04


def test_int8_linear_tolerates_outlier_channel():
    torch.manual_seed(0)
    weight = torch.randn(32, 128)
    weight[:, 5] /= 300
    rows = torch.randn(200, 128)
    rows[:, 5] = 3000 + 300 * rows[:, 5]
    output = create_linear(weight, torch.zeros(32), rows[100:])(rows[:100])
    assert compute_relative_error(output, rows[:100] @ weight.T) < 0.02


@pytest.mark.parametrize("rows", [torch.zeros(2, 9), torch.zeros(2, 8, dtype=torch.float16)])
def test_int8_linear_rejects_wrong_shape_and_dtype(rows):
    with pytest.raises(ValueError, match="must be fp32 with 8 columns"):
        create_linear(torch.ones(3, 8), torch.zeros(3), torch.eye(8))(rows)
