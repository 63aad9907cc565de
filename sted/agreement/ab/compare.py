"""`sted.ab`: is the change between two sets of runs real?"""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from sted.agreement.ab.cautions import side_cautions, untested
from sted.agreement.ab.changes import (
    figure_changes,
    moved_fields,
    moved_prompts,
    overall_verdict,
    without_gains,
)
from sted.agreement.ab.drift import MOST_SHOWN, Across, drift_of, score_sides
from sted.agreement.ab.sides import AFTER, BEFORE, Selector, Side, as_selector, paired, sided
from sted.agreement.budget import Progress, budgeted
from sted.agreement.dispatch import Executor, batches, map_in_order, sendable
from sted.agreement.job import Job, surveyed
from sted.agreement.measure import Options, announced, plan_job
from sted.agreement.ranking import leading_figure
from sted.agreement.report import report_of
from sted.agreement.scoring import Batch, Scorer, gather
from sted.errors import InputError
from sted.garbage import collector_paused
from sted.logs.read import LogOptions, read_log
from sted.logs.references import read_references
from sted.logs.sources import as_log
from sted.metric.comparison import signature_of
from sted.metric.rules import RulesLike
from sted.metric.settings import Settings
from sted.notes import Note, Severity, at_least, warn_of
from sted.report.schema.ab import ABReport, figure_name

_MOST_KEPT = 20_000  # prompts that changed, and whose outputs a report may show
_SAMPLED = Note(
    "free text was judged on a seeded sample, and values in full. A change in the agreement of "
    "only a few prompts may be missed; --all-pairs judges every pair",
    Severity.CAUTION,
)


def ab(
    before: Any,
    after: Any = None,
    rules: RulesLike = None,
    settings: Settings | None = None,
    *,
    before_group: Selector = None,
    after_group: Selector = None,
    workers: int = 1,
    executor: Executor | None = None,
    **options: Unpack[Options],
) -> ABReport:
    """Test the change in agreement, validity and accuracy, paired by prompt, and test for drift.

    Args:
        before, after: Each as for `sted.consistency`. Without `after`, the two sides are two
            groups of `before`; if it has just two, the first in the log is before.
        before_group, after_group: Choose a side's group, as in `{"temperature": 0.7}` or
            `"temperature=0.7"`.

    Example:
        >>> steady = {f"q{n}": [{"n": n}] * 3 for n in range(8)}
        >>> ab(steady, {f"q{n}": [{"n": 1}, {"n": 2}, {"n": 3}] for n in range(8)}).verdict
        'worse'
    """
    job, log = plan_job(rules, settings, options)
    logs = [as_log(each, log) for each in ([before] if after is None else [before, after])]
    report = compare_sides(logs, (before_group, after_group), log, job, workers, executor)
    warn_of(report.warnings)
    return report


@collector_paused()
def compare_sides(
    logs: Sequence[Any],
    selectors: tuple[Selector, Selector],
    log: LogOptions,
    job: Job,
    workers: int,
    executor: Executor | None,
    progress: Progress = lambda _: None,
) -> ABReport:
    notes: list[Note] = []
    if log.references is not None:  # read once for both sides
        log = dataclasses.replace(log, references=read_references(log, notes))
    sides = [Side(BEFORE, as_selector(selectors[0])), Side(AFTER, as_selector(selectors[1]))]
    shares = [sides] if len(logs) == 1 else [sides[:1], sides[1:]]
    runs = sided(
        (read_log(each, log, notes=notes), s) for each, s in zip(logs, shares, strict=True)
    )
    runs, job = surveyed(runs, job)
    signature = signature_of(job.settings, job.rules)
    unmatched: tuple[list[str], list[str]] = [], []
    runs = announced(sendable(runs, workers, executor), progress)
    prompts, job = budgeted(runs, job, lambda each: paired(each, unmatched, notes), across=True)
    work = batches(prompts, lambda pair: len(pair[0]) + len(pair[1]))

    score = functools.partial(score_sides, Scorer(job))
    across: list[Across] = []
    scored = _set_aside(map_in_order(score, work, workers=workers, executor=executor), across)
    groups, used = gather(scored, job, lambda done: progress(f"scored {done:,} runs"))
    if not groups:
        first, second = (ids[0][:60] for ids in unmatched)
        raise InputError(
            f"the two sides share no prompt (before has {first!r}, after {second!r}); "
            "if the wording changed, name a column of ids that both have with --prompt"
        )

    before, after = groups
    before.by, after.by = (side.by or () for side in sides)
    reports = [report_of(each, signature, ranked_by=leading_figure(groups)) for each in groups]
    changes, too_few = figure_changes(
        before, after, any(x.agent and x.agent.acted for x in reports)
    )
    lost, n_values = (
        untested(before, after, changes, too_few),
        np.array([each.n_values for each in across]).T,
    )
    notes += [*([_SAMPLED] if job.sample else []), *job.survey.notes()]
    cautions = [
        *at_least(Severity.CAUTION, notes),
        *side_cautions(reports, groups, unmatched, changes, n_values),
        *(
            Note(f"{figure_name(n)} is not tested: {why}", Severity.CAUTION)
            for n, why in lost.items()
        ),
        *job.rules.warnings(used),
    ]
    if at_least(Severity.UNSOUND, cautions):
        changes = without_gains(changes)
    changed = [(p, x) for p, x in zip(before.ids, across, strict=True) if x.fields][:MOST_SHOWN]
    return ABReport(
        verdict=overall_verdict(changes),
        changes=changes,
        drift=drift_of(before.ids, across, actions=False),
        action_drift=drift_of(before.ids, across, actions=True) if "actions" in changes else None,
        n_prompts=len(before.ids),
        moved_prompts=moved_prompts(before, after, changes),
        moved_fields=moved_fields(reports, groups, "f1" in changes),
        differences={prompt: each.shown[2] for prompt, each in changed if each.shown},
        changed_fields={prompt: each.fields for prompt, each in changed},
        untested=lost,
        only_before=unmatched[0],
        only_after=unmatched[1],
        warnings=cautions,
        notes=notes,
        signature=signature,
        before=reports[0],
        after=reports[1],
    )


def _set_aside(scored: Iterable[tuple[Batch, list[Across]]], kept: list[Across]) -> Iterator[Batch]:
    """Pass the batches on, and keep the rest; to bound memory, not all of their outputs."""
    n_shown = 0
    for batch, prompts in scored:
        kept += prompts if n_shown < _MOST_KEPT else [x._replace(shown=None) for x in prompts]
        n_shown += sum(each.shown is not None for each in prompts)
        yield batch
