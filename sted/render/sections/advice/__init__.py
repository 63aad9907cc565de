"""The sections that say what to change, and what it buys."""
