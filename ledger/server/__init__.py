"""The HTTP API, the console and the midnight tick."""
