"""The games that were read, held against those that are recorded."""
