"""What a verdict, a season or a re-rating does: the difference between two states of the ledger."""
