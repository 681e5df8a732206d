"""The wire form of events, and the checks against what is recorded."""
