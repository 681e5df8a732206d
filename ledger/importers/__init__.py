"""Results files in, events out. Only `options`, `recorded` and `summary` are cheap to import: the rest needs Polars."""
