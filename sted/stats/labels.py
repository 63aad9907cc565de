"""Agreement beyond chance on labels: Krippendorff's α."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from sted.stats.arrays import total
from sted.stats.intervals import Interval, interval_from_moments

# One thing that runs labelled: each set of labels that it was given, and by how many runs.
Unit = Iterable[tuple[Iterable[Hashable], int]]

_UNSEEN_PROMPTS = 2


class Alpha(NamedTuple):
    value: float
    interval: Interval


class _Prompt(NamedTuple):
    times: int
    ratings: int
    uses: Counter[Hashable]
    disagreement: float


def krippendorff_alpha(prompts: Iterable[tuple[Iterable[Unit], int]]) -> Alpha | None:
    """Returns α, or None if all runs give the same labels, so that chance explains everything.

    Two sets of labels are as far apart as the number of labels that only one has. On single labels
    that is nominal α; on lists it pools the α of each label's presence.

    Args:
        prompts: The units of a prompt, and the number of prompts that have just these. Units that
            fewer than two runs labelled don't count.
    """
    counted = [each for units, times in prompts if (each := _prompt(units, times)).ratings]
    ratings = sum(each.times * each.ratings for each in counted)
    uses: Counter[Hashable] = Counter()
    for each in counted:
        uses.update({label: each.times * number for label, number in each.uses.items()})
    by_chance = [_against_all(each, uses, ratings) for each in counted]
    weighted = list(zip(counted, by_chance, strict=True))
    expected = math.fsum([each.times * chance for each, chance in weighted])
    if not expected:
        return None
    ratio = math.fsum([each.times * each.disagreement for each in counted]) / expected

    # The delta method. A prompt's pull is how much of `expected` hangs on it, on either side of
    # a pair; what is known of a rare label thus rests on the few prompts that have it (Kish).
    times = np.array([each.times for each in counted])
    pulls = np.array([2 * chance / expected - each.ratings / ratings for each, chance in weighted])
    errors = np.array([each.disagreement / expected for each in counted]) - ratio * pulls
    n = 1 / total(times * pulls**2)
    variance, third = n * total(times * errors**2), n * n * total(times * errors**3)
    low, high = interval_from_moments(ratio, variance, n, third=third)
    # A label that was only seen to stray may be the steady answer of prompts that were not drawn.
    unseen = 4 * _UNSEEN_PROMPTS * ratings / int(times.sum()) * (1 - min(uses.values()) / ratings)
    low = min(low, ratio * expected / (expected + unseen))
    return Alpha(1 - ratio, (1 - max(high, ratio), 1 - low))


def _prompt(units: Iterable[Unit], times: int) -> _Prompt:
    ratings, disagreements = 0, []
    uses: Counter[Hashable] = Counter()
    for unit in units:
        runs = 0
        given: Counter[Hashable] = Counter()
        for labels, number in unit:
            runs += number
            given.update(dict.fromkeys(labels, number))
        if runs > 1:
            ratings += runs
            uses += given
            disagreements.append(2 * sum(k * (runs - k) for k in given.values()) / (runs - 1))
    return _Prompt(times, ratings, uses, math.fsum(disagreements))


def _against_all(prompt: _Prompt, uses: Mapping[Hashable, int], ratings: int) -> float:
    """The summed mean distance from a prompt's ratings to every other rating."""
    own = sum(number * (ratings - 2 * uses[label]) for label, number in prompt.uses.items())
    return (own + prompt.ratings * sum(uses.values())) / (ratings - 1)
