"""A Report as a table, JSON or CSV."""


def change(value: float | None, places: int = 1) -> str:
    return "" if value is None else f"{value:+.{places}f}" if value else f"{0:.{places}f}"
