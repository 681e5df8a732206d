"""One player: their ratings, results and records."""
