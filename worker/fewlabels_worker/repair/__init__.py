"""Makes damaged files again from what is left. What cannot be computed is named, and nothing is discarded."""
