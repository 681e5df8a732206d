"""Pages as HTML. The console serves them, and `publish` writes the public ones to files."""
