"""The int8 formats of weights and activations, which are the same on every CPU.

The input axis is split into groups. In a group, the inputs whose index modulo 4 is 0 or 1 form one half, and the
others the second half. The norm of each half is limited, so by the Cauchy-Schwarz inequality its dot product fits in
16 bits: rounding adds at most `sqrt(32) / 2` to a norm, and `(229 + 2.83) * (138 + 2.83) < 2 ** 15`.
"""

GROUP_SIZE = 64
MAX_WEIGHT = 127
MAX_WEIGHT_NORM = 229
MAX_ACTIVATION = 64  # AVX2 saturates the sum of two products, and `2 * 255 * 64 < 2 ** 15`
MAX_ACTIVATION_NORM = 138

# Weights are uint8 `[panels, inputs / 4, PANEL_COLUMN_COUNT, 4]`. The column count is a multiple of every tile's.
WEIGHT_ZERO_POINT = 128
PANEL_COLUMN_COUNT = 16
COLUMN_COUNT_MULTIPLE = 64

# Activations are `[row tiles, groups, TILE_ROW_COUNT]` records. One has the group's int8 values, its fp32 scale, and
# `-WEIGHT_ZERO_POINT * sum(values)`, both as an int16 for each half and as one int32.
TILE_ROW_COUNT = 6
SCALE_OFFSET = GROUP_SIZE
INT16_CORRECTION_OFFSET = GROUP_SIZE + 4
INT32_CORRECTION_OFFSET = GROUP_SIZE + 8
RECORD_SIZE = GROUP_SIZE + 16
