"""Tracing tools: each module turns its own records into spans, and `episodes` those into runs."""
