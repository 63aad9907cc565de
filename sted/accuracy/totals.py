from sted.accuracy.bulk.totals import BulkResult, aggregate_from_comparisons  # noqa: F401
