"""What can be asked of a ledger. Each is a function over Snapshots, which checks the arguments and calls a view."""
