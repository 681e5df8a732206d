"""From bytes to cells of text, and from cells to values: what the readers of all formats share."""
