"""`sted.consistency` and `sted.consistency_by_group`."""

import dataclasses
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypedDict, Unpack

from sted import phrases
from sted.agreement.budget import Progress, budgeted
from sted.agreement.cautions import no_repeats, text_sample_notes
from sted.agreement.dispatch import Executor, batches, map_in_order, sendable
from sted.agreement.job import Job, surveyed
from sted.agreement.ranking import ranked
from sted.agreement.report import report_of
from sted.agreement.scoring import Scorer, gather
from sted.agreement.tables import ScoredGroup
from sted.errors import InputError
from sted.garbage import collect_if_due, collector_paused
from sted.logs.grouping import group_runs
from sted.logs.read import LogOptions, read_log
from sted.logs.reading import Reading
from sted.logs.run import Run
from sted.logs.sources import as_log
from sted.metric.comparison import signature_of
from sted.metric.rules import RulesLike, as_rules
from sted.metric.settings import Settings, as_settings
from sted.notes import Note, Severity, at_least, warn_of
from sted.report.schema.consistency import ConsistencyReport, ConsistencyReports

_RUNS_BETWEEN_UPDATES = 10_000


class Options(TypedDict, total=False):
    """How a log and its outputs are read; each is also a flag. See `LogOptions` and `Reading`."""

    format: str | None
    prompt: str | None
    output: str | None
    by: str | Sequence[str] | None
    expected: str | None
    references: Any
    reward: str | None
    run_id: str | None
    skip_bad_lines: bool
    lenient: bool
    text: bool
    schema: Any
    keep_errors: bool
    count_outages: bool
    reply: str
    steps: str | None
    variant: str | None
    one_answer: bool
    all_pairs: bool


def consistency(
    runs: Any,
    rules: RulesLike = None,
    settings: Settings | None = None,
    *,
    workers: int = 1,
    executor: Executor | None = None,
    **options: Unpack[Options],
) -> ConsistencyReport:
    """How often the runs of a prompt agree, and where they don't.

    Args:
        runs: `{prompt: [run, ...]}`, where a run is a value, a model's raw text or an exception;
            one prompt's runs, as a list; or a log: a path, a list of paths, a pandas frame or an
            iterable of rows.
        workers: The number of processes.
        executor: A Dask client or a `concurrent.futures` executor to do the work.
        **options: `reply`, `lenient`, `text`, `schema`, `keep_errors` and `count_outages` say how
            to read an output; `format`, `prompt`, `output`, `steps`, `variant`, `by`, `expected`,
            `reward` and `skip_bad_lines`, a log. `references` is a file, a frame or
            `{prompt: reference}` with the right answers. `one_answer` says that nearly all prompts
            are meant to get the same answer. `all_pairs` has the judge read every pair of free
            texts, where a large log would get a sample.

    Raises:
        InputError: The log can't be read, or holds several models or temperatures.

    Example:
        >>> consistency({"2 + 2?": [{"sum": 4}, '{"sum": 4.0}', {"sum": 5}, "no idea"]}).agreement
        0.16666666666666666
    """
    job, log = plan_job(rules, settings, options)
    notes: list[Note] = []
    read = _one_group(read_log(as_log(runs, log), log, notes=notes))
    (report,) = measure(read, job, notes, workers=workers, executor=executor)
    warn_of(report.warnings, notes)
    report.warnings[:0] = at_least(Severity.CAUTION, notes)
    return report


def consistency_by_group(
    runs: Any,
    rules: RulesLike = None,
    settings: Settings | None = None,
    *,
    workers: int = 1,
    executor: Executor | None = None,
    **options: Unpack[Options],
) -> ConsistencyReports:
    """`consistency` for each model and temperature of a log, or each value of the columns `by`."""
    job, log = plan_job(rules, settings, options)
    notes: list[Note] = []
    read = read_log(as_log(runs, log), log, notes=notes)
    reports = measure(read, job, notes, workers=workers, executor=executor)
    warn_of(*(report.warnings for report in reports), notes)
    return reports


def plan_job(rules: RulesLike, settings: Settings | None, options: Any) -> tuple[Job, LogOptions]:
    if unknown := options.keys() - Options.__annotations__:
        known = ", ".join(Options.__annotations__)
        raise InputError(f"unknown option {min(unknown)!r}; the options are {known}")
    options = dict(options)
    flags = {name: options.pop(name, False) for name in ("one_answer", "all_pairs")}
    of_log = {each.name for each in dataclasses.fields(LogOptions)}
    log = LogOptions(**{name: value for name, value in options.items() if name in of_log})
    reading = Reading(**{name: value for name, value in options.items() if name not in of_log})
    return Job(rules=as_rules(rules), settings=as_settings(settings), reading=reading, **flags), log


@collector_paused()
def measure(runs: Iterable[Run], job: Job, notes: list[Note], **work: Any) -> ConsistencyReports:
    """A report for each group; `work` is as for `score_log`."""
    groups, signature, unused = score_log(runs, job, notes, **work)
    reports = ranked(groups, lambda x, lead: report_of(x, signature, no_repeats(x) + unused, lead))
    return ConsistencyReports(groups=reports, notes=notes)


@collector_paused()
def score_log(
    runs: Iterable[Run],
    job: Job,
    notes: list[Note],
    *,
    workers: int = 1,
    executor: Executor | None = None,
    progress: Progress = lambda _: None,
    preview: Progress | None = None,
) -> tuple[list[ScoredGroup], str, list[Note]]:
    """Each group's tables, the metric's signature, and the warnings about the rules.

    Args:
        preview: Is told the results that need no judge, if a long judging lies ahead.
    """
    runs, job = surveyed(runs, job)
    signature = signature_of(job.settings, job.rules)
    runs = announced(sendable(runs, workers, executor), progress)
    prompts, job = budgeted(runs, job, partial(group_runs, notes=notes), preview)
    work, began = batches(prompts, len), time.monotonic()

    def tell(done: int) -> None:
        seconds = (time.monotonic() - began) * (job.survey.n_runs - done) / done
        left = f", about {seconds / 60:,.0f} min left" if seconds >= 60 else ""
        progress(f"scored {done:,} of {job.survey.n_runs:,} runs{left}")

    scored = map_in_order(Scorer(job), work, workers=workers, executor=executor)
    groups, used = gather(scored, job, tell)
    notes += text_sample_notes(groups) + job.survey.notes()
    return groups, signature, job.rules.warnings(used)


def announced(runs: Iterable[Run], progress: Progress) -> Iterator[Run]:
    rest, done = iter(runs), 0
    while some := list(itertools.islice(rest, _RUNS_BETWEEN_UPDATES)):
        done += len(some)
        progress(f"read {done:,} runs")
        yield from some
        collect_if_due()


def _one_group(runs: Iterator[Run]) -> Iterator[Run]:
    first = next(runs)
    for run in itertools.chain([first], runs):
        if run.by != first.by:
            one, other = (phrases.group(dict(each.by)) for each in (first, run))
            raise InputError(
                f"the log holds several groups ({one}; {other}), which are never pooled: "
                "use sted.consistency_by_group"
            )
        yield run
