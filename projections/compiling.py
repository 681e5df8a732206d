"""Compiling with Numba, which is imported only once something has to be rated."""

import logging
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# Nothing in the loop allocates, so it can do without reference counts, which would cost a third of its time.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_marked: list[Callable[..., Any]] = []


def compiled(function: F) -> F:
    """Marks a function that the replay loop may call. It remains a plain function for everyone else."""
    _marked.append(function)
    return function


@cache
def source_digest(*modules: str) -> str:
    """A digest of this package's source, and of these modules'."""
    files = [*sorted(Path(__file__).parent.rglob("*.py")), *(Path(str(sys.modules[m].__file__)) for m in modules)]
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def compile_loop(loop: F, name: str, digest: str) -> F:
    """The compiled form of a loop, kept in Numba's disk cache."""
    from numba import njit
    from numba.extending import register_jitable

    while _marked:
        register_jitable(**_OPTIONS)(_marked.pop())
    # Numba names its cache files after the function, and notices only edits to the function's own file. The digest
    # keeps old rules from being loaded, and the name keeps two processes from writing two systems to one file.
    loop.__qualname__ = f"rate_{name.replace('-', '_')}_{digest}"
    dispatcher: F = njit(cache=True, nogil=True, **_OPTIONS)(loop)
    if not any(Path(dispatcher.stats.cache_path).glob(f"*{loop.__qualname__}*")):  # type: ignore[attr-defined]
        logging.getLogger(__name__).info("Compiling the %s rules. This takes a few seconds, once.", name)
    return dispatcher
