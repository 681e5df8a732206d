"""Compiling with Numba, which is imported only once something has to be rated."""

import logging
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# Nothing in the loop allocates, so it does without the reference counts that Numba keeps on arrays.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_marked: list[Callable[..., Any]] = []


def compiled(function: F) -> F:
    """Marks a function that the replay loop may call. It remains a plain function for everyone else."""
    _marked.append(function)
    return function


def prefetch(rows: Any, index: int) -> None:
    """In compiled code, asks the processor to begin loading a row. It changes no result."""


@cache
def source_digest(*modules: str) -> str:
    """A digest of all source that ratings depend on: this package's but for the views, and these modules'."""
    files = sorted(file for file in Path(__file__).parents[1].rglob("*.py") if "views" not in file.parts[-2:])
    files += [Path(str(sys.modules[module].__file__)) for module in modules]
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def compile_loop(loop: F, name: str, digest: str) -> F:
    """The compiled form of a loop, kept in Numba's disk cache."""
    from numba import njit
    from numba.extending import register_jitable

    _teach_prefetch()
    while _marked:
        register_jitable(**_OPTIONS)(_marked.pop())
    # Numba names its cache files after the function, and notices only edits to the function's own file. The digest
    # keeps old rules from being loaded, and the name keeps two processes from writing two systems to one file.
    loop.__qualname__ = f"rate_{name.replace('-', '_')}_{digest}"
    dispatcher: F = njit(cache=True, nogil=True, **_OPTIONS)(loop)
    if not any(Path(dispatcher.stats.cache_path).glob(f"*{loop.__qualname__}*")):  # type: ignore[attr-defined]
        logging.getLogger(__name__).info("Compiling the %s rules. This takes a few seconds, once.", name)
    return dispatcher


@cache
def _teach_prefetch() -> None:
    from llvmlite import ir
    from numba.core import cgutils, types
    from numba.extending import intrinsic, overload

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, word = context.make_array(signature.args[0])(context, builder, arguments[0]), ir.IntType(32)
        size = builder.extract_value(rows.strides, 0)
        start = builder.mul(size, context.cast(builder, arguments[1], signature.args[1], types.intp))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (start, builder.add(start, builder.sub(size, size.type(1)))):  # a row may span two cache lines
            address = cgutils.pointer_add(builder, rows.data, offset, cgutils.voidptr_t)
            builder.call(hint, [address, word(0), word(3), word(1)])  # for reading, soon, as data

    instruction = intrinsic(lambda typing, rows, index: (types.void(rows, index), generate))
    overload(prefetch, strict=False, jit_options=_OPTIONS)(
        lambda rows, index: lambda rows, index: instruction(rows, index)
    )
