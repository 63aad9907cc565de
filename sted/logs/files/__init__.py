"""A file of any kind to its rows."""
