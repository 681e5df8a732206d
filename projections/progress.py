"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]  # (task, done, total)


def silent(task: str, done: int, total: int | None) -> None:
    pass
