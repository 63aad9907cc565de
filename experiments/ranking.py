"""How well a signal ranks prompts by being right, on each draw of a bootstrap.

Prompts are ranked only against others of their group, so that a signal earns nothing for telling
one model or task from another.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from .resampling import Bootstrap


def auroc(rows: pd.DataFrame, signal: str, bootstrap: Bootstrap) -> np.ndarray:
    """The chance that a row whose runs are mostly right is trusted more than one whose aren't.

    Args:
        rows: With a `document`, a `group`, an `accuracy` and the signal; higher is more trusted.
    """
    wins = contests = np.zeros(len(bootstrap.weights))
    for sizes, right in _levels(rows, signal, rows["accuracy"] > 0.5, bootstrap):
        wrong = sizes - right
        wins = wins + (wrong * (right.cumsum(axis=1) - right / 2)).sum(axis=1)
        contests = contests + right.sum(axis=1) * wrong.sum(axis=1)
    return _ratio(wins, contests)


def accuracy_at(
    rows: pd.DataFrame, signal: str, coverages: Sequence[float], bootstrap: Bootstrap
) -> np.ndarray:
    """The accuracy of each group's most trusted share of rows, shape (coverages, 1 + draws).

    Rows that tie at the cut count in part, as if some were picked at random.
    """
    right = taken = np.zeros((len(coverages), len(bootstrap.weights)))
    for sizes, sums in _levels(rows, signal, rows["accuracy"], bootstrap):
        wanted = np.multiply.outer(coverages, sizes.sum(axis=1))
        room = wanted[:, :, None] - (sizes.cumsum(axis=1) - sizes)
        right = right + (np.clip(room / np.maximum(sizes, 1), 0, 1) * sums).sum(axis=2)
        taken = taken + wanted
    return _ratio(right, taken)


def _levels(
    rows: pd.DataFrame, signal: str, values: pd.Series, bootstrap: Bootstrap
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each group, the drawn rows and their sum of `values` at each level, the highest first."""
    for _, group in rows.groupby("group"):
        # Rounded, so that the order in which a metric added its terms breaks no tie.
        distrust = -group[signal].astype(float).round(9).fillna(-np.inf)
        levels, level = np.unique(distrust, return_inverse=True)
        members = np.eye(len(levels))[level]
        drawn = bootstrap.weights[:, bootstrap.documents.get_indexer(group["document"])]
        yield drawn @ members, drawn * values[group.index].to_numpy(float) @ members


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
