"""The int8 dot product of each instruction set. All of them compute the same integers."""

from typing import ClassVar

from llvmlite import ir

from .builder import INT8, INT16, INT32, Value
from .compiler import get_host_features
from .layout import INT16_CORRECTION_OFFSET, INT32_CORRECTION_OFFSET, WEIGHT_ZERO_POINT


class InstructionSet:
    """Accumulates, in each 32-bit lane, the products of four unsigned weights with four signed activations.

    Attributes:
        features: the LLVM features that the CPU must have.
        lane_count: the number of 32-bit lanes in a register.
        tile_column_count: the number of output columns that are accumulated in registers at once.
    """

    features: ClassVar[tuple[str, ...]]
    lane_count: ClassVar[int]
    tile_column_count: ClassVar[int] = 16

    def initialize_sums(self, record: Value) -> Value:
        """Return the sums that cancel the weights' zero point, for the quantized group at the address `record`."""
        return self.broadcast_word(record + INT32_CORRECTION_OFFSET)

    def accumulate_products(self, sums: Value, weights: Value, activations: Value) -> Value:
        raise NotImplementedError

    def widen_sums(self, sums: Value) -> Value:
        """Convert the accumulated sums to one int32 for each column."""
        return sums

    def broadcast_word(self, address: Value) -> Value:
        return address.kernel.convert_operand(address.load(INT32), ir.VectorType(INT32, self.lane_count))

    def _reinterpret_as_bytes(self, *vectors: Value) -> list[Value]:
        return [vector.reinterpret_as(ir.VectorType(INT8, 4 * self.lane_count)) for vector in vectors]


class Avx2(InstructionSet):
    """Accumulates a whole group in 16 bits, which halves the multiplications. `layout` has the bounds for this."""

    features = ("avx2", "fma", "f16c")
    lane_count = 8

    def initialize_sums(self, record: Value) -> Value:
        return self.broadcast_word(record + INT16_CORRECTION_OFFSET).reinterpret_as(ir.VectorType(INT16, 16))

    def accumulate_products(self, sums: Value, weights: Value, activations: Value) -> Value:
        operands = self._reinterpret_as_bytes(weights, activations)
        return sums + sums.kernel.call_function("llvm.x86.avx2.pmadd.ub.sw", sums.type, *operands)

    def widen_sums(self, sums: Value) -> Value:
        ones = sums.kernel.convert_operand(1, sums.type)
        return sums.kernel.call_function("llvm.x86.avx2.pmadd.wd", ir.VectorType(INT32, 8), sums, ones)


class Avx512Vnni(InstructionSet):
    features = ("avx512vnni", "avx512bw")
    lane_count = 16
    tile_column_count = 64

    def accumulate_products(self, sums: Value, weights: Value, activations: Value) -> Value:
        operands = self._reinterpret_as_bytes(weights, activations)
        return sums.kernel.call_function("llvm.x86.avx512.vpdpbusd.512", sums.type, sums, *operands)


class NeonDotProduct(InstructionSet):
    """Has no product of mixed signs, so it subtracts the zero point from the weights instead of the sums."""

    features = ("dotprod",)
    lane_count = 4

    def initialize_sums(self, record: Value) -> Value:
        return record.kernel.create_vector(INT32, [0] * self.lane_count)

    def accumulate_products(self, sums: Value, weights: Value, activations: Value) -> Value:
        weights, activations = self._reinterpret_as_bytes(weights, activations)
        signed_weights = weights.apply_operation("xor", -WEIGHT_ZERO_POINT)
        name = "llvm.aarch64.neon.sdot.v4i32.v16i8"
        return sums.kernel.call_function(name, sums.type, sums, signed_weights, activations)


def get_host_instruction_sets() -> list[InstructionSet]:
    """Return the instruction sets that the host supports, fastest first."""
    candidates = (Avx512Vnni(), Avx2(), NeonDotProduct())
    return [candidate for candidate in candidates if all(map(get_host_features().get, candidate.features))]
