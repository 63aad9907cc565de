"""Calling models and agents, resumably."""
