"""Bounding the judge's work on a log that holds much free text."""

import contextlib
import dataclasses
import itertools
import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from sted import phrases
from sted.agreement import text_sample
from sted.agreement.dispatch import batches
from sted.agreement.job import Job, surveyed
from sted.agreement.scoring import Scorer, gather
from sted.agreement.tables import ScoredGroup
from sted.agreement.text_sample import FEW_PROMPTS, Pilot, TextSample, by_lot, count_text_pairs
from sted.logs.grouping import group_runs
from sted.logs.run import Run
from sted.notes import Note, Severity
from sted.stats.intervals import mean

Item = TypeVar("Item")
Progress = Callable[[str], None]

_PAIRS_THAT_TAKE_MINUTES = 2000
_RUNS_IN_MEMORY = 1000  # as they are, since their classes may declare rules


def budgeted(
    runs: Iterable[Run],
    job: Job,
    group: Callable[[Iterable[Run]], Iterator[Item]],
    preview: Progress | None = None,
    *,
    across: bool = False,
) -> tuple[Iterator[Item], Job]:
    """The prompts, and the job with a sample of their free texts if those are too many to judge.

    Args:
        runs, job: As `surveyed` gives them.
        group: Gives the prompts, once it has read all the runs.
        preview: Is told the results that need no judge, if a long judging lies ahead.
        across: Runs of two groups are to be compared too, and their change tested over prompts.
    """
    if not _has_judge(job) or (job.all_pairs and not preview):
        return _started(group(runs)), job
    pilot = Pilot()
    prompts = _started(group(pilot.watch(runs)))
    return prompts, dataclasses.replace(job, sample=_sample_for(job, pilot, preview, across=across))


def _sample_for(
    job: Job, pilot: Pilot, preview: Progress | None = None, *, across: bool = False
) -> TextSample | None:
    """None if the log, all of which the pilot has watched, is to be judged whole."""
    has_few = across and len({run.prompt_id for run in pilot.runs}) < FEW_PROMPTS
    if not pilot.runs or has_few or job.survey.tools:  # an agent's results need every pair
        return None
    reader, most = Scorer(job.without_models()), text_sample.MOST_TEXT_PAIRS / (2 if across else 1)
    for some in (pilot.few(), pilot.runs):  # a few prompts settle it for most logs
        work = list(batches(group_runs(some), len))
        keys, n_pairs = count_text_pairs(x.copies for batch in work for x in reader.read(batch))
        n_pairs *= job.survey.n_runs / len(some)
        if n_pairs <= min(_PAIRS_THAT_TAKE_MINUTES, most / 2):
            return None
    if preview and n_pairs > _PAIRS_THAT_TAKE_MINUTES:
        quick = dataclasses.replace(reader.job, sample=TextSample(keys, 0))
        for scored in gather(map(Scorer(quick), work), quick)[0]:
            preview(_before_judging(scored, is_whole=len(some) == job.survey.n_runs))
    return None if job.all_pairs or n_pairs <= most else TextSample(keys, most / n_pairs)


@contextlib.contextmanager
def whole_prompts(
    runs: Iterable[Run], job: Job, notes: list[Note]
) -> Iterator[Callable[[], Iterator[Run]]]:
    """For work that needs every pair of a prompt, and so takes fewer prompts if it must.

    Gives a function that yields their runs anew, from disk: a log may be large, or stdin.
    """
    rest = iter(runs)
    head = list(itertools.islice(rest, _RUNS_IN_MEMORY))
    ids, left_out = {run.prompt_id for run in head}, set[str]()
    with tempfile.TemporaryFile() as file:
        for run in rest:
            ids.add(run.prompt_id)
            pickle.dump(run.as_plain(), file)
        end = file.tell()

        def every_run() -> Iterator[Run]:
            yield from head
            file.seek(0)
            while file.tell() < end:
                yield pickle.load(file)

        if _has_judge(job) and not job.all_pairs and len(ids) > FEW_PROMPTS:
            watched, job = surveyed(every_run(), job)
            deque((pilot := Pilot()).watch(watched), maxlen=0)
            if sample := _sample_for(job, pilot):
                left_out.update(by_lot(ids)[max(round(sample.share * len(ids)), FEW_PROMPTS) :])
        if left_out:
            text = (
                "the log has too much free text to judge whole, so this rests on a seeded sample, "
                f"{len(ids) - len(left_out):,} of its {len(ids):,} prompts; --all-pairs takes all"
            )
            notes.append(Note(text, Severity.CAUTION))
        yield lambda: (run for run in every_run() if run.prompt_id not in left_out)


def _has_judge(job: Job) -> bool:
    return job.settings.judge is not None and job.settings.formulas != "paper"


def _started(items: Iterator[Item]) -> Iterator[Item]:
    return itertools.chain(list(itertools.islice(items, 1)), items)


def _before_judging(group: ScoredGroup, *, is_whole: bool) -> str:
    """The validity and value agreement of a group that was scored without models."""
    said = f"{phrases.percent(mean(group.known('own_validity')))} of runs are valid"
    said += " (outages apart)" if group.total("n_outages") else ""
    if (same := mean(group.known("value_agreement"))) is not None:
        # The judge may yet find that two values which are written differently are the same.
        said += f", and two runs give the same values at least {phrases.percent(same)} of the time"
    where = "" if is_whole else f", in a sample of {phrases.count(len(group.ids), 'prompt')}"
    return f"before judging{where}: for {phrases.group(dict(group.by))}, {said}"
