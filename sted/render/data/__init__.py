"""The shape of what `to_dict()` gives and `--json` prints, as far as a report is drawn from it.

Keys that version 1 lacks are `NotRequired`. `TypedDict` comes from typing_extensions, since
pydantic checks saved reports against these and can't read Python 3.11's own.
"""
