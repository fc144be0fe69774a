"""Check a summary against its input, and cite its sources."""
