"""Tracing tools: each module turns its own records into spans, and `runs` those into runs."""
