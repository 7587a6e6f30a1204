"""Users, their names, and the secrets that let them in."""

from fewlabels_core.accounts.credentials import first_admin_link, seed_admin_token

__all__ = ["first_admin_link", "seed_admin_token"]
