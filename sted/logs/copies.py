from sted.logs.grouping.copies import is_copy  # noqa: D100, F401
