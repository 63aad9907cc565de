"""Agents' runs against each other: what they did, by which route, and where they parted."""
