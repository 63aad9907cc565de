"""Scoring documents as they come, with checkpoints, under Stickler's names."""

from sted.accuracy.bulk.evaluator import BulkStructuredModelEvaluator  # noqa: F401
