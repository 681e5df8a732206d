"""Changes to Numba: a disk cache whose faults cost a compilation and never change a rating, and two shortcuts."""

import ctypes
import logging
import operator
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any

from llvmlite import binding
from numba.core import caching, cgutils, config, serialize, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import lower_builtin


def _layout_as_symbol(record: Any) -> tuple[str, tuple[str]]:
    return "Record", (sha256(record.name.encode()).hexdigest()[:16],)


# Numba numbers record types in the order in which a process meets them, and puts that number in the symbols of the
# functions that take them. Two loops from two processes could so share a symbol for records of different layouts, and
# whichever was loaded second would call the other's helper. A symbol that is made from the layout cannot clash.
types.Record.mangling_args = property(_layout_as_symbol)  # type: ignore[method-assign, assignment]


class _Checksummed(caching.CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        payload = serialize.dumps(super().reduce(result))
        return self._checksum(payload), payload

    def rebuild(self, context: Any, saved: tuple[bytes, bytes]) -> Any:
        checksum, payload = saved
        if checksum != self._checksum(payload):
            raise ValueError("the machine code is damaged, or another loop's")
        return super().rebuild(context, pickle.loads(payload))

    def _checksum(self, payload: bytes) -> bytes:
        return sha256(self.filename_base.encode() + payload).digest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def __init__(self, loop: Any, system: str) -> None:
        super().__init__(loop)
        self._system = system

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            # Numba's own method would first import all that a compilation needs, SciPy included: half a second.
            rtsys.initialize(context)
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        logging.getLogger(__name__).info("Compiling the %s rules. This takes a few seconds, once.", self._system)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            self.flush()  # the index may be damaged, and a loop has only one signature
            super().save_overload(signature, result)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, Any]:
        return signature, codegen.magic_tuple()  # the code itself is covered by the digest in the file's name


def keep_on_disk(dispatcher: Any, system: str) -> None:
    with suppress(RuntimeError):  # Numba finds no folder that it can write to
        dispatcher._cache = _Cache(dispatcher.py_func, system)


@lower_builtin(operator.setitem, types.Array, types.Integer, types.Record)  # type: ignore[untyped-decorator]
def _copy_row(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """`rows[index] = row` as one block of memory. Numba would load and store each byte, which is slow to compile."""
    from numba.np.arrayobj import setitem_array

    rows_type, index_type, row_type = signature.args
    if rows_type.ndim != 1 or rows_type.dtype != row_type:
        setitem_array(context, builder, signature, arguments)
        return
    rows = context.make_array(rows_type)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], index_type, types.intp)
    target = cgutils.get_item_pointer(
        context, builder, rows_type, rows, [index], wraparound=True, boundscheck=context.enable_boundscheck
    )
    cgutils.raw_memmove(builder, target, arguments[2], cgutils.intp_t(1), row_type.size)


def call_exp_directly() -> None:
    """Numba reaches the C library's `exp` through two wrappers, which take a twelfth of a Glicko-2 replay."""
    binding.add_symbol("exp", ctypes.cast(ctypes.CDLL(None).exp, ctypes.c_void_p).value)


@contextmanager
def jit_enabled() -> Iterator[None]:
    """Sets NUMBA_DISABLE_JIT aside for our own loops. As plain Python they would not give the same ratings."""
    settings = vars(config)
    with global_compiler_lock:
        was_disabled = settings["DISABLE_JIT"]
        settings["DISABLE_JIT"] = False
        try:
            yield
        finally:
            settings["DISABLE_JIT"] = was_disabled
