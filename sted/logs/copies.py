from sted.logs.grouping.copies import is_copy  # noqa: F401
