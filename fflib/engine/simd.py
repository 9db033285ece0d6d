"""The vector instructions under the numba kernels, and the sizes that suit them.

NumPy has no bfloat16, so such numbers travel as uint16: the upper half of a float32's bits.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload

# What numba compiles for, which may be less than the processor has. Its cache is kept by the same.
FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
WIDE = "+avx512f" in FEATURES
TILE = 128 if WIDE else 64  # So many columns' running sums fill eight registers.
CACHE = 32768 if WIDE else 24576  # So many bytes of a tile's rows stay in the first-level cache.
# The precisions in which skipping zeros pays. Intel's matrix unit is quicker at a dense product.
PAIRS = "+avx512bf16" in FEATURES and "+amx-bf16" not in FEATURES
SPARSE = (torch.float32, torch.bfloat16) if PAIRS else (torch.float32,)

INT = ir.IntType(32)
# Sums may be reordered, but NaN must stay NaN, or a run that had overflowed would look healthy.
OPTIONS: Any = {"cache": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
serial, parallel = njit(**OPTIONS), njit(parallel=True, **OPTIONS)
in_llvm: Any = intrinsic


def vector_at(code: Any, base: Any, offset: Any, kind: Any) -> Any:
    return code.bitcast(code.gep(base, [offset]), kind.as_pointer())


def pick(code: Any, one: Any, other: Any, lanes: list[int]) -> Any:
    """A vector of these lanes of two vectors laid end to end."""
    return code.shuffle_vector(one, other, ir.VectorType(INT, len(lanes))(lanes))


def broadcast(code: Any, value: Any, lanes: int) -> Any:
    vector = code.insert_element(ir.VectorType(value.type, 1)(None), value, INT(0))
    return pick(code, vector, vector, [0] * lanes)


def sum_singly(code: Any, table: Any, places: Any, values: Any, start: Any, stop: Any) -> Any:
    """The weighted sum of float32 rows."""
    tile = ir.VectorType(ir.FloatType(), TILE)
    sums = cgutils.alloca_once_value(code, tile(None))
    with cgutils.for_range(code, stop, start=start) as loop:
        place, value = (code.load(code.gep(each, [loop.index])) for each in (places, values))
        row = code.load(vector_at(code, table, place, tile), align=4)
        term = code.fmul(broadcast(code, value, TILE), row, flags=["contract"])
        code.store(code.fadd(code.load(sums), term, flags=["contract"]), sums)
    return code.load(sums)


def sum_in_pairs(code: Any, table: Any, places: Any, values: Any, start: Any, stop: Any) -> Any:
    """The same for bfloat16 rows. Its instruction adds two products to each float32 sum.

    So two rows are interleaved. That is quick only within each 128 bits, which leaves the sums in
    the wrong order until the end.
    """
    floats, pairs = ir.VectorType(ir.FloatType(), 16), ir.VectorType(INT, 16)
    kind, halves = (
        ir.FunctionType(floats, [floats, pairs, pairs]),
        ir.VectorType(ir.IntType(16), 32),
    )
    dot = cgutils.get_or_insert_function(code.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    columns = [[c for c in range(32) if c // 4 % 2 == half] for half in (0, 1)]
    sums = [cgutils.alloca_once_value(code, floats(None)) for _ in range(TILE // 16)]
    with cgutils.for_range_slice(code, start, stop, start.type(2)) as (i, _):
        two = [code.load(code.gep(places, [each])) for each in (i, code.add(i, i.type(1)))]
        factors = broadcast(code, code.load(vector_at(code, values, i, INT), align=2), 16)
        for n, each in enumerate(sums):
            rows = (code.gep(table, [place]) for place in two)
            a, b = (code.load(vector_at(code, r, INT(n // 2 * 32), halves), align=2) for r in rows)
            woven = pick(code, a, b, [c + row for c in columns[n % 2] for row in (0, 32)])
            given = [code.load(each), factors, code.bitcast(woven, pairs)]
            code.store(code.call(dot, given), each)
    parts = [code.load(each) for each in sums]
    while len(parts) > 1:
        lanes = list(range(2 * parts[0].type.count))
        parts = [pick(code, a, b, lanes) for a, b in zip(parts[::2], parts[1::2])]
    order = [left + c for left in range(0, TILE, 32) for c in columns[0] + columns[1]]
    return pick(code, parts[0], parts[0], list(map(order.index, range(TILE))))


@in_llvm
def add_rows(_: Any, total: Any, at: Any, table: Any, places: Any, values: Any, span: Any) -> Any:
    """`total[at:][:TILE] += values[i] * table[places[i]:][:TILE]` for each i in a span.

    It is written in LLVM's terms, since that is the only way to keep the sums in registers.
    """
    weigh = sum_in_pairs if table.dtype == types.uint16 else sum_singly

    def emit(context: Any, code: Any, signature: Any, given: Any) -> None:
        total, *terms = (
            context.make_array(signature.args[i])(context, code, given[i]).data
            for i in (0, 2, 3, 4)
        )
        sums = weigh(code, *terms, *cgutils.unpack_tuple(code, given[5]))
        target = vector_at(code, total, given[1], sums.type)
        code.store(code.fadd(code.load(target, align=4), sums), target, align=4)

    return types.void(total, types.intp, table, places, values, types.UniTuple(types.intp, 2)), emit


@in_llvm
def prefetch(_: Any, values: Any, at: Any) -> Any:
    """Ask for `values[at:][:TILE]`, which will be wanted soon. Past the end, it does nothing."""
    size = TILE * values.dtype.bitwidth // 8

    def emit(context: Any, code: Any, signature: Any, given: Any) -> None:
        start = context.make_array(signature.args[0])(context, code, given[0]).data
        start = code.bitcast(code.gep(start, [given[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [start.type, INT, INT, INT])
        function = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
        for byte in range(0, size + 1, 64):
            code.call(function, [code.gep(start, [INT(byte)]), INT(0), INT(2), INT(1)])

    return types.void(values, types.intp), emit


def widen(x: Any) -> Any:
    """A float32 from a float32 or a bfloat16."""
    raise NotImplementedError("only in a kernel")


@overload(widen)
def widen_in_a_kernel(x: Any) -> Any:
    def from_bits(x: Any) -> Any:
        return np.uint32(np.uint32(x) << np.uint32(16)).view(np.float32)

    def as_it_is(x: Any) -> Any:
        return x

    return from_bits if x == types.uint16 else as_it_is


@serial
def narrow(x: Any) -> Any:
    """The nearest bfloat16. A tie goes to the even one, as in torch."""
    bits: Any = np.float32(x).view(np.uint32)
    return np.uint16((bits + np.uint32(0x7FFF) + ((bits >> 16) & 1)) >> 16)


def rounded_for(table: Any, x: Any) -> Any:
    """A float32 in the form in which a table keeps its numbers."""
    raise NotImplementedError("only in a kernel")


@overload(rounded_for)
def rounded_in_a_kernel(table: Any, x: Any) -> Any:
    def to_bits(table: Any, x: Any) -> Any:
        return narrow(x)

    def as_it_is(table: Any, x: Any) -> Any:
        return x

    return to_bits if table.dtype == types.uint16 else as_it_is
