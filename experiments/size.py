"""How much of its data an experiment takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from sted.errors import InputError

from .variations.cases import RATIOS


@dataclass(frozen=True, kw_only=True)
class Size:
    """Limits from configs/size/; None takes everything.

    Attributes:
        documents: How many base documents, the smallest first.
        ratios: The shares of a document that are edited. They must include 1.0.
        pairs: How many labelled pairs from the top of each file.
        values: How many small random values the axioms are tested on.
        prompts: How many prompts from the top of each file.
        runs: Runs of a prompt at each of the `temperatures`.
        records: How many records from the top of each log.
        resamples: Bootstrap draws behind an interval.
    """

    documents: int | None
    ratios: Sequence[float]
    pairs: int | None
    values: int
    prompts: int | None
    runs: int
    temperatures: Sequence[float]
    records: int | None
    resamples: int

    def __post_init__(self) -> None:
        optional = dict.fromkeys(("documents", "pairs", "prompts", "records"), 1)
        for name, least in (optional | {"values": 3, "runs": 2, "resamples": 100}).items():
            count = getattr(self, name)
            if not (count is None and name in optional) and (
                type(count) is not int or count < least
            ):
                raise InputError(f"size.{name} must be a whole number from {least}, not {count!r}")
        if not isinstance(self.ratios, list) or not {1.0} <= set(self.ratios) <= set(RATIOS):
            raise InputError(f"size.ratios must list tenths and include 1.0, not {self.ratios!r}")
        if not isinstance(self.temperatures, list) or not self.temperatures:
            raise InputError(
                f"size.temperatures must be a list such as [0,0.7], not {self.temperatures!r}"
            )
