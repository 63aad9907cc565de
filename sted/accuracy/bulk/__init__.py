"""Scoring documents as they come, with checkpoints, under Stickler's names."""
