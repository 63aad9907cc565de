"""How many fields were right, wrong, missed, invented or empty."""

from collections.abc import Iterable
from typing import NamedTuple


class Counts(NamedTuple):
    """Counts of leaves.

    Attributes:
        right: Filled on both sides, and the same.
        wrong: Filled on both sides, and not the same.
        missed: Filled in the reference only.
        invented: Filled in the prediction only.
        empty: Empty or absent on both sides.
    """

    right: int = 0
    wrong: int = 0
    missed: int = 0
    invented: int = 0
    empty: int = 0

    @property
    def predicted(self) -> int:
        return self.right + self.wrong + self.invented

    @property
    def expected(self) -> int:
        return self.right + self.wrong + self.missed

    @property
    def errors(self) -> int:
        return self.wrong + self.missed + self.invented


RIGHT, WRONG, MISSED = Counts(right=1), Counts(wrong=1), Counts(missed=1)
INVENTED, EMPTY = Counts(invented=1), Counts(empty=1)


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def as_confusion(counts: Counts) -> dict[str, int]:
    """The counts under Stickler's names."""
    right, wrong, missed, invented, empty = counts
    false = wrong + invented
    return {"tp": right, "fa": invented, "fd": wrong, "fp": false, "tn": empty, "fn": missed}
