"""The label log, what it resolves to, and who is looking at which image."""
