"""Elementwise functions for kernels. The result of a lane does not depend on its index."""

import math

from .builder import FLOAT32, INT32, Value

_MIN_EXPONENT = -40.0  # lower results are flushed to 0, so that their products are not subnormal
_MAX_EXPONENT = 80.0
_TAYLOR_DEGREE = 7
_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBIC_COEFFICIENT = 0.044715


def emit_exp(values: Value) -> Value:
    """Compute `exp(values)` as `2 ** n * exp(remainder)`, with a Taylor polynomial for the remainder."""
    exponents = values.clamp_min(_MIN_EXPONENT).clamp_max(_MAX_EXPONENT)
    powers = (exponents * (1 / math.log(2))).apply_intrinsic("rint")
    remainders = powers.apply_intrinsic("fma", -math.log(2), exponents)
    polynomial = values.kernel.convert_operand(1 / math.factorial(_TAYLOR_DEGREE), values.type)
    for degree in reversed(range(_TAYLOR_DEGREE)):
        polynomial = polynomial.apply_intrinsic("fma", remainders, 1 / math.factorial(degree))
    exponent_bits = (powers.cast_elements("fptosi", INT32) + 127).apply_operation("shl", 23)
    return (polynomial * exponent_bits.cast_elements("bitcast", FLOAT32)).replace_where(values < _MIN_EXPONENT, 0.0)


def emit_gelu(values: Value) -> Value:
    """Compute the tanh approximation of GELU, using `(1 + tanh(x)) / 2 = 1 / (1 + exp(-2 * x))`."""
    arguments = (values * values).apply_intrinsic("fma", _GELU_CUBIC_COEFFICIENT, 1.0) * values
    return values / (emit_exp(arguments * (-2 * _GELU_SCALE)) + 1.0)
