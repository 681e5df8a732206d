"""What `prefetch` is in compiled code."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from projections.engine.compiling import OPTIONS, prefetch


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    word = ir.IntType(32)
    size = builder.extract_value(rows.strides, 0)
    start = builder.mul(size, context.cast(builder, arguments[1], signature.args[1], types.intp))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    middle = builder.lshr(size, size.type(1))
    end = builder.sub(size, size.type(1))
    for offset in (start, builder.add(start, middle), builder.add(start, end)):  # a row may span three cache lines
        address = cgutils.pointer_add(builder, rows.data, offset, cgutils.voidptr_t)
        builder.call(hint, [address, word(0), word(3), word(1)])  # for reading, soon, as data


_instruction = intrinsic(lambda typing, rows, index: (types.void(rows, index), _generate))
overload(prefetch, strict=False, jit_options=OPTIONS)(lambda rows, index: lambda rows, index: _instruction(rows, index))
