"""Short SIMD vectors for kernels, where numba would not vectorise a loop by itself.

LLVM maps them to whatever the processor has. Nothing checks bounds: callers leave room for a whole vector.
Each function here types its arguments and returns the code generator, as numba's `intrinsic` asks.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic(prefer_literal=True)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Vector) -> Any:
    start = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    return builder.bitcast(start, context.get_value_type(vector).as_pointer())


def _greater(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    return (builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned)(">", left, right)


def _shuffle(builder: Any, value: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


@_intrinsic
def repeat(_: Any, value: Any, lanes: Any) -> Any:
    """`value` in every lane. `lanes` is a constant."""
    vector = Vector(value, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(vector), None)
        return _shuffle(
            builder, builder.insert_element(empty, arguments[0], ir.IntType(32)(0)), [0] * vector.lanes
        )

    return vector(value, lanes), generate


@_intrinsic
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` items of a contiguous array, from its `index`th in memory order."""
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], vector), align=1)

    return vector(array, types.int64, lanes), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, array, arguments[0], arguments[1], vector), align=1
        )

    return types.void(array, types.int64, Vector(array.dtype, vector.lanes)), generate


@_intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return (builder.fadd if isinstance(left.dtype, types.Float) else builder.add)(*arguments)

    return left(left, left), generate


@_intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Of integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_greater(builder, left, *arguments), *arguments)

    return left(left, left), generate


@_intrinsic
def if_greater(_: Any, left: Any, right: Any, value: Any) -> Any:
    """`value` in the lanes where `left > right`, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = _greater(builder, left, arguments[0], arguments[1])
        return builder.select(chosen, arguments[2], ir.Constant(arguments[2].type, None))

    return value(left, left, value), generate


@_intrinsic
def greater_bits(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane, set where `left > right`. The first lane is the lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(_greater(builder, left, *arguments), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, left), generate


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest set bit, or 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@_intrinsic
def of_three(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Four int32 lanes: a value for each of three frames, and a spare 0."""
    vector = Vector(types.int32, 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        made = ir.Constant(context.get_value_type(vector), None)
        for lane, value in enumerate(arguments):
            made = builder.insert_element(made, value, ir.IntType(32)(lane))
        return made

    return vector(types.int32, types.int32, types.int32), generate


@_intrinsic
def rotate_three(_: Any, vector: Any) -> Any:
    """Of four lanes that hold three frames and a spare, move each frame down by one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffle(builder, arguments[0], [1, 2, 0, 1])

    return vector(vector), generate
