"""Machine operations that Numba has no name for. LLVM lowers them for any processor."""

from typing import Any  # Numba's types and contexts have no annotations

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ptcm_scale.kernels import LANES, PANEL

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. An index out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def load_eight_bytes(typing: Any, array: Any, index: Any) -> Any:
    """`array[index : index + 8]` as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, array, *arguments), _I64.as_pointer())
        return builder.load(pointer, align=1)

    return types.uint64(array, types.int64), generate


@intrinsic
def bytes_between(typing: Any, array: Any, index: Any, low: Any, high: Any) -> Any:
    """Bit i says whether `low <= array[index + i] <= high`, for 64 bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        place = _address(context, builder, signature.args[0], *arguments[:2])
        values = builder.load(builder.bitcast(place, vector.as_pointer()), align=1)

        def repeated(value: Any) -> Any:
            one = builder.insert_element(vector(None), builder.trunc(value, ir.IntType(8)), ir.IntType(32)(0))
            return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), 64)(None))

        first, span = repeated(arguments[2]), repeated(builder.sub(arguments[3], arguments[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(values, first), span), ir.IntType(64))

    return types.uint64(array, types.intp, types.int64, types.int64), generate


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate


@intrinsic
def add_panel_rows(
    typing: Any, indices: Any, data: Any, start: Any, stop: Any, panel: Any, out: Any, at: Any
) -> Any:
    """`out.flat[at : at + PANEL] += sum(data[j] * panel[indices[j]] for j in range(start, stop))`.

    Written as a Numba loop, the sum is loaded and stored for every j. Here it stays in registers.
    A uint32 panel is packed: each number's halves are the top 16 bits of two floats, PANEL / 2 apart.
    """
    floats, halves = ir.VectorType(ir.FloatType(), PANEL), ir.VectorType(_I32, PANEL // 2)
    lanes, fused = ir.VectorType(_I32, PANEL), ("contract",)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(argument: int, index: Any) -> Any:
            return _address(context, builder, signature.args[argument], arguments[argument], index)

        def panel_row(row: Any, kind: Any) -> Any:
            pointer = address(4, builder.mul(builder.zext(row, _I64), _I64(kind.count)))
            return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=4)

        target = builder.bitcast(address(5, arguments[6]), floats.as_pointer())
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
            row = builder.load(address(0, loop.index))
            if panel.dtype == types.uint32:
                high = panel_row(row, halves)  # the low half stays in, as noise below the precision
                low = builder.shl(high, ir.Constant(halves, [16] * halves.count))
                values = builder.shuffle_vector(low, high, ir.Constant(lanes, list(range(PANEL))))
                values = builder.bitcast(values, floats)
            else:
                values = panel_row(row, floats)
            weight = context.cast(builder, builder.load(address(1, loop.index)), data.dtype, types.float32)
            weights = builder.insert_element(ir.Constant(floats, None), weight, _I32(0))
            weights = builder.shuffle_vector(weights, weights, ir.Constant(lanes, None))
            product = builder.fmul(weights, values, flags=fused)
            builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
        builder.store(builder.load(total), target, align=4)

    return types.void(indices, data, types.int64, types.int64, panel, out, types.int64), generate


@intrinsic
def add_lanes(typing: Any, target: Any, to: Any, source: Any, start: Any, weight: Any) -> Any:
    """`target.flat[to : to + LANES] += weight * source.flat[start : start + LANES]`, all of one type.

    A Numba loop over so short a row is not vectorised.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(target.dtype), LANES)
        written, read = (
            builder.bitcast(
                _address(context, builder, signature.args[i], *arguments[i : i + 2]), vector.as_pointer()
            )
            for i in (0, 2)
        )
        weights = builder.insert_element(vector(None), arguments[4], _I32(0))
        weights = builder.shuffle_vector(weights, weights, ir.VectorType(_I32, LANES)(None))
        product = builder.fmul(weights, builder.load(read, align=4), flags=("contract",))
        builder.store(
            builder.fadd(builder.load(written, align=4), product, flags=("contract",)), written, align=4
        )

    return types.void(target, types.int64, source, types.int64, target.dtype), generate
