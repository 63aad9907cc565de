"""What moved between before and after: metrics, prompts and fields."""

import dataclasses
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sted.accuracy.changes import judged
from sted.agreement.figures import pair_values
from sted.agreement.tables import FieldKinds, ScoredGroup, Tables
from sted.report.schema.ab import Move, deciding
from sted.report.schema.base import FigureChange, Verdict
from sted.report.schema.consistency import ConsistencyReport
from sted.stats.arrays import ROUNDING, Floats
from sted.stats.changes import FEWEST_MOVES, holm, paired_change, paired_ratio_change
from sted.stats.intervals import ALPHA
from sted.stats.permutations import permutation_test

_OF_PAIRS = ("actions", "answer_agreement", "value_agreement", "agreement", "conflict")


def column(side: ScoredGroup, figure: str) -> Floats:
    """A metric of each prompt. The two sides have the same prompts, in one order."""
    return side.figures["r_v" if figure == "validity" else figure]


def figure_changes(
    before: ScoredGroup, after: ScoredGroup, acted: bool
) -> tuple[dict[str, FigureChange], list[str]]:
    """The test of each metric on the shared prompts, and the metrics with too few runs for one.

    Args:
        acted: Some run took an action.
    """
    has_text = bool(before.text.paths)  # without free text, agreement says it all
    wanted = {
        "actions": acted,
        "answer_agreement": True,
        "value_agreement": has_text,
        "agreement": True,
        "conflict": has_text,
        "validity": True,
        "own_validity": before.total("n_outages") + after.total("n_outages") > 0,
        "accuracy": True,
    }
    places = [{prompt: at for at, prompt in enumerate(side.ids)} for side in (before, after)]
    shared = sorted(places[0].keys() & places[1].keys())
    rows = [[each[prompt] for prompt in shared] for each in places]

    def paired(name: str) -> Floats:
        return np.array([column(before, name)[rows[0]], column(after, name)[rows[1]]])

    found = {name: paired_change(*_known(paired(name))) for name in wanted if wanted[name]}
    parts = np.vstack([paired("f1_part"), paired("f1_whole")])[[0, 2, 1, 3]]  # side by side
    found["f1"] = paired_ratio_change(*_known(parts))
    changes = {name: change for name, change in found.items() if change}
    tested = {name: judged(each, each.p_value) for name, each in changes.items()}
    if not (names := list(deciding(changes))):
        return tested, []
    # What a run counts for is unknown where its pairs were sampled, so there prompts are the units.
    is_drawn = before.total("texts_drawn") + after.total("texts_drawn") > 0
    drawn = [name for name in names if is_drawn and name in _OF_PAIRS]
    names = [name for name in names if name not in drawn]
    adjusted = dict(zip(drawn, holm([changes[name].p_value for name in drawn]), strict=True))
    f1 = (changes["f1"].before + changes["f1"].after) / 2 if "f1" in changes else 0.0
    olds, news = (list(_run_values(side, names, f1)) for side in (before, after))
    prompts = [(olds[old], news[new]) for old, new in zip(*rows, strict=True)]
    of_pairs = [name in _OF_PAIRS for name in names]

    for name, alone, allowing in zip(names, *permutation_test(prompts, of_pairs), strict=True):
        changes[name], adjusted[name] = dataclasses.replace(changes[name], p_value=alone), allowing
    for name, p_value in adjusted.items():
        p_value = min(2 * p_value, 1.0) if drawn else p_value  # for the two kinds of test
        tested[name] = judged(changes[name], p_value, less_is_better=name == "conflict")
    # Would a fall from 100% to 0% be found?
    collapse = ((old * 0 + 1, new * 0) for old, new in prompts)
    few = [name for name in adjusted if changes[name].n < FEWEST_MOVES]
    least = dict(zip(names, permutation_test(collapse if few else (), of_pairs).alone, strict=True))
    return tested, [name for name in few if least.get(name, 1) >= ALPHA]


def overall_verdict(changes: Mapping[str, FigureChange]) -> Verdict:
    verdicts = {each.verdict for each in deciding(changes).values()}
    return "worse" if "worse" in verdicts else "better" if "better" in verdicts else "can't tell"


def without_gains(changes: Mapping[str, FigureChange]) -> dict[str, FigureChange]:
    """For unsound runs, whose metrics rise by saying less."""
    return {
        name: dataclasses.replace(each, verdict="can't tell") if each.verdict == "better" else each
        for name, each in changes.items()
    }


def moved_prompts(
    before: ScoredGroup, after: ScoredGroup, changes: Mapping[str, FigureChange]
) -> list[Move]:
    moves = []
    for name in deciding(changes):
        old, new = column(before, name), column(after, name)
        moves += [
            Move(name=before.ids[at], figure=name, before=float(old[at]), after=float(new[at]))
            for at in np.flatnonzero(abs(new - old) > ROUNDING)
        ]
    return _largest_first(moves)


def moved_fields(
    reports: Sequence[ConsistencyReport], sides: Sequence[ScoredGroup], with_f1: bool
) -> list[Move]:
    """In how often they differ between runs, and in how often they are wrong."""
    shares = {}
    if all(side.agreement_when_valid is not None for side in reports):
        shares["differs"] = [{p: f.differs for p, f in side.fields.items()} for side in reports]
    if with_f1:
        shares["mistakes"] = list(map(_mistaken, sides))
    return _largest_first(
        [
            Move(name=path, figure=figure, before=one.get(path, 0), after=other.get(path, 0))
            for figure, (one, other) in shares.items()
            for path in one | other
        ]
    )


def _mistaken(side: ScoredGroup) -> dict[str, float]:
    """Each field's share of runs with a mistake, as a mean over the graded prompts."""
    found = defaultdict(list)
    for prompt in side.prompts():
        rows = list(filter(None, prompt.runs["grade"].tolist()))
        for path, n in Counter(
            x for row in rows for x, counts in row.fields if counts.errors
        ).items():
            found[path].append(n / len(rows))
    return {path: math.fsum(each) / len(side.known("accuracy")) for path, each in found.items()}


def _run_values(side: ScoredGroup, names: Sequence[str], f1: float) -> Iterator[Floats]:
    """For each prompt, what its runs that reached the model count for: shape (runs, metrics)."""
    for tables in side.tables():
        runs = tables.runs
        answered, graded = ~runs["outage"], np.where(runs["right"] < 0, np.nan, 1)
        columns = {
            "validity": runs["output"] >= 0,
            "own_validity": runs["output"] >= 0,
            "accuracy": graded * runs["right"],
            "f1": graded * (runs["f1_part"] - f1 * runs["f1_whole"]),  # a ratio, to first order
            **_over_other_runs(tables, side.text, names),
        }
        values = np.column_stack([columns[name] for name in names]).astype(float)
        for rows in itertools.starmap(slice, itertools.pairwise(tables.starts[0])):
            yield values[rows][answered[rows]]


@np.errstate(divide="ignore", invalid="ignore")  # a lone run has no others
def _over_other_runs(tables: Tables, text: FieldKinds, names: Sequence[str]) -> dict[str, Floats]:
    """For each metric of pairs, the share of its prompt's other runs that each run agrees with."""
    runs, pairs, starts = tables.runs, tables.pairs, np.array(tables.starts[0])
    valid, n = runs["output"] >= 0, len(runs)

    def others(counted: np.ndarray) -> Floats:
        return np.where(counted, np.bincount(runs["prompt"], counted)[runs["prompt"]] - 1, np.nan)

    def cells(rows: np.ndarray, name: str) -> np.ndarray:
        """One number for each distinct output, or set of actions, of each prompt."""
        return starts[rows["prompt"]] + np.maximum(rows[name], 0)

    own, found = cells(runs, "output"), {}
    copies = np.bincount(own, valid, n)[own]
    for name, values in pair_values(tables, text).items():
        if name in names:
            weights = pairs["weight"] * (~values if name == "conflict" else values)
            sums = sum(np.bincount(cells(pairs, end), weights, n) for end in ("left", "right"))
            counted = valid if name == "conflict" else ~runs["outage"]
            found[name] = np.where(valid, np.take(sums, own) / copies, 0) / others(counted)
    if "actions" in names:
        own, in_a_set = cells(runs, "action_set"), runs["action_set"] >= 0
        drawn = np.array([bool(x.agent and x.agent.sampled) for x in tables.prompts])
        counted = in_a_set | ~(runs["outage"] | drawn[runs["prompt"]])
        found["actions"] = in_a_set * (np.bincount(own, in_a_set, n)[own] - 1) / others(counted)
    return found


def _known(values: Floats) -> Floats:
    """The prompts, in columns, that have every row's value."""
    return values[:, ~np.isnan(values).any(axis=0)]


def _largest_first(moves: list[Move]) -> list[Move]:
    moved = [each for each in moves if abs(each.after - each.before) > ROUNDING]
    return sorted(moved, key=lambda each: (-abs(each.after - each.before), each.name))
