"""Pools and their boards."""
