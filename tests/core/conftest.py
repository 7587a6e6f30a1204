from tests.installation import backend, site, storage

__all__ = ["backend", "site", "storage"]
