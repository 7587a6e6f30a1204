from tests.installation import backend, site

__all__ = ["backend", "site"]
