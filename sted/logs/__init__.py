"""Files to `Run` records."""
