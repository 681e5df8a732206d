"""The parts of the Ledger class, a file for each kind of work."""
