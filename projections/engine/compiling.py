"""Compiling with Numba, which is imported only once something has to be rated."""

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar, cast

from projections.engine.source_code import files_digest

if TYPE_CHECKING:
    from projections.engine.system import System

F = TypeVar("F", bound=Callable[..., Any])

# Nothing in the loop allocates, so it does without the reference counts that Numba keeps on arrays.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
_COMPILED_SOURCES = ("engine/*.py", "systems/*.py", "systems/*/tsr.py", "recorded/timeline.py", "days.py")
_marked: list[Callable[..., Any]] = []
_loops: dict[tuple[Any, "System", int], Any] = {}
_compiling = Lock()


def compiled(function: F) -> F:
    """Marks a function that the replay loop may call. It remains a plain function for everyone else."""
    _marked.append(function)
    vars(function)["is_compiled"] = True
    return function


def is_compiled(value: object) -> bool:
    return hasattr(value, "is_compiled")


def compiled_for(system: str) -> Callable[[F], F]:
    """Like `compiled`, for a closure that is made for one system. Numba links by name, so it gets its own name."""

    def mark(function: F) -> F:
        function.__qualname__ = _name_for(function, system)
        return compiled(function)

    return mark


def _name_for(function: Callable[..., Any], system: str) -> str:
    return f"{function.__name__}_{system}".replace("-", "_").replace(".", "_")


def prefetch(rows: Any, index: int) -> None:
    """In compiled code, asks the processor to begin loading a row. It changes no result."""


def compiled_loop(loop_for: Callable[["System"], F], system: "System", room: int = 0) -> F:
    """The compiled form of one of a system's loops, which is kept on disk where that is possible.

    Postings that have another `room` for contexts take a loop of their own.
    """
    with _compiling:
        if (loop_for, system, room) not in _loops:
            _loops[loop_for, system, room] = _compile(loop_for(system), system, room)
        loop: F = _loops[loop_for, system, room]
        return loop


def _compile(loop: F, system: "System", room: int) -> F:
    from numba import njit
    from numba.extending import register_jitable

    from projections.engine import machine_code, prefetching  # noqa: F401

    while _marked:
        register_jitable(forceinline=True, **OPTIONS)(_marked.pop())
    # Numba names its cache files after the function, and notices only edits to the function's own file.
    loop.__qualname__ = _name_for(loop, f"{system.name}_{room}_{files_digest(_COMPILED_SOURCES)}_{system.code_digest}")
    with machine_code.jit_enabled():
        dispatcher: Any = njit(nogil=True, **OPTIONS)(loop)
    dispatcher.compile = machine_code.jit_enabled()(dispatcher.compile)
    machine_code.keep_on_disk(dispatcher, system.name)
    machine_code.call_exp_directly()
    return cast(F, dispatcher)
