"""Verdicts, suspects and the log, for admins."""
