"""Keeps what is stored in order."""
