"""Do runs of one wording of a prompt agree more than runs of different wordings?"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sted.stats.arrays import ROUNDING, Floats

# Random relabellings of the whole log; the smallest p-value is 1 / 2000.
_DRAWS = 1999


class Layout(NamedTuple):
    """All that a prompt's gap would depend on if its wordings made no difference.

    Attributes:
        same: Which kinds of run agree, as rows of 0 and 1; an invalid run agrees with none.
        kinds: The runs of each kind.
        wordings: The runs of each wording.
    """

    same: tuple[tuple[bool, ...], ...]
    kinds: tuple[int, ...]
    wordings: tuple[int, ...]


def pairs_by_wording(same: ArrayLike, runs: ArrayLike) -> tuple[Floats, Floats]:
    """Returns the ordered pairs of runs that agree, and all of them, each of shape (w, w).

    Args:
        same: Which kinds of run agree, shape (k, k).
        runs: The runs of each wording and kind, shape (w, k).
    """
    matrix, table = np.asarray(same, dtype=float), np.asarray(runs, dtype=float)
    sizes = table.sum(axis=1)
    agreeing = table @ matrix @ table.T - np.diag(table @ matrix.diagonal())
    return agreeing, np.outer(sizes, sizes) - np.diag(sizes)


def gap_p_value(summed_gap: float, layouts: Counter[Layout]) -> float:
    """Returns the chance of so large a gap if each prompt's runs were dealt to wordings at random.

    Args:
        summed_gap: Agreement within wordings less agreement across them, summed over prompts.
        layouts: The number of those prompts with each layout.
    """
    rng, sums = np.random.default_rng(0), np.zeros(_DRAWS)
    for layout, prompts in sorted(layouts.items()):
        gaps = _dealt_gaps(layout, rng)
        if prompts > 1:
            outcomes, ways = np.unique(gaps, return_counts=True)
            gaps = rng.multinomial(prompts, ways / _DRAWS, size=_DRAWS) @ outcomes
        sums += gaps
    return (1 + int(np.count_nonzero(sums >= summed_gap - ROUNDING))) / (1 + _DRAWS)


def _dealt_gaps(layout: Layout, rng: np.random.Generator) -> Floats:
    same, n_kinds = np.array(layout.same, dtype=float), len(layout.kinds)

    def agreeing(runs: np.ndarray) -> Floats:
        """The ordered pairs that agree in each row of runs, which are given by their kinds."""
        cells = runs + n_kinds * np.arange(_DRAWS)[:, None]
        counts = np.bincount(cells.ravel(), minlength=_DRAWS * n_kinds).reshape(_DRAWS, n_kinds)
        return ((counts @ same - same.diagonal()) * counts).sum(axis=1)

    in_order = np.repeat(np.arange(n_kinds), layout.kinds)
    dealt = rng.permuted(np.tile(in_order, (_DRAWS, 1)), axis=1)
    hands = np.split(dealt, np.cumsum(layout.wordings)[:-1], axis=1)
    inside = np.sum([agreeing(hand) for hand in hands], axis=0)
    within = sum(size * (size - 1) for size in layout.wordings)
    across = in_order.size * (in_order.size - 1) - within
    return inside / within - (agreeing(dealt) - inside) / across
