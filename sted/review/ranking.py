"""Finding a log's unsure pairs, and how far each could move its results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from sted.agreement.budget import Progress, budgeted
from sted.agreement.dispatch import batches
from sted.agreement.grading import grade_prompts
from sted.agreement.job import Job, surveyed
from sted.agreement.measure import Options, plan_job
from sted.agreement.pairs import compare_all
from sted.agreement.scoring import Scorer
from sted.logs.grouping import group_runs
from sted.logs.read import read_log
from sted.logs.run import Run
from sted.metric.align.match import Match
from sted.metric.differences import field_name
from sted.metric.rules import RulesLike
from sted.metric.settings import Settings
from sted.notes import Note, Severity, warn_of


@dataclass(frozen=True)
class Doubt:
    """Two texts, or two keys, of which it is unsure whether they say the same.

    Attributes:
        field, prompt_id: Where they were first met; `key` is the name that they stand under.
        same: The verdict as it stands.
        stake: Its part of the agreement and the accuracy that hang on unsure verdicts, as a mean
            over all prompts; 0 where the runs surely differ elsewhere.
    """

    left: str
    right: str
    are_keys: bool
    field: str
    key: str
    prompt_id: str
    same: bool
    stake: float = 0.0


def doubts(
    runs: Any, rules: RulesLike = None, settings: Settings | None = None, **options: Unpack[Options]
) -> list[Doubt]:
    """A log's unsure pairs, the most at stake first. The arguments are `sted.consistency`'s."""
    job, log = plan_job(rules, settings, options)
    notes: list[Note] = []
    found = find_doubts(read_log(runs, log, notes=notes), job, notes)
    warn_of(notes)
    return found


def find_doubts(
    runs: Iterable[Run], job: Job, notes: list[Note], progress: Progress = lambda _: None
) -> list[Doubt]:
    first: dict[tuple[str, str], Doubt] = {}
    stakes: dict[tuple[str, str], float] = defaultdict(float)
    n_prompts = 0
    prompts, job = budgeted(*surveyed(runs, job), partial(group_runs, notes=notes))
    if job.sample:
        text = "of free text, only the seeded sample that `consistency` judges is searched"
        notes.append(Note(f"{text}; --all-pairs takes every pair", Severity.CAUTION))
    for batch in batches(prompts, len):
        for prompt_id, match, stake in _stakes(batch, job):
            found = {(each.left, each.right): each for each in _doubts_in(match, "", prompt_id)}
            for texts, each in found.items():
                first.setdefault(texts, each)
                stakes[texts] += stake / len(found)
        n_prompts += len(batch)
        progress(f"compared the runs of {n_prompts:,} prompts")
    ranked = sorted(first, key=lambda texts: (-stakes[texts], texts))
    return [replace(first[texts], stake=stakes[texts] / n_prompts) for texts in ranked]


def _stakes(batch: Sequence[Sequence[Run]], job: Job) -> Iterator[tuple[str, Match, float]]:
    """Each alignment, with the share of its prompt's agreement or accuracy that is open with it."""
    scorer = Scorer(job)
    prompts = scorer.read(batch)
    weights = [scorer.pairs(each).weights for each in prompts]
    compare_all(zip([each.outcomes for each in prompts], weights, strict=True))
    verdicts = grade_prompts(prompts, job, scorer.grader)
    for prompt, pairs, (_, grades) in zip(prompts, weights, verdicts, strict=True):
        prompt_id, n_pairs = (
            prompt.logged[0].prompt_id,
            len(prompt.runs) * (len(prompt.runs) - 1) / 2,
        )
        for pair, weight in pairs.items():
            if (outcome := prompt.outcomes.of(*pair)).match:
                yield prompt_id, outcome.match, 0 if outcome.surely else weight / n_pairs
        for graded in filter(None, grades):
            if graded.match:
                yield prompt_id, graded.match, 0 if graded.sure else 1 / sum(map(bool, grades))


def _doubts_in(match: Match, field: str, prompt_id: str) -> Iterator[Doubt]:
    left, right, decision = match.left, match.right, match.decision
    if decision and not decision.sure and left.type == right.type == "string":
        one, other = sorted((left.value, right.value))
        yield Doubt(one, other, False, field, left.key, prompt_id, not decision.matters)
    renamed = [(i, j, not key.matters) for i, j, _, key in match.links if key and not key.sure]
    for i, j, same in [*renamed, *((i, j, False) for i, j in match.doubted)]:
        one, other = sorted((left.keys[i], right.keys[j]))
        yield Doubt(one, other, True, field, "key", prompt_id, same)
    for i, _, below, _ in match.links:
        if below:
            yield from _doubts_in(below, f"{field}/{field_name(left, i)}", prompt_id)
