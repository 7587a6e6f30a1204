"""Merging and deleting classes, and undoing that. The class stays as a tombstone, and the log as written."""
