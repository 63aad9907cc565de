"""Means over prompts that are kept as counts of each value, since few values recur many times."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from sted.stats.arrays import Floats
from sted.stats.intervals import Interval, mean_interval

Tally = Counter[float]


def values_of(tally: Tally) -> Floats:
    return np.repeat(np.array(list(tally), dtype=float), list(tally.values()))


def mean_of(tally: Tally) -> float | None:
    prompts = tally.total()
    return math.fsum([value * n for value, n in tally.items()]) / prompts if prompts else None


def intervals_of(tallies: Mapping[str, Tally]) -> dict[str, Interval]:
    """Returns the interval of each mean that has any prompts; their values lie in [0, 1]."""
    found = {name: mean_interval(values_of(tally)) for name, tally in tallies.items()}
    return {name: bounds for name, bounds in found.items() if bounds}


def means_of(**tallies: Tally) -> dict[str, Any]:
    """Returns each mean by its name, and `intervals`, as results hold them."""
    means = {name: mean_of(tally) for name, tally in tallies.items()}
    return {**means, "intervals": intervals_of(tallies)}
