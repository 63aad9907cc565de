"""Values as trees, and the pairing of two trees' parts."""
