"""Results files in, events out. `options`, `questions` and `summary` are cheap to import, unlike what needs Polars."""
