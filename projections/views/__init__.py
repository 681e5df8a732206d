"""What a reader sees: each view is a pure function of a Snapshot."""
