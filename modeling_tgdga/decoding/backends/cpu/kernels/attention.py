"""The kernel that attends from a few queries of each input to a key-value cache, and extends that cache."""

from functools import cache
from operator import add

from llvmlite import ir

from ...kv_cache import ENTRY_COUNT_MULTIPLE
from .builder import FLOAT16, FLOAT32, INT64, POINTER, KernelBuilder, Value, Variable
from .compiler import Kernel, get_host_features
from .functions import emit_exp

LANE_COUNT = ENTRY_COUNT_MULTIPLE
TILE_QUERY_COUNT = 6
_MAX_FLOAT16 = 65504.0


@cache
def compile_attention(head_size: int, item_size: int, scale: float) -> Kernel:
    """Compile `build_attention(head_size, item_size, scale)`."""
    return Kernel(build_attention(head_size, item_size, scale))


def build_attention(head_size: int, item_size: int, scale: float) -> KernelBuilder:
    """Build a kernel whose tasks are the heads of each input. Masked entries and other queries never affect rounding.

    Args:
        head_size: the length of a query.
        item_size: 2 for an fp16 cache, or 4 for an fp32 one.
        scale: the factor of the attention scores.

    Returns:
        A kernel with these arguments, in which all strides are in bytes:

        - `queries`: fp32 `[rows, heads, head_size]`, or `[rows, 3, heads, head_size]` with new keys and values.
        - `row_offsets`: int64 `[batch + 1]`, the first row of each input.
        - `entries`: int64 `[rows]`, where to store the new keys and values.
        - `keys`, `values`: one layer of a `KeyValueCache`.
        - `mask`: fp32 `[rows, heads, entries]`, which is added to the scores.
        - `scores`: fp32 `[tasks, TILE_QUERY_COUNT, entries]`, temporary storage.
        - `output`: fp32 `[rows, heads, head_size]`.
        - `projection_count` (1 or 3), `head_count`, `entry_count`, `mask_row_stride` and `mask_head_stride`.
    """
    kernel = KernelBuilder()
    queries, row_offsets, entries, keys, values, mask, scores, output = kernel.read_arguments(POINTER, 8)
    projection_count, head_count, entry_count, mask_row_stride, mask_head_stride = kernel.read_arguments(INT64, 5)
    item_type = FLOAT16 if item_size == 2 else FLOAT32
    table_size = entry_count * (head_size * item_size)
    output_stride = head_count * (head_size * 4)
    score_rows = [scores + (kernel.begin * TILE_QUERY_COUNT + row) * entry_count * 4 for row in range(TILE_QUERY_COUNT)]
    for task in kernel.iterate(kernel.begin, kernel.end):
        head = task % head_count
        row_start, row_end = ((row_offsets + (task // head_count + index) * 8).load(INT64) for index in (0, 1))
        head_queries, head_output = (address + head * (head_size * 4) for address in (queries, output))
        head_keys, head_values = (address + task * table_size for address in (keys, values))
        with kernel.branch_if(projection_count > 1):
            for row in kernel.iterate(row_start, row_end):
                entry = (entries + row * 8).load(INT64)
                new_key = head_queries + (row * 3 + 1) * output_stride
                for index in kernel.iterate(0, head_size):
                    _copy_item(new_key + index * 4, head_keys + (index * entry_count + entry) * item_size, item_type)
                    value_address = head_values + (entry * head_size + index) * item_size
                    _copy_item(new_key + output_stride + index * 4, value_address, item_type)
        for first_row in kernel.iterate(row_start, row_end, TILE_QUERY_COUNT):
            query_count = (row_end - first_row).clamp_max(TILE_QUERY_COUNT)
            # Each product prefetches the table of the next one.
            prefetch_address = Variable(head_values)
            for count in kernel.branch_on_count(query_count, TILE_QUERY_COUNT):
                tile = [head_queries + (first_row + row) * projection_count * output_stride for row in range(count)]
                sizes = (kernel.convert_operand(head_size, INT64), entry_count, _select_lane_count(count))
                _emit_product(tile, head_keys, score_rows, *sizes, item_type, prefetch_address)
            for row in kernel.iterate(0, query_count):
                row_mask = mask + (first_row + row) * mask_row_stride + head * mask_head_stride
                _emit_softmax(score_rows[0] + row * entry_count * 4, row_mask, entry_count, scale)
            prefetch_address.value = head_keys + table_size
            for count in kernel.branch_on_count(query_count, TILE_QUERY_COUNT):
                tile = [head_output + (first_row + row) * output_stride for row in range(count)]
                lane_count = head_size if head_size % LANE_COUNT else _select_lane_count(count)
                sizes = (entry_count, kernel.convert_operand(head_size, INT64), lane_count)
                _emit_product(score_rows[:count], head_values, tile, *sizes, item_type, prefetch_address)
    return kernel


def _select_lane_count(query_count: int) -> int:
    """Return the number of columns whose sums fit in registers for all queries. It does not affect the result."""
    return LANE_COUNT if query_count <= 2 or get_host_features().get("avx512f") else LANE_COUNT // 2


def _copy_item(source: Value, target: Value, item_type: ir.Type) -> None:
    item = source.load(FLOAT32)
    if item_type == FLOAT16:
        item = item.clamp_min(-_MAX_FLOAT16).clamp_max(_MAX_FLOAT16).cast_elements("fptrunc", FLOAT16)
    target.store(item)


def _emit_product(
    input_rows: list[Value],
    table: Value,
    output_rows: list[Value],
    table_row_count: Value,
    table_column_count: Value,
    lane_count: int,
    item_type: ir.Type,
    prefetch_address: Variable,
) -> None:
    """Store the product of each of `input_rows` with the row-major `table`."""
    kernel = table.kernel
    item_size = 2 if item_type == FLOAT16 else 4
    for column in kernel.iterate(0, table_column_count, lane_count):
        sums = [Variable(kernel.create_vector(FLOAT32, [0.0] * lane_count)) for _ in input_rows]
        for index in kernel.iterate(0, table_row_count):
            prefetch_address.value.prefetch()
            prefetch_address.value += lane_count * item_size
            items = (table + (index * table_column_count + column) * item_size).load(item_type, lane_count)
            items = items.cast_elements("fpext", FLOAT32)
            for input_row, row_sums in zip(input_rows, sums, strict=True):
                factor = (input_row + index * 4).load(FLOAT32)
                row_sums.value = items.apply_intrinsic("fma", factor, row_sums.value)
        for output_row, row_sums in zip(output_rows, sums, strict=False):
            (output_row + column * 4).store(row_sums.value)


def _emit_softmax(scores: Value, mask: Value, entry_count: Value, scale: float) -> None:
    """Replace `scores` with `softmax(scores * scale + mask)`."""
    kernel = scores.kernel
    offsets = (0, entry_count * 4, LANE_COUNT * 4)
    maxima = Variable(kernel.create_vector(FLOAT32, [float("-inf")] * LANE_COUNT))
    for offset in kernel.iterate(*offsets):
        biases = (mask + offset).load(FLOAT32, LANE_COUNT)
        logits = (scores + offset).load(FLOAT32, LANE_COUNT).apply_intrinsic("fma", scale, biases)
        (scores + offset).store(logits)
        maxima.value = maxima.value.clamp_min(logits)
    maximum = maxima.value.reduce_lanes(Value.clamp_min)
    totals = Variable(kernel.create_vector(FLOAT32, [0.0] * LANE_COUNT))
    for offset in kernel.iterate(*offsets):
        weights = emit_exp((scores + offset).load(FLOAT32, LANE_COUNT) - maximum)
        (scores + offset).store(weights)
        totals.value += weights
    reciprocal = kernel.convert_operand(1.0, FLOAT32) / totals.value.reduce_lanes(add)
    for offset in kernel.iterate(*offsets):
        (scores + offset).store((scores + offset).load(FLOAT32, LANE_COUNT) * reciprocal)
