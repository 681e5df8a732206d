"""Ratings as a pure function of the log: no I/O, no clock, no SQL."""
