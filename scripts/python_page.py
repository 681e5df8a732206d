"""Writes docs/python.md from the signatures and docstrings of `Ledger` and of its answers."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_type_hints

from ledger import Ledger
from ledger.queries.question import QUESTIONS
from ledger.reader import Reader

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
_HEAD = """# Python reference

Every public method of `ledger.Ledger`, and the answers that they give. [Commands and Python](commands.md#python) is the
introduction. `make docs` writes this page from the code.

`**when` is the [two kinds of time](commands.md#two-kinds-of-time): `at`, `known_at` and `position`. A verdict's
`**options` are `note`, `dry_run`, `by` and `limit`. A `Report` is a Polars frame, with what is not a row in its
`about`. A `PlayerId` is the id as a `str`, with the display name in its `name`.
"""


def page() -> str:
    every = vars(Reader) | vars(Ledger)
    members = {name: each for name, each in every.items() if not name.startswith("_") or name == "__init__"}
    functions = {name: inspect.unwrap(getattr(each, "fget", each)) for name, each in members.items()}
    methods = (_method(name, functions[name], isinstance(each, property)) for name, each in members.items())
    answers: dict[str, type] = {}
    for function in functions.values():
        declared = QUESTIONS[function].answer_type if function in QUESTIONS else function.__annotations__.get("return")
        _collect(declared, answers)
    table = [f"| `{name}` | {', '.join(_fields(kind))} |" for name, kind in sorted(answers.items())]
    return "\n".join(
        [_HEAD, "## Methods\n", *methods, "## Answers\n", "| Class | Fields |", "| --- | --- |", *table, ""]
    )


def _method(name: str, function: Callable[..., Any], is_property: bool) -> str:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    taken = definition.args
    del (taken.posonlyargs or taken.args)[:1]  # the Ledger, or the part of it that the function works on
    for parameter in ast.walk(taken):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    title = "Ledger" if name == "__init__" else name
    call = title if is_property else f"{title}({ast.unparse(taken)})"
    returns = ast.unparse(definition.returns).strip("'") if definition.returns else "None"
    signature = textwrap.fill(call if returns == "None" else f"{call} -> {returns}", 110, subsequent_indent="    ")
    parts = [f"### {title}", f"```python\n{signature}\n```", inspect.getdoc(function)]
    if function in QUESTIONS and (parameters := QUESTIONS[function].parameters):
        parts.append("\n".join(f"- `{each.name}`: {each.about.help}" for each in parameters))
    return "\n\n".join(filter(None, parts)) + "\n"


def _collect(annotation: Any, found: dict[str, type]) -> None:
    if isinstance(annotation, type) and is_dataclass(annotation) and annotation.__name__ not in found:
        found[annotation.__name__] = annotation
        for kind in get_type_hints(annotation).values():
            _collect(kind, found)
    for inner in get_args(annotation):
        _collect(inner, found)


def _fields(answer: type) -> Iterator[str]:
    hints = get_type_hints(answer)
    for field in fields(answer):
        inner: dict[str, type] = {}
        _collect(hints[field.name], inner)
        named = [name for name in inner if re.search(rf"\b{name}\b", str(hints[field.name]))]
        yield f"`{field.name}`" + (f" ({', '.join(named)})" if named else "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
