import pytest
import torch
from llvmlite import binding

from modeling_tgdga.decoding.backends.cpu.int8_linear import Int8Linear, quantize_linear, select_instruction_set
from modeling_tgdga.decoding.backends.cpu.kernels import compiler
from modeling_tgdga.decoding.backends.cpu.kernels.instruction_sets import Avx512Vnni, NeonDotProduct
from modeling_tgdga.decoding.backends.cpu.kernels.matmul import build_matmul


class EmulatedVnni(Avx512Vnni):
    """The tiles and 32-bit sums of AVX-512, with `vpdpbusd` spelled in instructions that every CPU has."""

    def accumulate_products(self, sums, weights, activations):
        def extract_byte(words, index, shift_name):
            return words.apply_operation("shl", 24 - 8 * index).apply_operation(shift_name, 24)

        for index in range(4):
            sums += extract_byte(weights, index, "lshr") * extract_byte(activations, index, "ashr")
        return sums


@pytest.mark.slow
@pytest.mark.usefixtures("require_int8")
def test_vnni_tiles_give_results_of_host():
    torch.manual_seed(0)
    weight, rows = torch.randn(130, 128), torch.randn(17, 128)
    rows[:5] = weight[:5]  # parallel vectors have the largest sums
    weights = quantize_linear(weight.clone(), torch.randn(130), rows)
    output = Int8Linear(weights, weight.shape, EmulatedVnni())(rows)
    assert torch.equal(output, Int8Linear(weights, weight.shape, select_instruction_set())(rows))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("instruction_set", "triple", "cpu_name", "mnemonic"),
    [
        (Avx512Vnni(), "x86_64-linux-gnu", "znver4", "vpdpbusd"),
        (NeonDotProduct(), "arm64-apple-macos", "apple-m1", "sdot"),
    ],
    ids=["vnni", "neon"],
)
def test_build_matmul_compiles_for_other_cpus(instruction_set, triple, cpu_name, mnemonic):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(triple).create_target_machine(cpu=cpu_name)
    kernel = build_matmul(instruction_set)
    kernel.builder.ret_void()
    assert mnemonic in machine.emit_assembly(compiler.optimize_module(str(kernel.module), machine))
