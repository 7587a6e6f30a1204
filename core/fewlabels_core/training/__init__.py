"""Training, as far as server and workers must agree: the methods, and when one starts by itself."""
