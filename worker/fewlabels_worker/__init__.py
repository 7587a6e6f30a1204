"""Celery workers: they read from core, call ml, and publish to core."""
