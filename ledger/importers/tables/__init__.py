"""Tables of results or ratings: which column is which, and what a row says."""
