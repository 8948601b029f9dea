"""Vectors of `LANES` numbers for numba kernels, which LLVM keeps in the processor's registers.

Left to itself, the compiler does not hold a tile of sums in registers across a loop. Each
operation but `sum_of` is the same arithmetic in every lane, and so does not depend on the width.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_model, type_callable

_config: Any = numba.config
# numba files cached kernels under these same features, so none is loaded at another width.
_FEATURES = (
    codegen.get_host_cpu_features() if _config.CPU_FEATURES is None else _config.CPU_FEATURES
)
LANES = 32 if "+avx512f" in _FEATURES else 16  # two registers of float32
ROWS = LANES // 4  # vectors of sums that take half of the registers
KEYS = 8  # int64 keys that are sorted at once
_WORD = ir.IntType(64)
_F32, _I32 = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_KEYS = ir.VectorType(_WORD, KEYS)
intrinsic: Callable[[Any], Any] = numba.extending.intrinsic
_HELPER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # less to compile
# numba compiles a helper anew for each constant passed to it, so counters begin as `whole(0)`.
helper: Callable[[Any], Any] = numba.njit(error_model="numpy", **_HELPER)
inline: Callable[[Any], Any] = numba.njit(error_model="numpy", forceinline=True, **_HELPER)
whole: Any = np.intp


def aligned_zeros(size: int, kind: type[np.float32 | np.int32]) -> np.ndarray:
    """An array that begins on a cache line, so that no vector in it straddles one needlessly."""
    spare: np.ndarray = np.zeros(size + 16, kind)
    return spare[-spare.ctypes.data % 64 // 4 :][:size]


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _emits(signature: Any, emit: Callable[..., Any]) -> Any:
    """What numba asks of an intrinsic, for an `emit(builder, *arguments)`."""
    return signature, lambda context, builder, _, arguments: emit(builder, *arguments)


def _spread(builder: Any, value: Any) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _I32.element(0))
    return builder.shuffle_vector(first, first, _I32(None))


def _call(builder: Any, name: str, *vectors: Any, flags: tuple[str, ...] = ()) -> Any:
    shape = vectors[0].type
    name = f"llvm.{name}.v{LANES}f32"
    takes = ir.FunctionType(shape, [shape] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, takes, name)
    return builder.call(function, vectors, fastmath=flags)


def _define(symbol: Any, instruction: str) -> None:
    """An arithmetic operator between float32 vectors, or between a vector and a number."""

    @type_callable(symbol)
    def _(context: Any) -> Any:
        return lambda a, b: next((side for side in (a, b) if isinstance(side, Vector)), None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (
            value if isinstance(kind, Vector) else context.cast(builder, value, kind, types.float32)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(_spread(builder, a), _spread(builder, b))

    for sides in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(symbol, *sides)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, where a is a vector, and the others are vectors or float32 numbers."""
    return _emits(
        a(a, b, c),
        lambda builder, *abc: _call(builder, "fmuladd", *(_spread(builder, each) for each in abc)),
    )


@intrinsic
def sum_of(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, values: Any) -> Any:
        for shift in range(1, LANES.bit_length()):
            partners = _I32([lane ^ (LANES >> shift) for lane in range(LANES)])
            values = builder.fadd(values, builder.shuffle_vector(values, values, partners))
        return builder.extract_element(values, _I32.element(0))

    return _emits(values.dtype(values), emit)


@intrinsic
def bits_of(_: Any, values: Any) -> Any:
    """The bits of each float32, read as an integer, as a float32."""
    return _emits(
        values(values), lambda builder, values: builder.sitofp(builder.bitcast(values, _I32), _F32)
    )


@intrinsic
def halves(_: Any, values: Any) -> Any:
    """The upper and the lower int32 of each int64, as two vectors of float32."""

    def emit(builder: Any, values: Any) -> Any:
        upper = builder.ashr(values, values.type([32] * LANES))
        both = [builder.sitofp(builder.trunc(half, _I32), _F32) for half in (upper, values)]
        return cgutils.pack_array(builder, both)

    return _emits(types.UniTuple(Vector(types.float32), 2)(values), emit)


@intrinsic
def as_exponent(_: Any, values: Any) -> Any:
    """The float32 whose exponent field holds the lowest bits of each value."""

    def emit(builder: Any, values: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(values, _I32), _I32([23] * LANES)), _F32)

    return _emits(values(values), emit)


@intrinsic
def at(_: Any, memory: Any, index: Any) -> Any:
    """A bare pointer into an array or pointer: no bounds, and no counting of references."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first, offset = arguments
        if isinstance(memory, types.Array):
            first = context.make_array(memory)(context, builder, first).data
        return builder.gep(first, [offset])

    return types.CPointer(memory.dtype)(memory, types.intp), emit


@intrinsic
def keep_alive(_: Any, arrays: Any) -> Any:
    """Do nothing. numba frees an array after its last mention, whatever still points into it."""
    return types.void(arrays), lambda context, *_: context.get_dummy_value()


@intrinsic
def next_line(_: Any, pointer: Any) -> Any:
    """The first address from `pointer` on that begins a cache line."""

    def emit(builder: Any, address: Any) -> Any:
        number = builder.and_(builder.add(builder.ptrtoint(address, _WORD), _WORD(63)), _WORD(-64))
        return builder.inttoptr(number, address.type)

    return _emits(pointer(pointer), emit)


@intrinsic
def as_integers(_: Any, pointer: Any) -> Any:
    """The same address, as a pointer to int32."""
    return _emits(
        types.CPointer(types.int32)(pointer),
        lambda builder, address: builder.bitcast(address, _I32.element.as_pointer()),
    )


@intrinsic
def scratch(_: Any, kind: Any, count: Any) -> Any:
    """A pointer to `count` aligned vectors on the stack. Do not call it in a loop."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        space = builder.alloca(ir.VectorType(element, LANES), arguments[1])
        space.align = 64
        return builder.bitcast(space, element.as_pointer())

    return types.CPointer(kind.dtype)(kind, types.intp), emit


def _slot(builder: Any, context: Any, pointer: Any, address: Any, number: Any) -> Any:
    vector = ir.VectorType(context.get_data_type(pointer.dtype), LANES)
    return builder.gep(builder.bitcast(address, vector.as_pointer()), [number])


@intrinsic
def load(_: Any, pointer: Any, number: Any) -> Any:
    """The vector with this number, counting from `pointer`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_slot(builder, context, pointer, *arguments), align=4)

    return Vector(pointer.dtype)(pointer, types.intp), emit


@intrinsic
def store(_: Any, pointer: Any, number: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _slot(builder, context, pointer, *arguments[:2]), align=4)

    return types.void(pointer, types.intp, Vector(pointer.dtype)), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    return _emits(Vector(value)(value), _spread)


def _pick(builder: Any, relation: str, a: Any, b: Any) -> Any:
    """Lane by lane, the lesser for "<" and the greater for ">"."""
    if a.type != _F32:
        return builder.select(builder.icmp_signed(relation, a, b), a, b)
    return _call(builder, "minnum" if relation == "<" else "maxnum", a, b, flags=("nnan", "nsz"))


@intrinsic
def lesser(_: Any, a: Any, b: Any) -> Any:
    return _emits(a(a, b), lambda builder, a, b: _pick(builder, "<", a, b))


@intrinsic
def greater(_: Any, a: Any, b: Any) -> Any:
    return _emits(a(a, b), lambda builder, a, b: _pick(builder, ">", a, b))


@intrinsic
def less_bits(_: Any, a: Any, b: Any) -> Any:
    """A number with a bit for each lane in which a < b, for integers."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.icmp_signed("<", a, b), ir.IntType(LANES))
        return builder.zext(lanes, _WORD)

    return _emits(types.int64(a, b), emit)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is on."""
    return _emits(bits(bits), lambda builder, bits: builder.cttz(bits, cgutils.true_bit))


def _choice(relation: str) -> Any:
    """An intrinsic: lane by lane, `then` if a and b are so related, else `otherwise`."""

    def emit(builder: Any, a: Any, b: Any, *choices: Any) -> Any:
        compare = builder.fcmp_ordered if a.type == _F32 else builder.icmp_signed
        return builder.select(compare(relation, a, _spread(builder, b)), *choices)

    def typed(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return _emits(then(a, b, then, otherwise), emit)

    return intrinsic(typed)


if_equal, if_less = _choice("=="), _choice("<")


def _accumulator(add: Callable[..., Any]) -> Any:
    """An intrinsic that sums `add(builder, total, query, known)` over columns.

    It fills `ROWS` vectors of `tile`, one a known row, with those of `base` plus the terms of the
    columns `first` to `last`, in order. `columns` holds their places in `queries` and `known`.
    """

    def emit(builder: Any, tile: Any, base: Any, *terms: Any) -> None:
        queries, known, columns, first, last = terms

        def item(pointer: Any, index: Any) -> Any:
            return builder.load(builder.gep(pointer, [index]))

        def vector(pointer: Any, number: int) -> Any:
            return builder.gep(builder.bitcast(pointer, _F32.as_pointer()), [_WORD(number)])

        sums = [builder.load(vector(base, row), align=4) for row in range(ROWS)]
        sums = [cgutils.alloca_once_value(builder, each) for each in sums]
        with cgutils.for_range(builder, last, first) as turn:
            column = item(columns, turn.index)
            query = builder.load(vector(builder.gep(queries, [column]), 0), align=4)
            for row, total in enumerate(sums):
                value = _spread(builder, item(builder.gep(known, [column]), _WORD(row)))
                builder.store(add(builder, builder.load(total), query, value), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), vector(tile, row), align=4)

    def typed(
        _: Any,
        tile: Any,
        base: Any,
        queries: Any,
        known: Any,
        columns: Any,
        first: Any,
        last: Any,
    ) -> Any:
        signature = types.void(tile, base, queries, known, columns, types.intp, types.intp)
        return _emits(signature, emit)

    return intrinsic(typed)


@_accumulator
def add_squared_gaps(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """total + (a - b) ** 2."""
    return _call(builder, "fmuladd", gap := builder.fsub(a, b), gap, total)


@_accumulator
def add_absolute_gaps(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """total + |a - b|."""
    return builder.fadd(total, _call(builder, "fabs", builder.fsub(a, b)))


@intrinsic
def add_square(_: Any, total: Any, gap: Any) -> Any:
    """total + gap ** 2 for two float32 numbers, rounded as `add_squared_gaps` rounds it."""

    def emit(builder: Any, total: Any, gap: Any) -> Any:
        takes = ir.FunctionType(total.type, [total.type] * 3)
        function = cgutils.get_or_insert_function(builder.module, takes, "llvm.fmuladd.f32")
        return builder.call(function, (gap, gap, total))

    return _emits(total(total, gap), emit)


@intrinsic
def add_bits(_: Any, total: Any, values: Any) -> Any:
    """The sum of two vectors' bits, as integers."""
    return _emits(
        total(total, values), lambda builder, a, b: builder.add(a, builder.bitcast(b, _I32))
    )


def _keys(builder: Any, first: Any, count: Any, key: Any) -> Any:
    """A loop over the vectors that hold `count` keys, the first of them, and `key` as a vector."""
    one = builder.insert_element(_KEYS(None), key, _WORD(0))
    loop = cgutils.for_range(builder, builder.udiv(count, _WORD(KEYS)))
    keys = builder.shuffle_vector(one, one, ir.VectorType(_I32.element, KEYS)(None))
    return loop, builder.bitcast(first, _KEYS.as_pointer()), keys


@intrinsic
def fill_keys(_: Any, first: Any, count: Any, key: Any) -> Any:
    """Write `key` to `count` int64 places, which is a multiple of `KEYS`."""

    def emit(builder: Any, *arguments: Any) -> None:
        loop, vectors, keys = _keys(builder, *arguments)
        with loop as turn:
            builder.store(keys, builder.gep(vectors, [turn.index]), align=8)

    return _emits(types.void(first, types.int64, types.int64), emit)


@intrinsic
def insert_key(_: Any, first: Any, count: Any, key: Any) -> Any:
    """Sort `key` into `count` sorted keys, none negative, and let the greatest drop out."""

    def emit(builder: Any, *arguments: Any) -> None:
        loop, vectors, keys = _keys(builder, *arguments)
        earlier = cgutils.alloca_once_value(builder, _KEYS(None))
        one_later = ir.VectorType(_I32.element, KEYS)(list(range(KEYS - 1, 2 * KEYS - 1)))
        with loop as turn:
            held = builder.load(place := builder.gep(vectors, [turn.index]), align=8)
            before = builder.shuffle_vector(builder.load(earlier), held, one_later)
            builder.store(
                _pick(builder, "<", held, _pick(builder, ">", before, keys)), place, align=8
            )
            builder.store(held, earlier)

    return _emits(types.void(first, types.int64, types.int64), emit)
