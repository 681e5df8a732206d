"""Replay: from a timeline to a journal."""
