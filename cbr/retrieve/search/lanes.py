"""Vectors of floats that stay in registers inside a kernel.

numba's own vectoriser keeps the state of a loop in memory. These are LLVM vectors instead, which
LLVM maps to whatever the processor has. Offsets count elements from the start of a contiguous
array and are NOT checked; `size` is a constant number of bytes.

numba's cache does not notice a change here: delete `__pycache__` after editing this file.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

CACHE_LINE = 64
intrinsic: Any = extending.intrinsic  # Its type hints count an argument that callers do not pass.


class Lanes(types.Type):
    def __init__(self, dtype: Any, size: int) -> None:
        self.dtype = dtype
        self.count = size * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype}x{self.count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def aligned_zeros(count: int, dtype: type) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    raw = np.zeros(count * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start - CACHE_LINE].view(dtype)


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    vector = context.get_value_type(lanes)
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, size: Any) -> Any:
    lanes = Lanes(array.dtype, size.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, lanes), align=4)

    return lanes(array, types.intp, size), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, lanes), align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def splat(_: Any, value: Any, like: Any) -> Any:
    """One number in every lane of a vector of the same kind as `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(args[1].type(ir.Undefined), args[0], index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, like.count)(None))

    return like(like.dtype, like), generate


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, args: operation(builder, *args)

    return intrinsic(typed)


add = _lane_by_lane(lambda builder, a, b: builder.fadd(a, b))
subtract = _lane_by_lane(lambda builder, a, b: builder.fsub(a, b))
minimum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        name = f"llvm.fmuladd.v{a.count}f{a.dtype.bitwidth}"
        kind = ir.FunctionType(vector, [vector] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return a(a, a, a), generate


@intrinsic
def within(_: Any, lanes: Any, limits: Any) -> Any:
    """A bit for each lane that is not above its limit. NaN counts as within."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered("<=", *args), ir.IntType(lanes.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, lanes), generate


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest lane set in a result of `within`."""
    return bits(bits), lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def lane_count(_: Any, lanes: Any) -> Any:
    return types.intp(lanes), lambda context, *_: context.get_constant(types.intp, lanes.count)
