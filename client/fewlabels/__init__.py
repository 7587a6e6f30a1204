"""The Python client and the `fewlabels` command."""

from fewlabels.client import ApiError, Client

__all__ = ["ApiError", "Client"]
