"""Whether runs are right, by their reward or against the expected answer."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sted.accuracy.grader import Graded, Sides, grade_all, read_sides
from sted.agreement.job import Job, PromptRuns, content_key
from sted.logs.run import ABSENT, Run
from sted.metric.align.engine import Engine

_PASS = 1 - 1e-6  # the least reward that passes, as in τ-bench


class Verdicts(NamedTuple):
    """For each run of a prompt: whether it is right, and its grade if a reference decides that."""

    rights: list[bool | None]
    grades: list[Graded | None]


def grade_prompts(prompts: Sequence[PromptRuns], job: Job, grader: Engine) -> list[Verdicts]:
    """Grade each distinct run once, and all at once, so that the models get full batches."""
    shape, survey, strict = job.shape, job.survey.references, job.settings.strict
    if not (job.survey.referenced or job.survey.rewarded):
        return [Verdicts([None] * len(x.runs), [None] * len(x.runs)) for x in prompts]
    distinct: dict[Hashable, Sides] = {}

    def key_of(run: Run) -> Hashable:
        if run.expected is ABSENT or job.survey.rewards_decide(run.by):
            return None
        key = content_key(run.expected), content_key(run.output), run.failure, run.prompt
        if key not in distinct:
            distinct[key] = read_sides(run, job.reading, shape, strict=strict, survey=survey)
        return key

    keys = [list(map(key_of, prompt.runs)) for prompt in prompts]
    graded = dict(zip(distinct, grade_all(list(distinct.values()), grader, survey), strict=True))
    verdicts = []
    for prompt, asked in zip(prompts, keys, strict=True):
        grades = list(map(graded.get, asked))
        rights = [each.correct if each else None for each in grades]
        if job.survey.rewards_decide(prompt.logged[0].by):
            # A run that failed before it could be rewarded is a miss, not a gap.
            rights = [
                (False if error else None) if run.reward is None else run.reward >= _PASS
                for run, error in zip(prompt.runs, prompt.errors, strict=True)
            ]
        verdicts.append(Verdicts(rights, grades))
    return verdicts
