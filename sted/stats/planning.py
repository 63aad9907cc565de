"""How many prompts and runs a measurement of agreement needs, judged from a pilot."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sted.errors import InputError
from sted.stats.arrays import Floats, pair_matrix, total
from sted.stats.changes import prompts_for_power
from sted.stats.intervals import interval_from_moments

RUN_COUNTS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
# The intervals' coverage is measured from this many prompts up.
FEWEST_PROMPTS = 10
_MOST_PROMPTS = 10**12
_MARGIN_Z = 1.3  # in simulation, a margin is then met at least 9 times in 10


@dataclass(frozen=True, kw_only=True)
class Components:
    """The parts of the variance of a prompt's measured agreement.

    Attributes:
        mean: The pilot's agreement.
        between: The variance of true agreement from prompt to prompt.
        run: Within a prompt, the covariance of two pairs that share a run (Hoeffding's ζ₁).
        pair: Within a prompt, the variance of one pair (ζ₂).
        prompts: The pilot's prompts with two or more runs; only they count.
        runs: The fewest runs among them. Below 4 the parts can't all be told apart, and what is
            in doubt is put in `between`.
    """

    mean: float
    between: float
    run: float
    pair: float
    prompts: int
    runs: int

    def within(self, runs: int) -> float:
        """Returns the variance of one prompt's agreement over repeats of `runs` runs."""
        return (4 * (runs - 2) * self.run + 2 * self.pair) / (runs * (runs - 1))


@dataclass(frozen=True, kw_only=True)
class Design:
    """A number of prompts and runs that meets a goal.

    Attributes:
        prompts: The number of prompts.
        runs: The runs of each prompt, on each side.
        calls: Model calls in all: prompts times runs, and twice that to detect a change.
        fits: Whether `prompts` is within `max_prompts`.
        alternatives: The design for each other number of runs, fewest runs first.
    """

    prompts: int
    runs: int
    calls: int
    fits: bool
    alternatives: tuple["Design", ...] = ()


def variance_components(prompts: Iterable[tuple[ArrayLike, ArrayLike | None]]) -> Components | None:
    """Estimates the components from a pilot; None if no prompt has two runs.

    Args:
        prompts: Each prompt's `(matrix, counts)`, as for `pair_mean_interval`.
    """
    pilot = (pair_matrix(matrix, counts) for matrix, counts in prompts)
    rows = np.array([_moments(values, copies) for values, copies in pilot if copies.sum() >= 2])
    n = len(rows)
    if not n:
        return None
    mean, square, sharing, apart = (total(column) / n for column in rows.T[:4])
    # The square of the pilot's mean overshoots the true mean's by the variance of that mean.
    floor = mean**2 - (total((rows[:, 0] - mean) ** 2) / (n * (n - 1)) if n > 1 else 0.0)
    apart = min(max(apart, floor), square)
    pair = square - apart
    return Components(
        mean=mean,
        between=max(apart - floor, 0.0),
        run=min(max(sharing - apart, 0.0), pair / 2),
        pair=pair,
        prompts=n,
        runs=int(rows[:, 4].min()),
    )


def cheapest_design(
    components: Components,
    *,
    margin: float | None = None,
    change: float | None = None,
    power: float = 0.8,
    max_prompts: int | None = None,
) -> Design:
    """Finds the prompts and runs that meet one goal with the fewest calls.

    Args:
        components: From `variance_components`.
        margin: The wanted half-width of agreement's 95% interval.
        change: The change in agreement, either way, that `paired_change` should detect.
        power: The wanted chance of detecting it.
        max_prompts: How many prompts there are to be had.

    Returns:
        The cheapest design that fits. If none does, the cheapest of those that need the fewest
        prompts, with `fits` False.
    """
    if (margin is None) == (change is None):
        raise InputError("Give either a margin or a change to detect.")
    if margin is not None and not 1e-4 <= margin < 1:
        raise InputError(f"margin must be from 0.0001 to below 1, such as 0.05; got {margin}.")
    if change is not None and not 1e-4 <= abs(change) <= 1:
        raise InputError(f"change must be from 0.0001 to 1 in size, such as 0.1; got {change}.")
    if not 0.5 <= power < 1:
        raise InputError(f"power must be from 0.5 to below 1, such as 0.8; got {power}.")
    if max_prompts is not None and max_prompts < 1:
        raise InputError(f"max_prompts must be 1 or more; got {max_prompts}.")

    designs = []
    for runs in RUN_COUNTS:
        if margin is not None:
            prompts = _for_margin(components, runs, margin)
        elif change is not None:
            prompts = _for_change(components, runs, abs(change), power)
        calls = prompts * runs * (1 if change is None else 2)
        fits = max_prompts is None or prompts <= max_prompts
        designs.append(Design(prompts=prompts, runs=runs, calls=calls, fits=fits))
    best = min(designs, key=lambda d: (0 if d.fits else d.prompts, d.calls, d.prompts))
    return replace(best, alternatives=tuple(d for d in designs if d is not best))


def _moments(values: Floats, copies: Floats) -> tuple[float, ...]:
    """Unbiased means of a pair, its square, and products of pairs that share one run or none."""
    n = float(copies.sum())
    rows = values @ copies - values.diagonal()
    pairs = float(copies @ rows)
    squares = float(copies @ (values**2 @ copies - values.diagonal() ** 2))
    triples = float(copies @ rows**2) - squares
    quadruples = pairs**2 - 4 * triples - 2 * squares
    square = squares / (n * (n - 1))
    sharing = triples / (n * (n - 1) * (n - 2)) if n > 2 else square
    apart = quadruples / (n * (n - 1) * (n - 2) * (n - 3)) if n > 3 else sharing
    return pairs / (n * (n - 1)), square, sharing, apart, n


def _for_margin(components: Components, runs: int, margin: float) -> int:
    seen = components.between + components.within(runs)
    furthest = max(components.mean, 1 - components.mean)

    def narrow_enough(prompts: int) -> bool:
        # Where a few prompts hold the trouble, the pilot may have met too few of them and the
        # measurement may meet too many. This is the score bound on the variance for that case.
        luck = _MARGIN_Z * furthest * math.sqrt(1 / components.prompts + 1 / prompts) / 2
        variance = min((luck + math.sqrt(luck**2 + seen)) ** 2, 0.25)
        # Only a mean this far from the ends can have that variance.
        mean = min(furthest, 0.5 + math.sqrt(0.25 - variance))
        low, high = interval_from_moments(mean, variance, prompts)
        return high - low <= 2 * margin

    return bisect.bisect_left(range(_MOST_PROMPTS), True, lo=FEWEST_PROMPTS, key=narrow_enough)


def _for_change(components: Components, runs: int, change: float, power: float) -> int:
    # In case the pilot was lucky: one more prompt at its worst, and an allowance that shrinks.
    pilot = components.prompts
    within = (components.within(runs) * pilot + 0.25) / (pilot + 1)
    within = min(within * (1 + math.sqrt(1 / pilot)), 0.25)
    # A pilot can't show how a change will fall. The hard case is a few prompts that break outright.
    variance = 2 * within + change * (1 - change)
    return max(prompts_for_power(change, variance, power), FEWEST_PROMPTS)
