"""What the log records, arranged for replay: timelines, decisions and verdicts, in segments of rows."""
