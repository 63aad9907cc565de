"""Choosing the model for each pair: by its language, and a small one before a large one."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sted.errors import ModelUnavailable
from sted.metric.judging.passages import ends, passages
from sted.models.judge import load_judge
from sted.models.names import DEFAULT_JUDGE
from sted.models.pairs import TextPair

# The small model knows too few words for short values, which cost the large one little.
_SHORT = 200  # characters of both texts
_SMALL_WEIGHT = 0.2  # where both have read a pair, their mean ranks better than either
_ANSWER_CHARACTERS = 700  # of a long reply's start and end
_ONLY_IN_ONE = 0.0, 1.0, 0.0, 0.0


class Chances(NamedTuple):
    """The first three sum to 1."""

    same: float
    detail: float
    conflict: float
    same_answer: float


def chances_of(pairs: Sequence[TextPair], judge: str) -> list[Chances | None]:
    """The judge's chances for each pair; None where no model can read it."""
    parts = [_readings(pair) for pair in pairs]
    distinct = list(dict.fromkeys(part for each in parts for part in each if part.left))
    rows = dict(zip(distinct, _read(distinct, judge).tolist(), strict=True))
    return [_combined([rows.get(part, _ONLY_IN_ONE) for part in each]) for each in parts]


def _readings(pair: TextPair) -> list[TextPair]:
    """The pair's passages, and last what its answers are read from."""
    parts = passages(pair)
    if parts == [pair] or pair.key:
        return [*parts, parts[-1]]
    left, right = (ends(text, _ANSWER_CHARACTERS) for text in pair[:2])
    return [*parts, pair._replace(left=left, right=right) if left != right else parts[-1]]


def _combined(rows: list[Sequence[float]]) -> Chances | None:
    """Two texts are as alike as their least alike passages."""
    *parts, whole = rows
    if any(row[0] != row[0] for row in parts):
        return None
    same, conflict = min(row[0] for row in parts), max(row[2] for row in parts)
    return Chances(same, 1 - same - conflict, conflict, whole[3])


def _read(pairs: list[TextPair], name: str) -> np.ndarray:
    found = np.full((len(pairs), 4), np.nan)

    def ask(judge: str, chosen: np.ndarray) -> None:
        found[chosen] = load_judge(judge).chances([pairs[at] for at in np.flatnonzero(chosen)])

    first = load_judge("small" if name == DEFAULT_JUDGE else name)
    readable = np.ones(len(pairs), bool)
    if pairs and first.english_only:
        readable[:] = first.finds_english([f"{pair.left} {pair.right}" for pair in pairs])
    if name != DEFAULT_JUDGE:
        ask(name, readable)
        return found

    is_long = np.array([len(pair.left) + len(pair.right) > _SHORT for pair in pairs], bool)
    ask("small", readable & is_long)
    by_small, doubtful = found.copy(), _in_doubt(found, pairs)
    ask("large", readable & (~is_long | doubtful))
    found[doubtful] += _SMALL_WEIGHT * (by_small - found)[doubtful]
    try:
        ask("multilingual", ~readable)
    except ModelUnavailable as error:
        warnings.warn(f"verdicts on text that isn't English are unsure: {error}", stacklevel=1)
    return found


def _in_doubt(chances: np.ndarray, pairs: list[TextPair]) -> np.ndarray:
    """Which of the small model's rows the large one, seven times as slow, must read again.

    For a field's text, only a possible conflict is worth it: the small one tells details well.
    """
    same, detail, conflict, answer = chances.T
    # A fact changed in a close rewording shows only as a slight lean to conflict.
    leans = (conflict > detail) & _between(conflict, 0.01, 0.5)
    is_reply = np.array([not pair.key for pair in pairs], bool)
    # Whole replies conflict far more often than a field's texts do.
    is_open = _between(same, 0.3, 0.7) | _between(answer, 0.2, 0.93) | _between(conflict, 0.1, 0.9)
    return _between(conflict, 0.2, 0.9) | leans | (is_reply & is_open)


def _between(chances: np.ndarray, low: float, high: float) -> np.ndarray:
    return (chances > low) & (chances < high)
