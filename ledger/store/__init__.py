"""The log, its hash chain, the player directory and the cache."""
