"""What leaves the ledger as files: rebuilt tables with their targets, and plots."""
