"""A hint to the processor, for Numba code that visits the rows of a large matrix at random."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from composite_core.arrays import Floats

_CACHE_LINE = 64


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())
        # LLVM's flags: for reading, into the nearest cache, of data.
        values = [pointer, *map(ir.IntType(32), (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind), values
        )

    return types.void(types.intp), generate


@njit(cache=True, nogil=True)
def prefetch_row(matrix: Floats, row: int) -> None:
    """Start to fetch a row, without waiting for it."""
    start = types.intp(matrix.ctypes.data) + row * matrix.strides[0]
    for offset in range(0, matrix.shape[1] * matrix.itemsize, _CACHE_LINE):
        _prefetch(start + offset)  # type: ignore[call-arg]
