"""One prompt's figures, from the outcomes of its pairs of runs."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from sted.agreement.prompt.pairs import Copies, Outcome, Outcomes
from sted.stats.intervals import pair_mean_interval, share_interval

Interval = tuple[float, float]
Weighted = Sequence[tuple[float, Outcome]]


def prompt_figures(pairs: Weighted, n_runs: int, n_valid: int, alpha: float) -> dict[str, Any]:
    """Our figures and the STED paper's, for a prompt's `n_runs` runs that are no outages.

    `pairs` covers all pairs of valid runs, by weight.
    """
    scores = [(weight, pair.scores.score) for weight, pair in pairs]
    validity = n_valid / n_runs if n_runs else 0.0
    figures: dict[str, Any] = paper_figures(scores, validity, alpha, pairs_were_possible=n_runs > 1)
    figures["c_std"] = figures["d_std"]
    if n_runs < 2:
        return figures
    valid = math.fsum([weight for weight, _ in pairs])
    every = valid + (n_runs * (n_runs - 1) - n_valid * (n_valid - 1)) // 2
    same = math.fsum([weight for weight, pair in pairs if not pair.fields])
    least = math.fsum([weight for weight, pair in pairs if not pair.possibly]) / every
    most = math.fsum([weight for weight, pair in pairs if not pair.surely]) / every
    figures["agreement"] = same / every
    figures["agreement_range"] = least, most
    figures["unsure"] = most - least
    figures["exact_agreement"] = math.fsum([w for w, pair in pairs if pair.identical]) / every
    if valid:
        figures["agreement_when_valid"] = same / valid
        figures["conflict"] = math.fsum([w for w, pair in pairs if pair.conflicts]) / valid
        figures["structure"] = math.fsum([w * pair.scores.structure for w, pair in pairs]) / valid
        figures["content"] = math.fsum([w * pair.scores.content for w, pair in pairs]) / valid
    return figures


def paper_figures(
    scores: Sequence[tuple[float, float]], r_v: float, alpha: float, *, pairs_were_possible: bool
) -> dict[str, float | None]:
    """The figures of the STED paper, from each similarity with the number of pairs that have it."""
    total = math.fsum([weight for weight, _ in scores])
    if not total:
        # Where invalid runs left no pair, nothing agrees: a None would lift the means.
        floor = 0.0 if pairs_were_possible else None
        spreads = ("d_std", "d_std_normalized", "stability_score", "consistency_coefficient")
        undefined = dict.fromkeys(("c_mean", *spreads))
        return {"r_v": r_v, **undefined, "c_adj": floor, "ranking_score": floor}
    mean = math.fsum([weight * score for weight, score in scores]) / total
    variance = math.fsum([weight * (score - mean) ** 2 for weight, score in scores]) / total
    spread = math.sqrt(variance) if variance > 1e-24 else 0.0
    n = round(total)
    widest = math.sqrt(n // 2 * (n - n // 2)) / n  # half zeros and half ones
    normalized = min(spread / widest, 1.0) if widest else 0.0
    stability = (1 / (1 + 2 * normalized)) ** alpha
    penalty = min((spread / mean) ** 1.5, 1.0) if mean else 1.0
    return {
        "r_v": r_v,
        "c_mean": mean,
        "d_std": spread,
        "d_std_normalized": normalized,
        "stability_score": stability,
        "c_adj": r_v * mean,
        "ranking_score": r_v * mean * stability,
        "consistency_coefficient": (mean * (1 - penalty)) ** 5,
    }


def pair_interval(
    copies: Copies, n_invalid: int, outcomes: Outcomes, value: Callable[[Outcome], float]
) -> Interval | None:
    """The interval of a mean over one prompt's pairs; a pair with an invalid run is worth 0."""
    matrix = [[value(outcomes.of(a, b)) for b in copies] for a in copies]
    counts = list(copies.values())
    if n_invalid:
        matrix = [*([*row, 0.0] for row in matrix), [0.0] * (len(counts) + 1)]
        counts.append(n_invalid)
    return _leaving_one_out(tuple(map(tuple, matrix)), tuple(counts))


def sampled_interval(mean: float, n_runs: int, n_drawn: int) -> Interval | None:
    """Without every pair no run can be left out, so only disjoint pairs are counted on."""
    independent = 1 / (2 / n_runs + 1 / n_drawn)
    return share_interval(mean * independent, independent)


@lru_cache(maxsize=1024)
def _leaving_one_out(
    matrix: tuple[tuple[float, ...], ...], counts: tuple[int, ...]
) -> Interval | None:
    return pair_mean_interval(matrix, counts) if counts else None
