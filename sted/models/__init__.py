"""Embedders, judges and their cache."""
