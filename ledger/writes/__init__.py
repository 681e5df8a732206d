"""What can be done to a ledger besides appending events. Each is a function over the Writer."""
