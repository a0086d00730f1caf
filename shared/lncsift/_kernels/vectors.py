"""Short SIMD vectors for kernels, where numba would not vectorise a loop by itself.

LLVM maps them to whatever the processor has. Callers leave room for a whole vector.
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


def _checked_address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Vector
) -> Any:
    if context.enable_boundscheck:
        size = context.make_array(array_type)(context, builder, array).nitems
        last = builder.sub(size, size.type(vector.lanes))
        outside = builder.or_(
            builder.icmp_signed("<", index, size.type(0)), builder.icmp_signed(">", index, last)
        )
        with builder.if_then(outside, likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("vector is out of bounds",))
    return _address(context, builder, array_type, array, index, vector)


def _greater(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    if isinstance(vector.dtype, types.Float):
        return builder.fcmp_ordered(">", left, right)
    return (builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned)(">", left, right)


def _shuffle(builder: Any, value: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _repeat(builder: Any, value: Any, vector: Vector) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, vector.lanes), None)
    return _shuffle(builder, builder.insert_element(empty, value, ir.IntType(32)(0)), [0] * vector.lanes)


@_intrinsic
def repeat(_: Any, value: Any, lanes: Any) -> Any:
    """`value` in every lane. `lanes` is a constant."""
    vector = Vector(value, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, arguments[0], vector)

    return vector(value, lanes), generate


@_intrinsic
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` items of a contiguous array, from its `index`th in memory order."""
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            _checked_address(context, builder, array, arguments[0], arguments[1], vector), align=1
        )

    return vector(array, types.int64, lanes), generate


@_intrinsic
def load_word(_: Any, text: Any, index: Any) -> Any:
    """Eight bytes as one integer. The first is the lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _checked_address(context, builder, text, arguments[0], arguments[1], Vector(types.uint8, 8))
        return builder.bitcast(builder.load(address, align=1), ir.IntType(64))

    return types.int64(text, types.int64), generate


@_intrinsic
def folded_product(_: Any, left: Any, right: Any) -> Any:
    """The two halves of the whole product, one over the other. Every bit of each factor stirs all of it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        half, whole = ir.IntType(64), ir.IntType(128)
        product = builder.mul(*(builder.zext(each, whole) for each in arguments))
        return builder.xor(
            builder.trunc(product, half), builder.trunc(builder.lshr(product, whole(64)), half)
        )

    return types.int64(types.int64, types.int64), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2],
            _checked_address(context, builder, array, arguments[0], arguments[1], vector),
            align=1,
        )

    return types.void(array, types.int64, Vector(array.dtype, vector.lanes)), generate


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring an item into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments[0], arguments[1], Vector(array.dtype, 1))
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        for_reading, keep_near, is_data = word(0), word(3), word(1)
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", (), kind)
        builder.call(function, [address, for_reading, keep_near, is_data])

    return types.void(array, types.int64), generate


@_intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return (builder.fadd if isinstance(left.dtype, types.Float) else builder.add)(*arguments)

    return left(left, left), generate


@_intrinsic
def saturating_add(_: Any, left: Any, right: Any) -> Any:
    """Of signed integers, which stop at their least and greatest values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = arguments[0].type, f"llvm.sadd.sat.v{left.lanes}i{left.dtype.bitwidth}"
        return builder.call(
            builder.module.declare_intrinsic(name, (), ir.FunctionType(kind, [kind] * 2)), arguments
        )

    return left(left, left), generate


@_intrinsic
def scaled(_: Any, vector: Any, factor: Any) -> Any:
    """Of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], _repeat(builder, arguments[1], vector))

    return vector(vector, vector.dtype), generate


@_intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """Of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return left(left, left), generate


@_intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_greater(builder, left, *arguments), arguments[1], arguments[0])

    return left(left, left), generate


@_intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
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


def _bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(truths.type.count)), ir.IntType(64))


@_intrinsic
def greater_bits(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane, set where `left > right`. The first lane is the lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _bits(builder, _greater(builder, left, *arguments))

    return types.int64(left, left), generate


@_intrinsic
def equal_bits(_: Any, vector: Any, value: Any) -> Any:
    """A bit for each lane, set where it holds this integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _bits(builder, builder.icmp_signed("==", arguments[0], _repeat(builder, arguments[1], vector)))

    return types.int64(vector, vector.dtype), generate


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest set bit, or 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@_intrinsic
def highest_bit(_: Any, bits: Any) -> Any:
    """The place of the highest set bit, or -1 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(arguments[0], ir.IntType(1)(0)))

    return types.int64(types.int64), generate


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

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
