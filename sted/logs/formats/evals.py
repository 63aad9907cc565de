"""Until the Inspect integration imports `read_sample`."""

from sted.logs.formats.inspect_logs import read_sample as inspect_reply

__all__ = ["inspect_reply"]
