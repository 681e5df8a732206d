"""Rebuilt tables, analyses and plots."""
