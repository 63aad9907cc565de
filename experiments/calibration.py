"""Simulations with known truth for `sted.stats`: the tables of docs/statistics.md.

Run `python -m experiments.calibration [NAME ...]`. Every cell is seeded by its own name, so it
comes out the same alone or with the rest. `--data FOLDER` gives the table of real logs instead.
"""

import inspect
import itertools
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np
import scipy.stats
from numpy.random import Generator
from numpy.typing import NDArray

import sted
from sted.agreement import text_sample
from sted.stats.alpha import krippendorff_alpha
from sted.stats.arrays import Floats
from sted.stats.changes import Change, paired_change, paired_ratio_change
from sted.stats.drifts import drift
from sted.stats.intervals import (
    ALPHA,
    Interval,
    amount_interval,
    mean_interval,
    pair_mean_interval,
    ratio_interval,
)
from sted.stats.permutations import permutation_test
from sted.stats.planning import Design, Goal, designs, variance_components

Answers = NDArray[np.int64]
Draw = Callable[[Generator, int], Floats]


@dataclass(frozen=True)
class Population:
    """Prompts that each give their usual answer with some chance, and otherwise stray.

    Attributes:
        chances: Draws that chance for a number of prompts.
        one_rival: Whether a prompt's strays all give one rival answer, or all differ.
    """

    chances: Draw
    one_rival: bool = False

    def agreement(self) -> float:
        """Returns the true mean agreement, to about four decimals."""
        chances = self.chances(np.random.default_rng(0), 2_000_000)
        return float(np.mean(chances**2 + self.one_rival * (1 - chances) ** 2))

    def measure(self, rng: Generator, chances: Floats, runs: int) -> Floats:
        """Returns each prompt's agreement over `runs` fresh runs."""
        usual = rng.binomial(runs, chances)
        strays = (runs - usual) * self.one_rival
        return (usual * (usual - 1) + strays * (strays - 1)) / (runs * (runs - 1))

    def answers(self, rng: Generator, chances: Floats, runs: int) -> Answers:
        """Returns answers as numbers, shape (prompts, runs); the usual answer is 0."""
        strays = 1 if self.one_rival else rng.integers(1, 2**60, (chances.size, runs))
        return (rng.random((chances.size, runs)) >= chances[:, None]) * strays


def _beta(a: float, b: float) -> Draw:
    return lambda rng, n: rng.beta(a, b, n)


def _mostly(usual: float, rare: float = 0.0, share: float = 0.0) -> Draw:
    return lambda rng, n: np.where(rng.random(n) < share, rare, usual)


POPULATIONS = {
    "all alike": Population(_mostly(0.8)),
    "all alike, two answers": Population(_mostly(0.7), one_rival=True),
    "bell-shaped": Population(_beta(5, 2)),
    "U-shaped": Population(_beta(0.5, 0.5)),
    "skewed high": Population(_beta(2, 0.5)),
    "skewed low": Population(_beta(1, 2)),
    "30% toss a coin": Population(_mostly(1, 0.5, 0.3), one_rival=True),
}
NEAR_ONE = {
    "all nearly perfect": Population(_mostly(0.99)),
    "perfect, 1% broken": Population(_mostly(1, 0, 0.01)),
    "perfect, 5% broken": Population(_mostly(1, 0, 0.05)),
    "perfect, 10% shaky": Population(_mostly(1, 0.5, 0.1)),
    "nearly perfect, 5% broken": Population(_mostly(0.98, 0, 0.05)),
}
# Populations on which no constant of the interval was chosen.
FRESH = {
    "flat †": Population(_beta(1, 1)),
    "skewed high, two answers †": Population(_beta(3, 1), one_rival=True),
    "a quarter shaky †": Population(_mostly(0.95, 0.4, 0.25)),
}
COIN = {
    "all toss a coin": Population(_mostly(0.5), one_rival=True),
    "all split 55 : 45": Population(_mostly(0.55), one_rival=True),
}
EVERY = POPULATIONS | FRESH | NEAR_ONE | COIN

# The chance of each answer of one prompt.
PROMPTS = {
    "98 : 2": (0.98, 0.02),
    "90 : 10": (0.9, 0.1),
    "75 : 25": (0.75, 0.25),
    "50 : 50": (0.5, 0.5),
    "70 : 20 : 10": (0.7, 0.2, 0.1),
    "60, and 20 rare answers": (0.6,) + (0.02,) * 20,
    "10 equal answers": (0.1,) * 10,
}
# Each document's chance of getting a field right, and its number of fields.
DOCUMENTS: dict[str, tuple[Draw, Callable[[Generator, int], Answers]]] = {
    "alike, 8 fields": (_mostly(0.8), lambda rng, n: np.full(n, 8)),
    "varied, 1 to 15 fields": (_beta(4, 1.5), lambda rng, n: rng.integers(1, 16, n)),
    "varied, a few very long": (_beta(4, 1.5), lambda rng, n: rng.geometric(0.1, n)),
    "nearly perfect, 5% broken": (_mostly(0.99, 0, 0.05), lambda rng, n: rng.integers(1, 16, n)),
}
# Each side's chance of the usual answer, and how many prompts swap it for the rival afterwards.
SIDES: dict[str, tuple[Draw, Draw | None, Callable[[int], int]]] = {
    "no change": (_beta(2, 0.5), None, lambda n: 0),
    "no change, all toss a coin": (_mostly(0.5), None, lambda n: 0),
    "steady, then 80 : 20": (_mostly(1), _mostly(0.8), lambda n: 0),
    "steady, then 60 : 40": (_mostly(1), _mostly(0.6), lambda n: 0),
    "steady, then a tenth 60 : 40": (_mostly(1), _mostly(1, 0.6, 0.1), lambda n: 0),
    "each side 70 : 30 on its own prompts": (
        _mostly(1, 0.7, 0.3),
        _mostly(1, 0.7, 0.3),
        lambda n: 0,
    ),
    "drift: one steady prompt flips": (_mostly(1), None, lambda n: 1),
    "drift: one flips, a fifth are 80 : 20": (_mostly(1, 0.8, 0.2), None, lambda n: 1),
    "drift: a fifth flip, all 90 : 10": (_mostly(0.9), None, lambda n: n // 5),
    "drift: a fifth flip, steady then 80 : 20": (_mostly(1), _mostly(0.8), lambda n: n // 5),
    "drift: all flip, 75 : 25": (_mostly(0.75), None, lambda n: n),
}

# Each side's chance of the right answer, how many prompts become invalid afterwards, and whether
# after's answers are all new ones, with nothing graded.
REGRESSIONS: dict[str, tuple[Draw, Draw | None, int, bool]] = {
    "no change": (_beta(2, 0.5), None, 0, False),
    "no change, all toss a coin": (_mostly(0.5), None, 0, False),
    "no change, nearly perfect": (_mostly(0.98), None, 0, False),
    "no change, but other answers": (_mostly(0.8), None, 0, True),
    "one prompt collapses": (_mostly(0.98), None, 1, False),
    "three prompts collapse": (_mostly(0.98), None, 3, False),
    "right 90%, then 75%": (_mostly(0.9), _mostly(0.75), 0, False),
    "usual 90%, then 75% on other answers": (_mostly(0.9), _mostly(0.75), 0, True),
}

# Under runs/ in the data's folder, with the model whose runs are taken.
REAL_LOGS = {
    "frameworks_ner": "gpt-4o-mini-2024-07-18/Instructor",
    "pm25_studies": "claude-sonnet-4-5",
    "tau_airline_gpt4o": "gpt-4o",
}

# How often each label is a prompt's own, and the chance that a run gives it and not any other.
LABELS = {
    "four labels, α 0.25": ((0.4, 0.3, 0.2, 0.1), 0.5),
    "four labels, α 0.9": ((0.4, 0.3, 0.2, 0.1), 0.95),
    "90 : 10, α 0.64": ((0.9, 0.1), 0.8),
    "97 : 3, α 0.64": ((0.97, 0.03), 0.8),
}
# The spread of the logarithm of a prompt's tokens or time.
AMOUNTS = {"within a factor of 2": 0.35, "within a factor of 7": 1.0}


def _rng(*cell: object) -> Generator:
    return np.random.default_rng(zlib.crc32(repr(cell).encode()))


def _holds(interval: Interval | None, truth: float) -> bool:
    return interval is not None and interval[0] <= truth <= interval[1]


def _found(change: Change | None) -> bool:
    return change is not None and change.p_value < ALPHA


def _same(answers: NDArray[Any]) -> NDArray[np.bool_]:
    return answers[:, :, None] == answers[:, None, :]


def mean_coverage(name: str, prompts: int, runs: int, repeats: int) -> float:
    """Returns how often `mean_interval` holds a population's true agreement."""
    population, rng = EVERY[name], _rng("mean", name, prompts, runs)
    truth = population.agreement()
    logs = population.measure(rng, population.chances(rng, repeats * prompts), runs)
    return sum(_holds(mean_interval(log), truth) for log in logs.reshape(repeats, -1)) / repeats


def bootstrap_coverage(name: str, prompts: int, runs: int, repeats: int) -> float:
    """Returns the same for the percentile bootstrap over prompts, as a baseline."""
    population, rng = EVERY[name], _rng("mean", name, prompts, runs)
    truth = population.agreement()
    logs = population.measure(rng, population.chances(rng, repeats * prompts), runs)
    weights = rng.multinomial(prompts, np.full(prompts, 1 / prompts), 1000) / prompts
    low, high = np.quantile(weights @ logs.reshape(repeats, -1).T, [0.025, 0.975], axis=0)
    return float(np.mean((low <= truth) & (truth <= high)))


def pair_coverage(name: str, runs: int, repeats: int) -> float:
    """Returns how often `pair_mean_interval` holds one prompt's true agreement."""
    chances = np.array(PROMPTS[name])
    same, truth = np.eye(chances.size), float(chances @ chances)
    samples = _rng("pair", name, runs).multinomial(runs, chances, repeats)
    return sum(_holds(pair_mean_interval(same, counts), truth) for counts in samples) / repeats


def ratio_coverage(name: str, documents: int, repeats: int) -> float:
    """Returns how often `ratio_interval` holds the true share of right fields."""
    (chances, sizes), rng = DOCUMENTS[name], _rng("ratio", name, documents)
    truth = float(chances(rng, 2_000_000).mean())
    fields = sizes(rng, repeats * documents).reshape(repeats, -1)
    right = rng.binomial(fields, chances(rng, fields.size).reshape(repeats, -1))
    pairs = zip(right, fields, strict=True)
    return sum(_holds(ratio_interval(*pair), truth) for pair in pairs) / repeats


def false_alarms(name: str, prompts: int, runs: int, repeats: int) -> float:
    """Returns how often `paired_change` finds a change between two sets of like runs."""
    population, rng = EVERY[name], _rng("alarm", name, prompts, runs, runs)
    found = 0
    for _ in range(repeats):
        chances = population.chances(rng, prompts)
        found += _found(paired_change(*(population.measure(rng, chances, runs) for _ in range(2))))
    return found / repeats


def ratio_false_alarms(name: str, documents: int, repeats: int) -> float:
    """Returns how often `paired_ratio_change` finds a change in F1 where there is none."""
    (chances, sizes), rng = DOCUMENTS[name], _rng("ratio alarm", name, documents)
    found = 0
    for _ in range(repeats):
        fields, chance = sizes(rng, documents), chances(rng, documents)
        right = rng.binomial(fields, chance, (2, documents))
        wholes = fields + right + rng.poisson(1 - chance, (2, documents))
        found += _found(paired_ratio_change(2 * right[0], wholes[0], 2 * right[1], wholes[1]))
    return found / repeats


def change_coverage(name: str, prompts: int, repeats: int) -> float:
    """Returns how often the change's interval holds the truth when a fifth of prompts break."""
    population, rng = EVERY[name], _rng("change", name, prompts)
    truth, held = -0.2 * population.agreement(), 0
    for _ in range(repeats):
        chances = population.chances(rng, prompts)
        before, after = (population.measure(rng, chances, 5) for _ in range(2))
        change = paired_change(before, after * (rng.random(prompts) >= 0.2))
        held += change is not None and change.low <= truth <= change.high
    return held / repeats


def regression_rate(name: str, prompts: int, runs: tuple[int, int], repeats: int) -> float:
    """Returns how often `permutation_test` finds a change in agreement, validity or accuracy."""
    (first, second, broken, are_new), rng = REGRESSIONS[name], _rng("gate", name, prompts, runs)
    population, found = Population(first, one_rival="coin" in name), 0

    def values(answers: Answers) -> Floats:
        valid = answers >= 0
        agreeing = valid * (_same(answers).sum(axis=2) - 1) / (answers.shape[1] - 1)
        return np.dstack([agreeing, valid, (answers == 0) * (np.nan if are_new else 1)])

    for _ in range(repeats):
        chances = first(rng, prompts)
        before = population.answers(rng, chances, runs[0])
        after = population.answers(rng, second(rng, prompts) if second else chances, runs[1])
        after[:broken] = -1
        sides = zip(values(before), values(after + are_new), strict=True)
        found += min(permutation_test(sides, [True, False, False]).adjusted) < ALPHA
    return found / repeats


def real_rates(data: Path, name: str, prompts: int, splits: int) -> list[float]:
    """Runs `sted.ab` on two random halves of the runs of some of a real log's prompts.

    Returns:
        How often it finds a change, and drift, both falsely; and how often a regression, once
        after's runs of three prompts, or a fifth of all its runs, are made invalid.
    """
    runs, rng, found = defaultdict(list), _rng("real", name), []
    with (data / "runs" / f"{name}.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            if row["model"] == REAL_LOGS[name]:
                runs[row["prompt_id"]].append(row)
    for _ in range(splits):
        chosen = rng.permutation(sorted(runs))[:prompts].tolist()
        dealt = [rng.permutation(runs[prompt]) for prompt in chosen]
        before, after = ([row for rows in dealt for row in rows[side::2]] for side in (0, 1))
        damages = [row["prompt_id"] in chosen[:3] for row in after], rng.random(len(after)) < 0.2
        damaged = [
            [
                row | {"output": "", "reward": None} if x else row
                for row, x in zip(after, hit, strict=True)
            ]
            for hit in damages
        ]
        same, *broken = (
            sted.ab(before, each, settings=sted.Settings.lexical()) for each in [after, *damaged]
        )
        alarms = same.verdict != "can't tell", bool(same.drift and same.drift.detected)
        found.append([*alarms, *(each.verdict == "worse" for each in broken)])
    return np.mean(found, axis=0).tolist()


_BY_LAST_WORD = sted.Settings.lexical(judge=lambda x, y: float(x.split()[-1] == y.split()[-1]))


def text_sample_rates(prompts: int, share: float, repeats: int) -> tuple[float, float]:
    """Runs `sted.consistency` on logs of a decision and a rationale, judging `share` of the pairs.

    Returns:
        The mean error of agreement, and how often its interval holds the population's.
    """
    population, rng, found = POPULATIONS["skewed high"], _rng("texts", prompts, share), []
    truth = population.agreement() * (0.95**2 + 0.05**2)
    for _ in range(repeats):
        runs, exact = _rationales(population, rng, population.chances(rng, prompts))
        with mock.patch.object(text_sample, "MOST_TEXT_PAIRS", share * prompts * 45):
            report = sted.consistency(runs, settings=_BY_LAST_WORD)
        error = (report.agreement or 0) - exact
        found.append([error, _holds(report.intervals["agreement"], truth)])
    return tuple(np.mean(found, axis=0).tolist())


def sampled_false_alarms(prompts: int, share: float, repeats: int) -> tuple[float, float]:
    """Returns how often `sted.ab` finds a change, and drift, in two such logs of one system."""
    population, rng, found = POPULATIONS["skewed high"], _rng("texts ab", prompts, share), []
    for _ in range(repeats):
        chances = population.chances(rng, prompts)
        before, after = (_rationales(population, rng, chances)[0] for _ in range(2))
        with mock.patch.object(text_sample, "MOST_TEXT_PAIRS", share * prompts * 190):
            report = sted.ab(before, after, settings=_BY_LAST_WORD)
        found.append([report.verdict != "can't tell", bool(report.drift and report.drift.detected)])
    return tuple(np.mean(found, axis=0).tolist())


def _rationales(population: Population, rng: Any, chances: Any) -> tuple[dict[str, Any], float]:
    """Ten runs a prompt, each with a decision and a rationale; and their agreement."""
    reasons = population.answers(rng, chances, 10)
    flips, wordings = rng.random(reasons.shape) < 0.05, rng.integers(12, size=reasons.shape)
    letters = str.maketrans("0123456789", "abcdefghij")  # other digits need no judge
    runs = defaultdict(list)
    for (n, run), reason in np.ndenumerate(reasons):
        why = f"in wording {wordings[n, run]} of {n} the reason is {reason}".translate(letters)
        runs[f"p{n}"].append({"keep": n + int(flips[n, run]), "why": why})
    return runs, ((_same(reasons) & _same(flips)).sum() / len(reasons) - 10) / 90


def drift_rate(name: str, prompts: int, runs: int, repeats: int) -> float:
    """Returns how often `drift` is significant, with `runs` runs on each side."""
    (first, second, flips), rng = SIDES[name], _rng("drift", name, prompts, runs)
    population, is_after = Population(first, one_rival=True), np.arange(2 * runs) >= runs
    found = 0
    for _ in range(repeats):
        chances = first(rng, prompts)
        before = population.answers(rng, chances, runs)
        after = population.answers(rng, second(rng, prompts) if second else chances, runs)
        after[: flips(prompts)] ^= 1
        result = drift((same, is_after) for same in _same(np.hstack([before, after])))
        found += result is not None and result.p_value < ALPHA
    return found / repeats


def _plan(population: Population, rng: Generator, pilot: int, **goal: float) -> Design:
    answers = population.answers(rng, population.chances(rng, pilot), 5)
    components = variance_components(_same(answers))
    assert components is not None
    return designs(components, Goal(margin=goal.get("margin"), change=goal.get("change")))[0]


def planned_margin(name: str, pilot: int, repeats: int) -> tuple[float, float, float]:
    """Plans for ±0.05 from fresh pilots of 5 runs, and runs each plan.

    Returns:
        The median calls, the median margin reached, and how often it was within the goal.
    """
    population, rng = EVERY[name], _rng("margin", name, pilot)
    calls, margins = [], []
    for _ in range(repeats):
        design = _plan(population, rng, pilot, margin=0.05)
        chances = population.chances(rng, design.prompts)
        low, high = mean_interval(population.measure(rng, chances, design.runs)) or (0, 1)
        calls.append(design.calls)
        margins.append((high - low) / 2)
    met = float(np.mean(np.array(margins) <= 0.05))
    return float(np.median(calls)), float(np.median(margins)), met


def planned_power(name: str, pilot: int, repeats: int) -> tuple[float, float]:
    """Plans to detect 0.1 from fresh pilots, and runs each plan with prompts breaking outright.

    Returns:
        The median calls, and how often the change was found.
    """
    population, rng = EVERY[name], _rng("power", name, pilot)
    broken = 0.1 / population.agreement()
    calls, found = [], 0
    for _ in range(repeats):
        design = _plan(population, rng, pilot, change=0.1)
        chances = population.chances(rng, design.prompts)
        before, after = (population.measure(rng, chances, design.runs) for _ in range(2))
        found += _found(paired_change(before, after * (rng.random(design.prompts) >= broken)))
        calls.append(design.calls)
    return float(np.median(calls)), found / repeats


def alpha_coverage(name: str, prompts: int, repeats: int) -> float:
    """Returns how often the interval holds the true α, among the logs that have two labels."""
    (shares, kept), rng = LABELS[name], _rng("alpha", name, prompts)
    held = []
    for _ in range(repeats):
        own, other = (rng.choice(len(shares), (prompts, k), p=shares) for k in (1, 5))
        runs = np.where(rng.random(other.shape) < kept, own, other).tolist()
        kinds = Counter(frozenset(Counter((label,) for label in row).items()) for row in runs)
        if alpha := krippendorff_alpha(([unit], times) for unit, times in kinds.items()):
            held.append(_holds(alpha.interval, kept**2))
    return float(np.mean(held))


def amount_coverage(name: str, prompts: int, repeats: int) -> float:
    """Returns how often `amount_interval` holds the mean of log-normal amounts."""
    spread = AMOUNTS[name]
    logs = _rng("amount", name, prompts).lognormal(0, spread, (repeats, prompts))
    return sum(_holds(amount_interval(log), np.exp(spread**2 / 2)) for log in logs) / repeats


def _voters(rng: Generator, prompts: int) -> Answers:
    """Six runs of each prompt among three answers, of which 0 is right."""
    chances = rng.dirichlet((1.2, 0.4, 0.2), prompts).cumsum(axis=1)
    return (rng.random((prompts, 6, 1)) > chances[:, None, :2]).sum(axis=2)


def _advice_truths() -> dict[str, float]:
    """From very many prompts, by counting and without sted."""
    runs = _voters(_rng("advice"), 250_000)
    votes, of_five = (np.eye(3)[some].sum(axis=1) for some in (runs, runs[:, :5]))
    winners = of_five == of_five.max(axis=1, keepdims=True)
    vote, unanimous = np.mean(winners[:, 0] / winners.sum(axis=1)), votes.max(axis=1) == 6
    flips = votes[:, 0] * votes[:, 1] / 15
    return {
        "unanimous": unanimous.mean(),
        "modal_share": votes.max(axis=1).mean() / 6,
        "entropy": scipy.stats.entropy(votes, axis=1).mean(),
        "vote of 5": vote,
        "its gain": vote - np.mean(runs == 0),
        "pass@3": (runs[:, :3] == 0).any(axis=1).mean(),
        "accuracy where all agree": np.mean(runs[unanimous, 0] == 0),
        "a flip's share": flips.mean(),
        "rewordings.across": np.mean(runs[:, 0] == runs[:, 3]),
        "rewordings.gap": 0.0,
    }


def advice_coverage(prompts: int, repeats: int) -> dict[str, float]:
    """Returns how often a report's intervals hold, and its tests of wordings stay quiet.

    Each prompt has three wordings of two runs each, which make no difference.
    """
    truths, rng = _advice_truths(), _rng("advice", prompts)
    held = defaultdict(list)
    for _ in range(repeats):
        rows = [
            {"prompt_id": f"p{p}", "wording": f"w{at // 2}", "output": [str(x)], "expected": ["0"]}
            for p, runs in enumerate(_voters(rng, prompts).tolist())
            for at, x in enumerate(runs)
        ]
        report = sted.consistency(rows, settings=sted.Settings.lexical(), variant="wording")
        assert report.coverage and report.vote_gain and report.rewordings
        strictest, wordings = report.coverage.outputs[0], report.rewordings
        flips = [flip for field in report.labels.values() for flip in field.flips]
        intervals = report.intervals | {
            "vote of 5": report.intervals["vote@5"],
            "its gain": report.vote_gain.intervals["change"],
            **{f"rewordings.{name}": bounds for name, bounds in wordings.intervals.items()},
        }
        for flip in flips:
            if (flip.left, flip.right) == ("0", "1"):
                intervals["a flip's share"] = flip.intervals["share"]
        if strictest.agreeing == 6:
            intervals["accuracy where all agree"] = strictest.intervals["accuracy"]
        for name in truths.keys() & intervals.keys():
            held[name].append(_holds(intervals[name], truths[name]))
        held["no false gap"].append((wordings.p_value or 1) >= ALPHA)
        held["no wording falsely apart"].append(wordings.apart is None)
    return {name: float(np.mean(held[name])) for name in dict.fromkeys([*truths, *held])}


_SOME = ["all alike", "U-shaped", "30% toss a coin", "all nearly perfect"]
_PLANNED = [*_SOME[:3], "perfect, 5% broken"]
# Each simulation, with its cases, its sizes and the number of repeats.
TABLES: list[tuple[Callable[..., Any], Iterable[Any], list[Any], int]] = [
    (mean_coverage, EVERY, [(10, 5), (20, 5), (20, 10), (50, 5), (200, 5)], 10_000),
    (bootstrap_coverage, EVERY, [(20, 5)], 10_000),
    (pair_coverage, PROMPTS, [2, 5, 10, 20, 50], 10_000),
    (ratio_coverage, DOCUMENTS, [10, 20, 50, 200], 10_000),
    (false_alarms, _SOME, [(10, 5), (20, 5), (100, 2), (100, 5)], 4000),
    (ratio_false_alarms, DOCUMENTS, [10, 20, 100], 4000),
    (change_coverage, _SOME, [10, 20, 100], 4000),
    (regression_rate, REGRESSIONS, [(10, (5, 5)), (30, (2, 2)), (20, (2, 8))], 200),
    (drift_rate, SIDES, [(10, 5), (50, 3), (50, 5), (20, 10)], 500),
    (text_sample_rates, [20, 50], [0.2, 0.05], 100),
    (sampled_false_alarms, [50], [0.2, 0.05], 100),
    (planned_margin, _PLANNED, [5, 20, 100], 500),
    (planned_power, _PLANNED, [5, 20, 100], 500),
    (advice_coverage, [20, 100], [()], 500),
    (alpha_coverage, LABELS, [20, 100], 1000),
    (amount_coverage, AMOUNTS, [20, 100], 4000),
]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([table[0].__name__ for table in TABLES]))
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(names: tuple[str, ...], data: Path | None) -> None:
    """Print each simulation's results, or only those named."""
    real: list[Any] = [(partial(real_rates, data), REAL_LOGS, [10], 30)] if data else []
    for simulate, cases, sizes, repeats in real or TABLES:
        if real or not names or simulate.__name__ in names:
            click.echo(f"\n{inspect.getdoc(real_rates if real else simulate)}")
            for case, size in itertools.product(cases, sizes):
                found = simulate(case, *(size if isinstance(size, tuple) else [size]), repeats)
                click.echo(f"  {case}, {size}: {found}")


if __name__ == "__main__":
    main()
