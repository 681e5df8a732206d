"""The ledger and its pools at a position: what was recorded, and what of it stands."""
