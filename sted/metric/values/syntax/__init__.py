"""Strings with a syntax of their own: code, SQL, maths, option letters, YAML and Markdown."""
