"""A backup is a data folder: a SQLite file and the files, whatever it was made from."""
