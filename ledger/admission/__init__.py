"""From what a caller sent to the events that are stored: read the command, resolve it, recognise a retry, decide."""
