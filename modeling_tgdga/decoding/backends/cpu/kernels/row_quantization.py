"""The kernel that transforms fp32 rows, rotates them, and quantizes each group with a separate scale."""

from functools import cache
from operator import add

from . import layout
from .builder import FLOAT32, INT8, INT16, INT32, INT64, POINTER, KernelBuilder, Value, Variable
from .compiler import Kernel
from .functions import emit_gelu
from .layout import GROUP_SIZE, RECORD_SIZE, TILE_ROW_COUNT

_MIN_SCALE = 1e-30


@cache
def compile_row_quantization(is_normalized: bool, is_gated: bool) -> Kernel:
    """Compile `build_row_quantization(is_normalized, is_gated)`."""
    return Kernel(build_row_quantization(is_normalized, is_gated))


def build_row_quantization(is_normalized: bool, is_gated: bool) -> KernelBuilder:
    """Build a kernel whose tasks are rows, and which quantizes `hadamard(row * gain + shift)`.

    Args:
        is_normalized: first divide a row by `sqrt(sum(row ** 2) * factor + epsilon)`. These two follow `shift`.
        is_gated: a row is twice as long, and is first replaced by `gelu(first_half) * second_half`.

    Returns:
        A kernel with the arguments `rows`, `records`, `gain`, `shift` and `input_count`, a multiple of `GROUP_SIZE`.
    """
    kernel = KernelBuilder()
    rows, records, gain, shift = kernel.read_arguments(POINTER, 4)
    (input_count,) = kernel.read_arguments(INT64, 1)
    byte_count = input_count * 4
    for row_index in kernel.iterate(kernel.begin, kernel.end):
        row = rows + row_index * byte_count * (2 if is_gated else 1)
        root_mean_square = _emit_root_mean_square(row, byte_count, shift + byte_count) if is_normalized else None
        first_record = row_index // TILE_ROW_COUNT * (input_count // GROUP_SIZE) * TILE_ROW_COUNT
        record = Variable(records + (first_record + row_index % TILE_ROW_COUNT) * RECORD_SIZE)
        for offset in kernel.iterate(0, byte_count, 4 * GROUP_SIZE):
            values = _load_group(row + offset)
            if is_gated:
                values = emit_gelu(values) * _load_group(row + byte_count + offset)
            if root_mean_square is not None:
                values *= kernel.convert_operand(1.0, FLOAT32) / root_mean_square
            values = values.apply_intrinsic("fma", _load_group(gain + offset), _load_group(shift + offset))
            _emit_record(record.value, _emit_hadamard_transform(values))
            record.value += TILE_ROW_COUNT * RECORD_SIZE
    return kernel


def _load_group(address: Value) -> Value:
    return address.load(FLOAT32, GROUP_SIZE)


def _emit_root_mean_square(row: Value, byte_count: Value, constants: Value) -> Value:
    squares = Variable(row.kernel.create_vector(FLOAT32, [0.0] * GROUP_SIZE))
    for offset in row.kernel.iterate(0, byte_count, 4 * GROUP_SIZE):
        values = _load_group(row + offset)
        squares.value = values.apply_intrinsic("fma", values, squares.value)
    mean_square = squares.value.reduce_lanes(add) * constants.load(FLOAT32)
    return (mean_square + (constants + 4).load(FLOAT32)).apply_intrinsic("sqrt")


def _emit_hadamard_transform(values: Value) -> Value:
    lanes = range(GROUP_SIZE)
    for distance in (1 << bit for bit in range(GROUP_SIZE.bit_length() - 1)):
        signs = values.kernel.create_vector(FLOAT32, [-1.0 if lane & distance else 1.0 for lane in lanes])
        values = values.apply_intrinsic("fma", signs, values.select_lanes(lane ^ distance for lane in lanes))
    return values


def _emit_half_sums(values: Value) -> Value:
    sums = values.fold_lanes(add, 4)
    return sums.select_lanes([0, 2]) + sums.select_lanes([1, 3])


def _emit_record(record: Value, values: Value) -> None:
    max_norm = _emit_half_sums(values * values).reduce_lanes(Value.clamp_min).apply_intrinsic("sqrt")
    max_magnitude = values.apply_intrinsic("fabs").reduce_lanes(Value.clamp_min)
    scale = (max_norm * (1 / layout.MAX_ACTIVATION_NORM)).clamp_min(max_magnitude * (1 / layout.MAX_ACTIVATION))
    scale = scale.clamp_min(_MIN_SCALE)
    reciprocal = record.kernel.convert_operand(1.0, FLOAT32) / scale
    integers = (values * reciprocal).apply_intrinsic("rint").cast_elements("fptosi", INT32)
    corrections = _emit_half_sums(integers) * -layout.WEIGHT_ZERO_POINT
    record.store(integers.cast_elements("trunc", INT8))
    (record + layout.SCALE_OFFSET).store(scale)
    (record + layout.INT16_CORRECTION_OFFSET).store(corrections.cast_elements("trunc", INT16))
    (record + layout.INT32_CORRECTION_OFFSET).store(corrections.reduce_lanes(add))
