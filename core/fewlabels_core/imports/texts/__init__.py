"""Tables whose rows are the texts of a pool."""
