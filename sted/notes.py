"""What sted tells the user beside a result."""

import enum
import itertools
import warnings
from collections.abc import Iterable, Sequence
from typing import Self


class Gravity(enum.IntEnum):
    """How much a note bears on the figures."""

    REMARK = 0  # how the input was read
    CAUTION = 1  # the figures may mislead: every form of the report shows it
    MISTAKE = 2  # probably not what the caller meant: Python also warns of it
    UNSOUND = 3  # the figures can't be trusted: no gate passes


class Note(str):
    """A message with its gravity. It is a string, since reports list their notes as strings."""

    gravity: Gravity

    def __new__(cls, text: str, gravity: Gravity = Gravity.REMARK) -> Self:
        note = super().__new__(cls, text)
        note.gravity = gravity
        return note


def at_least(gravity: Gravity, notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if note.gravity >= gravity]


def saved(notes: Sequence[Note]) -> dict[str, list[str]]:
    """A log's notes as a saved report has them: all, and again those that every form must show."""
    return {
        "notes": list(map(str, notes)),
        "warnings": list(map(str, at_least(Gravity.CAUTION, notes))),
    }


def warn_of(*notes: Iterable[Note]) -> None:
    """A caller who reads only a figure must still hear of a dead rule or a skipped line."""
    for note in dict.fromkeys(at_least(Gravity.MISTAKE, itertools.chain(*notes))):
        warnings.warn(note, stacklevel=3)
