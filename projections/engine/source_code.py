"""Digests of code, which tell whether something that was worked out earlier still holds."""

import ast
import inspect
import linecache
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("projections", "numpy", "numba", "math")  # a plug-in calls these, but they are no part of it


@cache
def files_digest(patterns: tuple[str, ...], *others: str) -> str:
    """Covers those files of this package that match the patterns, and the other files."""
    files = sorted(file for pattern in patterns for file in _PACKAGE.glob(pattern))
    return sha256(b"".join(file.read_bytes() for file in [*files, *map(Path, others)])).hexdigest()[:16]


def values_digest(values: Iterable[object]) -> str:
    """Covers the values, and every function and constant that the functions among them use, in whatever module.

    Comments, docstrings, layout and the version of Python make no difference to it.
    """
    seen: set[FunctionType] = set()
    return sha256("\n".join(text for value in values for text in _texts(value, seen)).encode()).hexdigest()[:16]


def _texts(value: object, seen: set[FunctionType]) -> Iterator[str]:
    value = getattr(value, "py_func", value)  # of a function that is marked with Numba's own decorator
    if isinstance(value, FunctionType):
        yield value.__name__
        if value not in seen and not _is_library(value.__module__):
            seen.add(value)
            yield _source_of(value)
            for used in _used_by(value):
                yield from _texts(used, seen)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _texts(item, seen)
    elif isinstance(value, np.ndarray | np.generic):
        yield repr(value.tolist())
    elif isinstance(value, int | float | complex | str | bytes | None):
        yield repr(value)
    elif isinstance(value, type) and not _is_library(value.__module__):  # a named tuple, or an enumeration
        yield repr([getattr(value, name, None) for name in ("_fields", "_field_defaults", "_member_map_")])


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _used_by(function: FunctionType) -> list[object]:
    """The globals that it names, also as attributes of a module; what it closes over; and its defaults."""
    names = sorted(_names_in(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = set()
    for value in used:  # which grows on the way
        if isinstance(value, ModuleType) and value not in modules and not _is_library(value.__name__):
            modules.add(value)
            used += [vars(value)[name] for name in names if name in vars(value)]
    return [*used, function.__defaults__]


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _source_of(function: FunctionType) -> str:
    """Its statements, in a standard layout. For a function that came without its source, its bytecode."""
    code = function.__code__
    found = []
    linecache.checkcache(code.co_filename)
    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))):
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno and code.co_name == "<lambda>":
            found.append(ast.unparse(node))
        elif isinstance(node, ast.FunctionDef) and _first_line(node) == code.co_firstlineno:
            statements = node.body[1:] if ast.get_docstring(node) else node.body
            found += [*inspect.signature(function).parameters, *map(ast.unparse, statements)]
    constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
    return "\n".join(found) or repr([code.co_code, constants])


def _first_line(function: ast.FunctionDef) -> int:
    return function.decorator_list[0].lineno if function.decorator_list else function.lineno
