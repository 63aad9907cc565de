"""`sted.suggest`: a rules file for a log, with each rule tried on that log."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np

from sted.agreement.advice.suggestions import candidates
from sted.agreement.budget import Progress, whole_prompts
from sted.agreement.dispatch import Executor
from sted.agreement.job import Job
from sted.agreement.labels import label_fields
from sted.agreement.measure import Options, announced, plan_job, score_log
from sted.agreement.tables import PromptTables, ScoredGroup
from sted.errors import InputError
from sted.garbage import collector_paused
from sted.logs.read import read_log
from sted.logs.run import Run
from sted.metric.rules import Rules, RulesLike, as_rules
from sted.metric.settings import Settings
from sted.notes import Note, Severity, warn_of
from sted.phrases import count, figure
from sted.report.schema.advice import Check, Effect, Suggestions
from sted.stats.arrays import ROUNDING
from sted.stats.intervals import mean, means_of

Trial = Sequence[ScoredGroup]  # a whole log under one set of rules, which must serve all its groups


def suggest(
    runs: Any,
    rules: RulesLike = None,
    settings: Settings | None = None,
    *,
    workers: int = 1,
    executor: Executor | None = None,
    **options: Unpack[Options],
) -> Suggestions:
    """Rules for a log, given as for `sted.consistency`, and what only its prompt can fix.

    Nothing is applied. The log is scored once more for each rule.

    Example:
        >>> runs = [{"request_id": f"r{n}", "total": 12} for n in range(3)]
        >>> suggest({"invoice": runs}).rules
        {'/request_id': {'ignore': True}}
    """
    job, log = plan_job(rules, settings, options)
    notes: list[Note] = []
    read = read_log(runs, log, notes=notes)
    found = suggest_from(read, job, notes, workers=workers, executor=executor)
    warn_of(found.notes)
    return found


@collector_paused()
def suggest_from(
    runs: Iterable[Run],
    job: Job,
    notes: list[Note],
    progress: Progress = lambda _: None,
    **work: Any,
) -> Suggestions:
    """The same for runs that were read; `work` is as for `score_log`."""
    with whole_prompts(announced(runs, progress), job, notes) as again:
        job, tried = dataclasses.replace(job, details=False, all_pairs=True), []
        first, signature, unused = score_log(again(), job, notes, progress=progress, **work)
        if not _by_prompt(first):
            raise InputError("no prompt has two runs to compare; name their column with --prompt")
        labels = [each for group in first for each in label_fields(group).values()]
        patterns, last = job.rules.patterns, first
        for rule in (each for each in candidates(first, labels) if each.rule):
            progress(f"trying a rule for {rule.path}")  # on top of those that were kept
            more = Rules((*patterns, *as_rules({rule.path: rule.rule}).patterns))
            trial = score_log(again(), dataclasses.replace(job, rules=more), [], **work)[0]
            level = means_of(agreement=_by_prompt(trial))
            withheld = _objection(last, trial) or rule.withheld
            tried.append(dataclasses.replace(rule, **level, withheld=withheld))
            if not withheld:
                patterns, last = more.patterns, trial

    given = {each.text: dict(each.options) for each in job.rules.patterns if not each.declared}
    if any("comparator" in options for options in given.values()):
        unused.append(Note("a file can't hold the comparators that were given", Severity.CAUTION))
    n_graded = sum(group.total("n_graded") for group in first)
    check = Check(n_runs=n_graded, n_wrong=_n_wrong(first), n_wrong_after=_n_wrong(last))
    return Suggestions(
        suggestions=[*tried, *(each for each in candidates(last, labels) if not each.rule)],
        **means_of(before=_by_prompt(first), after=_by_prompt(last)),
        groups=[
            Effect(by=dict(old.by), **means_of(before=levels, after=new.known("agreement")))
            for old, new in zip(first, last, strict=True)
            if len(levels := old.known("agreement"))
        ],
        check=check if n_graded else None,
        given=given,
        notes=[*notes, *unused],
        signature=signature,
    )


def _by_prompt(trial: Trial) -> list[float]:
    """Each prompt's agreement. The same prompt in several groups is one piece of evidence."""
    values = defaultdict(list)
    for group in trial:
        for prompt, value in zip(group.ids, group.figures["agreement"].tolist(), strict=True):
            if not math.isnan(value):
                values[prompt].append(value)
    return [math.fsum(each) / len(each) for each in values.values()]


def _n_wrong(trial: Trial) -> int:
    return sum(int((x.runs["right"] == 0).sum()) for group in trial for x in group.tables())


def _objection(before: Trial, after: Trial) -> str | None:
    """Why the rule that `after` adds is not safe, if the log shows it."""
    # Prompt by prompt, so that what a rule passes in one can't be offset in another.
    old, new = (
        np.array([_errors(x) for each in t for x in each.prompts()]) for t in (before, after)
    )
    lacking, surplus, confused = (old - new).T
    if passed := np.maximum(lacking, surplus).clip(0).sum():
        return f"it would pass {count(passed, 'value')} that the references call wrong"
    if joined := (-confused).clip(0).sum():
        return f"it would call a right and a wrong run the same, in {count(joined, 'pair')}"
    then, now = (mean(_by_prompt(each)) or 0.0 for each in (before, after))
    if now < then - ROUNDING:
        return f"it splits runs that now count as the same, and agreement falls to {figure(now)}"
    return None


def _errors(prompt: PromptTables) -> tuple[int, int, int]:
    """The values that its runs lack and add, and the agreeing pairs of a pass and a fail."""
    counts = [row.counts for row in prompt.runs["grade"].tolist() if row]
    confused = 0
    for column in ("answer", "action_set"):
        runs = Counter(prompt.runs[[column, "right"]].tolist())
        confused += sum([n * runs[at, 0] for (at, right), n in runs.items() if at >= 0 < right])
    lacking = sum([each.expected - each.right for each in counts])
    return lacking, sum([each.predicted - each.right for each in counts]), confused
