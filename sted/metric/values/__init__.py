"""Lossless readings of a leaf, by its type."""
