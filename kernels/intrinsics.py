"""Prefetch and SIMD operations that Numba lacks, written in portable LLVM IR."""

from typing import Any  # Numba's types and contexts have no annotations

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ptcm_scale.kernels import LANES, PANEL, PREFETCH_DISTANCE

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))
_FMA = ("contract",)  # lets LLVM fuse a multiplication and an addition


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _prefetch(builder: Any, pointer: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), _I32(0), _I32(3), _I32(1)])


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_I32, count)(None))


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. An index out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _prefetch(builder, _address(context, builder, array, *arguments))

    return types.void(array, types.int64), generate


@intrinsic
def load_eight_bytes(_: Any, array: Any, index: Any) -> Any:
    """`array[index : index + 8]` as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, array, *arguments), _I64.as_pointer())
        return builder.load(pointer, align=1)

    return types.uint64(array, types.int64), generate


@intrinsic
def bytes_between(_: Any, array: Any, index: Any, low: Any, high: Any) -> Any:
    """Bit i says whether `low <= array[index + i] <= high`, for 64 bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_I8, 64)
        pointer = _address(context, builder, signature.args[0], *arguments[:2])
        values = builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)
        first = _broadcast(builder, builder.trunc(arguments[2], _I8), 64)
        span = _broadcast(builder, builder.trunc(builder.sub(arguments[3], arguments[2]), _I8), 64)
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(values, first), span), _I64)

    return types.uint64(array, types.intp, types.int64, types.int64), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate


def _make_add_rows(width: int) -> Any:
    @intrinsic
    def add_rows(
        _: Any, indices: Any, data: Any, start: Any, stop: Any, panel: Any, out: Any, at: Any
    ) -> Any:
        """`out.flat[at : at + width] += sum(data[j] * panel[indices[j]] for j in range(start, stop))`.

        Written as a Numba loop, the sum is loaded and stored for every j. Here it stays in registers.
        """
        floats = ir.VectorType(ir.FloatType(), width)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def address(argument: int, index: Any) -> Any:
                return _address(context, builder, signature.args[argument], arguments[argument], index)

            target = builder.bitcast(address(5, arguments[6]), floats.as_pointer())
            total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
            with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
                row = builder.mul(builder.zext(builder.load(address(0, loop.index)), _I64), _I64(width))
                values = builder.load(builder.bitcast(address(4, row), floats.as_pointer()), align=4)
                stored_weight = builder.load(address(1, loop.index))
                weight = context.cast(builder, stored_weight, data.dtype, types.float32)
                product = builder.fmul(_broadcast(builder, weight, width), values, flags=_FMA)
                builder.store(builder.fadd(builder.load(total), product, flags=_FMA), total)
            builder.store(builder.load(total), target, align=4)

        return types.void(indices, data, types.int64, types.int64, panel, out, types.int64), generate

    return add_rows


add_panel_rows, add_half_panel_rows = _make_add_rows(PANEL), _make_add_rows(PANEL // 2)


@intrinsic
def add_byte_rows(_: Any, indices: Any, weights: Any, start: Any, stop: Any, panel: Any, out: Any) -> Any:
    """`out[:PANEL] += sum(weights[j] * panel[indices[j]] // 65536 for j in range(start, stop))`, in int16.

    A panel row packs PANEL columns into PANEL / 2 int16s: shifted left by 8 bits they give the first half of
    the columns, and unshifted the second. The absolute weights must sum to under 32768, and `indices` must
    extend PREFETCH_DISTANCE entries past `stop`.
    """
    half = PANEL // 2
    shorts, longs, floats = (ir.VectorType(kind, half) for kind in (_I16, _I32, ir.FloatType()))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(argument: int, index: Any) -> Any:
            return _address(context, builder, signature.args[argument], arguments[argument], index)

        def row(entry: Any) -> Any:
            return address(4, builder.mul(builder.zext(builder.load(address(0, entry)), _I64), _I64(half)))

        totals = [cgutils.alloca_once_value(builder, shorts(None)) for _ in range(2)]
        with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
            _prefetch(builder, row(builder.add(loop.index, _I64(PREFETCH_DISTANCE))))
            pairs = builder.load(builder.bitcast(row(loop.index), shorts.as_pointer()), align=2)
            weight = builder.sext(_broadcast(builder, builder.load(address(1, loop.index)), half), longs)
            for total, values in zip(totals, (builder.shl(pairs, shorts([8] * half)), pairs), strict=True):
                product = builder.lshr(builder.mul(builder.sext(values, longs), weight), longs([16] * half))
                builder.store(builder.add(builder.load(total), builder.trunc(product, shorts)), total)
        for number, total in enumerate(totals):
            target = builder.bitcast(address(5, _I64(number * half)), floats.as_pointer())
            sums = builder.sitofp(builder.load(total), floats)
            builder.store(builder.fadd(builder.load(target, align=4), sums), target, align=4)

    return types.void(indices, weights, types.int64, types.int64, panel, out), generate


@intrinsic
def add_lanes(_: Any, target: Any, to: Any, source: Any, start: Any, weight: Any) -> Any:
    """`target.flat[to : to + LANES] += weight * source.flat[start : start + LANES]`, all of one type.

    A Numba loop over so short a row is not vectorised.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(target.dtype), LANES)
        written = builder.bitcast(_address(context, builder, target, *arguments[:2]), vector.as_pointer())
        read = builder.bitcast(_address(context, builder, source, *arguments[2:4]), vector.as_pointer())
        weights = _broadcast(builder, arguments[4], LANES)
        product = builder.fmul(weights, builder.load(read, align=4), flags=_FMA)
        builder.store(builder.fadd(builder.load(written, align=4), product, flags=_FMA), written, align=4)

    return types.void(target, types.int64, source, types.int64, target.dtype), generate


@intrinsic
def add_pair(_: Any, target: Any, to: Any, first: Any, second: Any) -> Any:
    """`target.flat[to : to + 2] += first, second` in float64, as one load and one store."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 2)
        pointer = builder.bitcast(_address(context, builder, target, *arguments[:2]), vector.as_pointer())
        pair = builder.insert_element(_broadcast(builder, arguments[2], 2), arguments[3], _I32(1))
        builder.store(builder.fadd(builder.load(pointer, align=8), pair), pointer, align=8)

    return types.void(target, types.int64, types.float64, types.float64), generate
