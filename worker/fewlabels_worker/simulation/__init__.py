"""Plays the annotator from known labels, through the ranking code that the workers run."""
