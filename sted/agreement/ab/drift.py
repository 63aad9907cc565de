"""Runs across the two sides, and drift: prompts that are steady on both, on different answers."""

import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from sted.agreement.agents.scoring import same_actions
from sted.agreement.job import Job, PromptRuns
from sted.agreement.pairs import PANEL_RUNS, all_pairs, compare_all, draw
from sted.agreement.scoring import Batch, Scorer
from sted.agreement.tables import PromptTables
from sted.agreement.text_sample import TextSample
from sted.garbage import collector_paused
from sted.logs.run import Run
from sted.metric.align.tree import Node
from sted.metric.differences import Difference
from sted.metric.free_text import mostly_prose
from sted.plain import is_empty
from sted.report.schema.ab import DriftedPrompt, DriftResult
from sted.stats.drifts import FLIP, Matrix, drift
from sted.stats.intervals import ALPHA

MOST_SHOWN = 1000
_FEWEST_RUNS = 2  # of a side, to tell whether it is steady
_fingerprint = attrgetter("fingerprint")


class Across(NamedTuple):
    """One prompt's runs on both sides.

    Attributes:
        outputs: For the valid runs.
        values: The same without their free text; `outputs` itself if that makes no difference.
        actions: For what an agent's unbroken runs did.
        n_values: On each side, the mean number of values that aren't empty in a valid run.
        fields: Those in which the two sides' most typical outputs differ.
        shown: Those outputs and their differences, if they differ or are an agent's.
    """

    outputs: Matrix
    values: Matrix
    actions: Matrix | None
    n_values: tuple[float, ...]
    fields: tuple[str, ...]
    shown: tuple[Any, Any, tuple[Difference, ...]] | None


class _Panels(NamedTuple):
    """The valid runs of a prompt that are set against each other, for each side.

    Attributes:
        judged: Those of `runs` whose free texts are compared too.
        stand_ins: If those are a draw, for each of `runs` one output for all that have its values.
    """

    runs: list[list[Node]]
    judged: list[list[Node]]
    stand_ins: dict[Node, Node]


@collector_paused()
def score_sides(scorer: Scorer, batch: Sequence[Sequence[list[Run]]]) -> tuple[Batch, list[Across]]:
    """Score prompts that come as before's runs and after's."""
    prompts = scorer.read([runs for sides in batch for runs in sides])
    sides = list(zip(prompts[::2], prompts[1::2], strict=True))
    panels = [_panels(each, scorer.job.sample) for each in sides]
    pairs = ([*all_pairs(chain(*x.judged)), *all_pairs(x.stand_ins.values())] for x in panels)
    compare_all(zip([each.outcomes for each in prompts[::2]], pairs, strict=True))
    scored = scorer.score(prompts)
    tables = zip(*[part.tables for part in scored.parts.values()], strict=True)
    return scored, [_across(*x, scorer.job) for x in zip(sides, panels, tables, strict=True)]


def _panels(sides: Sequence[PromptRuns], sample: TextSample | None) -> _Panels:
    runs = [draw([*filter(None, x.trees)], PANEL_RUNS, _fingerprint) for x in sides]
    if sample is None or len(set(chain(*runs))) <= 2 * _FEWEST_RUNS:
        return _Panels(runs, runs, {})
    runs = [sorted(each, key=_fingerprint) for each in runs]
    dice, first = random.Random(ascii(sides[0].logged[0].prompt_id)), dict[Hashable, Node]()
    sizes = [max(round(len(each) * math.sqrt(sample.share / 2)), _FEWEST_RUNS) for each in runs]
    judged = [dice.sample(each, min(n, len(each))) for each, n in zip(runs, sizes, strict=True)]
    stand_ins = {x: first.setdefault(sample.values(x), x) for x in chain(*judged, *runs)}
    return _Panels(runs, judged, stand_ins)


def _across(
    sides: Sequence[PromptRuns],
    panels: _Panels,
    tables: Sequence[PromptTables],
    job: Job,
) -> Across:
    outcomes, stand_ins = sides[0].outcomes, panels.stand_ins
    fields_seen = [field for side in tables for field in side.values]
    texts = {each.leaves for each in fields_seen if mostly_prose(each.n_prose, each.n_filled)}
    has_values = any(each.n_filled and each.leaves not in texts for each in fields_seen)

    def same_values(left: Node, right: Node) -> bool:
        return texts >= outcomes.of(stand_ins.get(left, left), stand_ins.get(right, right)).fields

    def matrix(alike: Callable[[Node, Node], bool], runs: list[list[Node]]) -> Matrix:
        trees = [*runs[0], *runs[1]]
        same = np.array([alike(a, b) for a in trees for b in trees], bool)
        return same.reshape(len(trees), len(trees)), np.arange(len(trees)) >= len(runs[0])

    outputs = values = matrix(outcomes.same, panels.judged)
    text_may_differ = bool(texts) and not outputs[0].all()
    if has_values and (stand_ins or text_may_differ):
        values = matrix(same_values, panels.runs)
    elif text_may_differ:
        values = matrix(outcomes.answer_alike, panels.judged)
    n_values = [
        sum(_n_values(tree) * n for tree, n in side.copies.items()) / max(side.copies.total(), 1)
        for side in sides
    ]
    fields, shown, actions = set[str](), None, same_actions(sides[0], sides[1], job)
    if all(panels.runs):
        old, new = (x.runs["output"][~x.runs["outage"]].tolist().index(0) for x in tables)
        typical: Any = sides[0].trees[old], sides[1].trees[new]
        fields.update(outcomes.of(*typical).fields)
        if fields or actions:
            shown = sides[0].values[old], sides[1].values[new], outcomes.differences(*typical)
    return Across(outputs, values, actions, tuple(n_values), tuple(sorted(fields)), shown)


def _n_values(tree: Node) -> int:
    return int(not is_empty(tree.value)) if tree.is_leaf else sum(map(_n_values, tree.children))


def drift_of(ids: Sequence[str], prompts: Sequence[Across], *, actions: bool) -> DriftResult | None:
    """The test for drift in the answers, or in an agent's actions."""
    empty = np.zeros((0, 0)), np.zeros(0)
    found = drift((each.actions or empty) if actions else each.outputs for each in prompts)
    if found is None:
        return None
    # Beside a rationale that always differs no output is steady, yet its decision may flip.
    if not actions and not all(np.array_equal(x.values[0], x.outputs[0]) for x in prompts):
        of_values = drift(each.values for each in prompts) or found
        found = min(found, of_values, key=lambda each: each.p_value)
        found = found._replace(p_value=min(2 * found.p_value, 1))
    metrics = found._asdict()
    flipped = {at: gap for at, gap in enumerate(metrics.pop("gaps").tolist()) if gap > FLIP}
    listed = [
        DriftedPrompt(prompt_id=ids[at], gap=gap, before=x[0], after=x[1], differences=x[2])
        for at, gap in flipped.items()
        if (x := prompts[at].shown)
    ]
    fields = Counter(sorted(path for at in flipped if not actions for path in prompts[at].fields))
    return DriftResult(
        **metrics,
        detected=found.p_value < ALPHA,
        n_drifted=len(flipped),
        fields=dict(fields.most_common()),
        prompts=tuple(sorted(listed[:MOST_SHOWN], key=lambda each: -each.gap)),
    )
