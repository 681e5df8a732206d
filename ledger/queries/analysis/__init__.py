"""A pool's games under other rules or at other dates, and how well rules forecast them."""
