from sted.logs.labels.pairing import read_joined, read_labelled  # noqa: F401
