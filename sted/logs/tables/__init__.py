"""Rows with named columns to runs."""
