"""Capture times and the user's own fields. They filter, group and export; no model sees them."""
