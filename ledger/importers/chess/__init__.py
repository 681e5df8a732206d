"""The formats of chess: PGN and Lichess's NDJSON."""
