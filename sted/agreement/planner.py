"""`sted.plan`: how many prompts and runs a measurement needs, judged from a pilot."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from sted import phrases
from sted.agreement.budget import whole_prompts
from sted.agreement.figures import agreeing_pairs, same_matrix
from sted.agreement.job import Job
from sted.agreement.measure import Options, plan_job, score_log
from sted.agreement.pairs import PANEL_RUNS, draw
from sted.agreement.tables import ScoredGroup
from sted.errors import InputError
from sted.logs.read import read_log
from sted.logs.run import Run
from sted.metric.rules import RulesLike
from sted.metric.settings import Settings
from sted.notes import Note, Severity, at_least, warn_of
from sted.report.schema.plan import Plan
from sted.stats.planning import FEWEST_PROMPTS, Components, Goal, designs, variance_components

_FEW_TROUBLED = 0.15


def plan(
    pilot: Any,
    rules: RulesLike = None,
    settings: Settings | None = None,
    *,
    margin: float | None = None,
    change: float | None = None,
    power: float = 0.8,
    max_prompts: int | None = None,
    **options: Unpack[Options],
) -> Plan:
    """Plan a measurement of agreement from a small log, given as for `sted.consistency`.

    Args:
        margin: The wanted half-width of the 95% interval; 0.05 if no goal is given.
        change: The change in agreement that `sted.ab` should detect, in place of a margin.
        power: The wanted chance of detecting it.
        max_prompts: How many prompts there are to be had.
    """
    job, log = plan_job(rules, settings, options)
    notes: list[Note] = []
    goal = Goal(margin=margin, change=change, power=power, max_prompts=max_prompts)
    result = plan_from(read_log(pilot, log, notes=notes), job, goal, notes)
    warn_of(result.warnings)
    return result


def plan_from(runs: Iterable[Run], job: Job, goal: Goal, notes: list[Note], **work: Any) -> Plan:
    """The plan for the group that needs the most calls; `work` is as for `score_log`."""
    with whole_prompts(runs, job, notes) as kept:
        job = replace(job, details=False, all_pairs=True)
        groups, signature, unused = score_log(kept(), job, notes, **work)
    pilots = {x: pilot for x in groups if (pilot := variance_components(_same_matrices(x)))}
    if not pilots:
        raise InputError("no prompt of the pilot has two runs; name their column with --prompt")
    found = {group: designs(pilot, goal) for group, pilot in pilots.items()}
    group = max(found, key=lambda each: (not found[each][0].fits, found[each][0].calls))
    pilot, (best, *others) = pilots[group], found[group]
    cautions = [
        Note(x, Severity.CAUTION) for x in _cautions(group, pilot, len(pilots), len(groups))
    ]
    return Plan(
        **best._asdict(),
        alternatives=[each._asdict() for each in others],
        margin=goal.margin,
        change=goal.change,
        power=goal.power,
        by=dict(group.by),
        pilot_agreement=pilot.mean,
        pilot_prompts=pilot.prompts,
        warnings=[*at_least(Severity.CAUTION, notes), *unused, *cautions],
        signature=signature,
    )


def _cautions(group: ScoredGroup, pilot: Components, paired: int, n_groups: int) -> Iterator[str]:
    """About a plan for one of a log's groups, of which `paired` have repeats."""
    if paired > 1:
        yield f"of {paired} groups, {phrases.group(dict(group.by))} needs the most calls"
    if paired < n_groups:
        yield f"the plan leaves out {phrases.count(n_groups - paired, 'group')} without repeats"
    if pilot.prompts < FEWEST_PROMPTS or pilot.runs < 4:
        yield f"a pilot below {FEWEST_PROMPTS} prompts of 4 runs gives a rough plan"
    if (metric := group.text.agreement) != "agreement":
        yield f"as the outputs hold free text, the plan is for {metric.replace('_', ' ')}"
    troubled = (group.known(metric) < 1).sum()
    if pilot.mean in (0, 1):
        yield "the pilot shows no spread, so the plan rests on how much it could have missed"
    elif troubled <= _FEW_TROUBLED * pilot.prompts:
        yield (
            f"all the trouble is in {troubled:,} of the pilot's {pilot.prompts:,} prompts; the "
            "plan allows for more such prompts, so a larger pilot may ask for fewer calls"
        )


def _same_matrices(group: ScoredGroup) -> Iterator[np.ndarray]:
    """Which of each prompt's runs agree; of a seeded draw of them, if they are many."""
    for prompt, agreeing in agreeing_pairs(group):
        yield same_matrix(draw(prompt.panel["output"].tolist(), PANEL_RUNS, int), agreeing)
