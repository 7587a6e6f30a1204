"""Plays the annotator from class folders, through the ranking code that the workers run."""
