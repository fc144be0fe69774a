"""The kernel that multiplies quantized rows with int8 weights. It serves every row count, with identical results."""

from functools import cache
from typing import NamedTuple

from .builder import FLOAT32, INT32, INT64, POINTER, KernelBuilder, Value, Variable
from .compiler import Kernel
from .instruction_sets import InstructionSet
from .layout import COLUMN_COUNT_MULTIPLE, GROUP_SIZE, PANEL_COLUMN_COUNT, RECORD_SIZE, SCALE_OFFSET, TILE_ROW_COUNT

_BLOCK_ROW_COUNT = 16 * TILE_ROW_COUNT  # the records of a block stay in the level 2 cache
_CACHE_LINE_SIZE = 64


class _Tile(NamedTuple):
    """The addresses and strides of the outputs that are accumulated in registers at once."""

    records: Value
    weights: Value
    scales: Value
    biases: Value
    output: Value
    output_stride: Value
    input_count: Value
    prefetch_address: Variable
    prefetch_stride: Value


@cache
def compile_matmul(instruction_set: InstructionSet) -> Kernel:
    """Compile `build_matmul(instruction_set)`."""
    return Kernel(build_matmul(instruction_set))


def build_matmul(instruction_set: InstructionSet) -> KernelBuilder:
    """Build a kernel whose tasks are ranges of `COLUMN_COUNT_MULTIPLE` output columns.

    Args:
        instruction_set: provides the dot product.

    Returns:
        A kernel with the arguments `records`, `weights`, `scales`, `biases`, `output`, `row_count`, `input_count` and
        `column_count`.
    """
    kernel = KernelBuilder()
    records, weights, scales, biases, output = kernel.read_arguments(POINTER, 5)
    row_count, input_count, column_count = kernel.read_arguments(INT64, 3)
    tile_column_count = instruction_set.tile_column_count
    columns = (kernel.begin * COLUMN_COUNT_MULTIPLE, kernel.end * COLUMN_COUNT_MULTIPLE, tile_column_count)
    for block_start in kernel.iterate(0, row_count, _BLOCK_ROW_COUNT):
        block_end = (block_start + _BLOCK_ROW_COUNT).clamp_max(row_count)
        # The row tiles of one column range together prefetch the next range, which overlaps memory reads with them all.
        tile_count = (block_end - block_start + (TILE_ROW_COUNT - 1)) // TILE_ROW_COUNT
        prefetch_stride = (tile_count + (_CACHE_LINE_SIZE - 1)) // tile_count
        for column in kernel.iterate(*columns):
            prefetch_address = Variable(weights + (column + tile_column_count) * input_count)
            for row in kernel.iterate(block_start, block_end, TILE_ROW_COUNT):
                tile = _Tile(
                    records=records + row * (input_count // GROUP_SIZE) * RECORD_SIZE,
                    weights=weights + column * input_count,
                    scales=scales + column * 4,
                    biases=biases + column * 4,
                    output=output + (row * column_count + column) * 4,
                    output_stride=column_count * 4,
                    input_count=input_count,
                    prefetch_address=prefetch_address,
                    prefetch_stride=prefetch_stride,
                )
                for tile_row_count in kernel.branch_on_count(block_end - row, TILE_ROW_COUNT):
                    _emit_tile(kernel, instruction_set, tile, tile_row_count)
    return kernel


def _emit_tile(kernel: KernelBuilder, instruction_set: InstructionSet, tile: _Tile, row_count: int) -> None:
    lane_count = instruction_set.lane_count
    columns = range(0, instruction_set.tile_column_count, lane_count)
    outputs = {
        (row, column): tile.output + tile.output_stride * row + 4 * column
        for row in range(row_count)
        for column in columns
    }
    for address in outputs.values():
        address.store(kernel.create_vector(FLOAT32, [0.0] * lane_count))
    for group in kernel.iterate(0, tile.input_count // GROUP_SIZE):
        first_record = tile.records + group * (TILE_ROW_COUNT * RECORD_SIZE)
        records = [first_record + row * RECORD_SIZE for row in range(row_count)]
        weights = tile.weights + group * (GROUP_SIZE * PANEL_COLUMN_COUNT)
        sums = _emit_group_sums(kernel, instruction_set, tile, records, weights)
        for (row, column), address in outputs.items():
            products = instruction_set.widen_sums(sums[row, column].value).cast_elements("sitofp", FLOAT32)
            row_scale = (records[row] + SCALE_OFFSET).load(FLOAT32)
            address.store(products.apply_intrinsic("fma", row_scale, address.load(FLOAT32, lane_count)))
    for (_, column), address in outputs.items():
        scales, biases = ((vector + 4 * column).load(FLOAT32, lane_count) for vector in (tile.scales, tile.biases))
        address.store(address.load(FLOAT32, lane_count).apply_intrinsic("fma", scales, biases))


def _emit_group_sums(
    kernel: KernelBuilder, instruction_set: InstructionSet, tile: _Tile, records: list[Value], weights: Value
) -> dict[tuple[int, int], Variable]:
    """Return the integer dot products of one group, by row and first column."""
    lane_count = instruction_set.lane_count
    columns = range(0, instruction_set.tile_column_count, lane_count)
    initial_sums = [instruction_set.initialize_sums(record) for record in records]
    sums = {(row, column): Variable(value) for row, value in enumerate(initial_sums) for column in columns}
    for index in kernel.iterate(0, GROUP_SIZE, 4):
        weight_vectors = {}
        for column in columns:
            panel, panel_column = divmod(column, PANEL_COLUMN_COUNT)
            address = weights + (tile.input_count * panel + index) * PANEL_COLUMN_COUNT + 4 * panel_column
            weight_vectors[column] = address.load(INT32, lane_count)
            if panel_column == 0:
                tile.prefetch_address.value.prefetch()
                tile.prefetch_address.value += tile.prefetch_stride
        for row, record in enumerate(records):
            activations = instruction_set.broadcast_word(record + index)
            for column, weight_vector in weight_vectors.items():
                row_sums = sums[row, column]
                row_sums.value = instruction_set.accumulate_products(row_sums.value, weight_vector, activations)
    return sums
