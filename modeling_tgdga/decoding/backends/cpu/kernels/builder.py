"""Python syntax for emitting LLVM IR: operators build instructions, and `for` over `iterate` builds a loop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeAlias

from llvmlite import ir

INT8, INT16, INT32, INT64 = map(ir.IntType, (8, 16, 32, 64))
FLOAT16 = ir.HalfType()
FLOAT32 = ir.FloatType()
POINTER = ir.PointerType()
KERNEL_NAME = "kernel"

Operand: TypeAlias = "Value | float"


class Value:
    """A scalar, vector or byte pointer. A number or scalar operand is broadcast to the other operand's type."""

    def __init__(self, kernel: "KernelBuilder", ir_value: ir.Value) -> None:
        self.kernel = kernel
        self.ir_value = ir_value
        self.type = ir_value.type
        self.is_float = getattr(self.type, "element", self.type) == FLOAT32

    def __add__(self, other: Operand) -> "Value":
        if self.type == POINTER:
            offset = self.kernel.convert_operand(other, INT64).ir_value
            return Value(self.kernel, self.kernel.builder.gep(self.ir_value, [offset], source_etype=INT8))
        return self.apply_operation("fadd" if self.is_float else "add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self.apply_operation("fsub" if self.is_float else "sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self.apply_operation("fmul" if self.is_float else "mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.apply_operation("fdiv", other)

    def __floordiv__(self, other: Operand) -> "Value":
        return self.apply_operation("udiv", other)

    def __mod__(self, other: Operand) -> "Value":
        return self.apply_operation("urem", other)

    def __lt__(self, other: Operand) -> "Value":
        return self.compare_with("<", other)

    def __gt__(self, other: Operand) -> "Value":
        return self.compare_with(">", other)

    def compare_with(self, operator: str, other: Operand) -> "Value":
        builder = self.kernel.builder
        compare = builder.fcmp_ordered if self.is_float else builder.icmp_signed
        operand = self.kernel.convert_operand(other, self.type)
        return Value(self.kernel, compare(operator, self.ir_value, operand.ir_value))

    def apply_operation(self, name: str, other: Operand) -> "Value":
        operand = self.kernel.convert_operand(other, self.type)
        return Value(self.kernel, getattr(self.kernel.builder, name)(self.ir_value, operand.ir_value))

    def apply_intrinsic(self, name: str, *others: Operand) -> "Value":
        """Call an elementwise fp32 intrinsic, such as `fma` or `sqrt`."""
        suffix = f"v{self.type.count}f32" if isinstance(self.type, ir.VectorType) else "f32"
        operands = [self.kernel.convert_operand(other, self.type) for other in others]
        return self.kernel.call_function(f"llvm.{name}.{suffix}", self.type, self, *operands)

    def cast_elements(self, name: str, element_type: ir.Type) -> "Value":
        """Apply the conversion instruction `name`, such as `sitofp`, to each element."""
        is_vector = isinstance(self.type, ir.VectorType)
        result_type = ir.VectorType(element_type, self.type.count) if is_vector else element_type
        return Value(self.kernel, getattr(self.kernel.builder, name)(self.ir_value, result_type))

    def reinterpret_as(self, result_type: ir.Type) -> "Value":
        return Value(self.kernel, self.kernel.builder.bitcast(self.ir_value, result_type))

    def replace_where(self, condition: "Value", other: Operand) -> "Value":
        operand = self.kernel.convert_operand(other, self.type)
        return Value(self.kernel, self.kernel.builder.select(condition.ir_value, operand.ir_value, self.ir_value))

    def clamp_min(self, other: Operand) -> "Value":
        return self.replace_where(self < other, other)

    def clamp_max(self, other: Operand) -> "Value":
        return self.replace_where(self > other, other)

    def get_lane(self, index: int) -> "Value":
        return Value(self.kernel, self.kernel.builder.extract_element(self.ir_value, INT32(index)))

    def select_lanes(self, indices: Iterable[int]) -> "Value":
        mask = ir.Constant(ir.VectorType(INT32, len(index_list := list(indices))), index_list)
        return Value(self.kernel, self.kernel.builder.shuffle_vector(self.ir_value, self.ir_value, mask))

    def fold_lanes(self, combine: Callable[["Value", "Value"], "Value"], lane_count: int) -> "Value":
        """Combine the halves of a vector until `lane_count` lanes remain. The order is the same on every CPU."""
        if self.type.count == lane_count:
            return self
        half = self.type.count // 2
        folded = combine(self.select_lanes(range(half)), self.select_lanes(range(half, 2 * half)))
        return folded.fold_lanes(combine, lane_count)

    def reduce_lanes(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        return self.fold_lanes(combine, 1).get_lane(0)

    def load(self, element_type: ir.Type, lane_count: int | None = None) -> "Value":
        value_type = element_type if lane_count is None else ir.VectorType(element_type, lane_count)
        return Value(self.kernel, self.kernel.builder.load(self.ir_value, typ=value_type, align=1))

    def store(self, value: "Value") -> None:
        self.kernel.builder.store(value.ir_value, self.ir_value, align=1)

    def prefetch(self) -> None:
        """Start to read this address into the level 2 cache. An invalid address is ignored."""
        flags = [self.kernel.convert_operand(flag, INT32) for flag in (0, 2, 1)]  # read, locality, data
        self.kernel.call_function("llvm.prefetch.p0", ir.VoidType(), self, *flags)


class Variable:
    """A value that changes between the iterations of a loop."""

    def __init__(self, initial_value: Value) -> None:
        self._kernel = initial_value.kernel
        with self._kernel.builder.goto_entry_block():
            self._slot = self._kernel.builder.alloca(initial_value.type)
        self.value = initial_value

    @property
    def value(self) -> Value:
        return Value(self._kernel, self._kernel.builder.load(self._slot))

    @value.setter
    def value(self, value: Value) -> None:
        self._kernel.builder.store(value.ir_value, self._slot)


class KernelBuilder:
    """Builds `void kernel(int64 begin, int64 end, void* arguments)`, which computes the tasks from `begin` to `end`.

    `arguments` is an array of 64-bit addresses and integers.
    """

    def __init__(self) -> None:
        self.module = ir.Module()
        self.function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), [INT64, INT64, POINTER]), KERNEL_NAME)
        self.function.attributes.add("nounwind")
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self.begin, self.end, self._next_argument = (Value(self, argument) for argument in self.function.args)

    def read_arguments(self, argument_type: ir.Type, count: int) -> list[Value]:
        """Read the next `count` arguments."""
        arguments = [(self._next_argument + 8 * index).load(argument_type) for index in range(count)]
        self._next_argument += 8 * count
        return arguments

    def create_vector(self, element_type: ir.Type, elements: Sequence[float]) -> Value:
        return Value(self, ir.Constant(ir.VectorType(element_type, len(elements)), list(elements)))

    def convert_operand(self, operand: Operand, result_type: ir.Type) -> Value:
        """Convert a number to a constant, and broadcast a scalar if `result_type` is a vector."""
        if not isinstance(operand, Value):
            operand = Value(self, ir.Constant(getattr(result_type, "element", result_type), operand))
        if operand.type == result_type:
            return operand
        return operand.reinterpret_as(ir.VectorType(operand.type, 1)).select_lanes([0] * result_type.count)

    def call_function(self, name: str, result_type: ir.Type, *arguments: Value) -> Value:
        function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, function_type, name)
        return Value(self, self.builder.call(function, [argument.ir_value for argument in arguments]))

    def iterate(self, start: Operand, stop: Operand, step: int = 1) -> Iterator[Value]:
        """Yield once, and make what the caller then emits the body of a loop over the non-empty `range(...)`."""
        index = Variable(self.convert_operand(start, INT64))
        body = self.function.append_basic_block()
        self.builder.branch(body)
        self.builder.position_at_end(body)
        yield index.value
        index.value += step
        exit_block = self.function.append_basic_block()
        self.builder.cbranch((index.value < stop).ir_value, body, exit_block)
        self.builder.position_at_end(exit_block)

    def branch_on_count(self, count: Value, max_count: int) -> Iterator[int]:
        """Yield 1 to `max_count`, and make what the caller emits for each run only if it is `min(count, max_count)`."""
        count = count.clamp_max(max_count)
        for case in range(1, max_count + 1):
            with self.branch_if(count.compare_with("==", case)):
                yield case

    def branch_if(self, condition: Value) -> AbstractContextManager[object]:
        return self.builder.if_then(condition.ir_value)
