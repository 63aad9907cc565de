"""Scoring a batch of prompts on one engine. This is all that a worker does."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sted.agreement.answers import answers_of, by_typicality, group_answers
from sted.agreement.consensus import Consensus, consensus_of
from sted.agreement.correctness import Marks, mark_prompts
from sted.agreement.fields import MOST_EXAMPLES, Blame, Example, blame_of, examples_in
from sted.agreement.figures import Interval, pair_interval, prompt_figures, sampled_interval
from sted.agreement.job import Job, PromptRuns, read_prompt
from sted.agreement.pairs import (
    MOST_PAIRS,
    TWINS,
    Copies,
    Outcome,
    Outcomes,
    Pairs,
    pairs_of,
    panel,
)
from sted.agreement.prompt_result import PromptResult
from sted.garbage import collector_paused
from sted.logs.run import Group, Run
from sted.metric.align.engine import Engine
from sted.metric.align.tree import Node
from sted.plain import is_empty

# A report's figure: the prompt's figure behind it, a pair's value, and whether invalid runs count.
_PAIR_MEANS: dict[str, tuple[str, Callable[[Outcome], float], bool]] = {
    "agreement": ("agreement", lambda pair: not pair.fields, True),
    "exact_agreement": ("exact_agreement", lambda pair: pair.identical, True),
    "agreement_when_valid": ("agreement_when_valid", lambda pair: not pair.fields, False),
    "mean_consistency": ("c_mean", lambda pair: pair.scores.score, False),
    "mean_structure": ("structure", lambda pair: pair.scores.structure, False),
    "mean_content": ("content", lambda pair: pair.scores.content, False),
}
_SIZE_OF_A_RUN = 10  # in leaves, beside its own


class Scored(NamedTuple):
    """A prompt's result, and what else the report is summed from.

    Attributes:
        intervals: Those of the report's figures, if this is its only prompt.
        failures: For each kind of invalid run, where the first is and why.
        size: Roughly what the result's details cost in memory, in leaves.
    """

    by: Group
    result: PromptResult
    blame: Blame
    examples: dict[str, Example]
    marks: Marks
    intervals: dict[str, Interval | None]
    failures: dict[str, str]
    size: int


class Batch(NamedTuple):
    scored: list[Scored]
    used_patterns: set[str]


@collector_paused()
def score_batch(batch: Sequence[Sequence[Run]], job: Job) -> Batch:
    outcomes = Outcomes(Engine(job.settings, job.rules))
    prompts = [read_prompt(runs, job.reading, outcomes.engine.forest) for runs in batch]
    return Batch(score_prompts(prompts, job, outcomes), outcomes.engine.forest.used_patterns)


def score_prompts(
    prompts: Sequence[PromptRuns], job: Job, outcomes: Outcomes, *, by_field: bool = False
) -> list[Scored]:
    copies = [Counter(filter(None, prompt.trees)) for prompt in prompts]
    pairs = [pairs_of(each) for each in copies]
    outcomes.prepare(pair for each in pairs for pair in each.weights)
    marks = mark_prompts(prompts, job, outcomes.engine, by_field)
    shown: Counter[tuple[Group, str]] = Counter()
    return [
        _score(*parts, job, outcomes, shown)
        for parts in zip(prompts, copies, pairs, marks, strict=True)
    ]


def _score(
    prompt: PromptRuns,
    copies: Copies,
    pairs: Pairs,
    marks: Marks,
    job: Job,
    outcomes: Outcomes,
    shown: Counter[tuple[Group, str]],
) -> Scored:
    first, n_runs, n_valid = prompt.runs[0], len(prompt.runs), sum(copies.values())
    weighted = [(weight, outcomes.of(*pair)) for pair, weight in pairs.weights.items()]
    weighted.append((sum([count * (count - 1) // 2 for count in copies.values()]), TWINS))
    figures: dict[str, Any] = prompt_figures(weighted, n_runs, n_valid, job.settings.alpha)

    def interval(name: str) -> Interval | None:
        figure, value, with_invalid = _PAIR_MEANS[name]
        n = n_runs if with_invalid else n_valid
        if pairs.sampled:
            return sampled_interval(figures[figure], n, MOST_PAIRS)
        return pair_interval(copies, n - n_valid, outcomes, value)

    ranked = by_typicality(copies, pairs, outcomes)
    if pairs.sampled:
        groups = [[node] for node in sorted(ranked, key=lambda node: -copies[node])]
    else:
        groups = group_answers(ranked, copies, outcomes)
    blame = blame_of(weighted, n_runs)
    wanted = {path for path in blame.differs if shown[first.by, path] < MOST_EXAMPLES}
    shown.update((first.by, path) for path in wanted)
    errors = [(run, error) for run, error in zip(prompt.runs, prompt.errors, strict=True) if error]
    right, size = marks.f1_parts
    result = PromptResult(
        prompt_id=first.prompt_id,
        prompt=first.prompt or first.prompt_id,
        n_runs=n_runs,
        n_valid=n_valid,
        n_empty=_n_empty(prompt, copies),
        **figures,
        interval=interval("agreement"),
        accuracy=marks.passed / marks.graded if marks.graded else None,
        f1=right / size if size else None,
        fields=blame.differs,
        invalid=dict(Counter[str](error.kind for _, error in errors)),
        error=errors[0][1].reason if errors else None,
        sampled=pairs.sampled,
        n_answers=len(groups),
        typical_run=prompt.trees.index(groups[0][0]) if groups else None,
        answers=answers_of(groups, prompt.trees, prompt.values, outcomes),
        consensus=_consensus(prompt, groups, copies, pairs.sampled, outcomes),
        pairwise_similarities=_similarities(prompt, n_valid, outcomes),
        raw_outputs=[run.output for run in prompt.runs],
    )
    is_lone = job.survey.lone_prompts[first.by] is not None
    return Scored(
        first.by,
        result,
        blame,
        examples_in(weighted, wanted, first.prompt_id),
        marks,
        {name: interval(name) for name in _PAIR_MEANS} if is_lone else {},
        {error.kind: f"{run.source}: {error.reason}" for run, error in reversed(errors)},
        _SIZE_OF_A_RUN * n_runs + sum([node.size * count for node, count in copies.items()]),
    )


def _n_empty(prompt: PromptRuns, copies: Copies) -> int:
    values = dict(zip(prompt.trees, prompt.values, strict=True))
    return sum([count for tree, count in copies.items() if is_empty(values[tree])])


def _consensus(
    prompt: PromptRuns, groups: list[list[Node]], copies: Copies, sampled: bool, outcomes: Outcomes
) -> Consensus | None:
    n_runs = len(prompt.runs)
    if sampled:
        drawn = panel(prompt.trees)
        copies, n_runs = Counter(filter(None, drawn)), len(drawn)
    votes = {node: copies[node] for group in groups for node in group if node in copies}
    return consensus_of(votes, n_runs, outcomes) if votes else None


def _similarities(prompt: PromptRuns, n_valid: int, outcomes: Outcomes) -> list[float]:
    if n_valid * (n_valid - 1) > 2 * MOST_PAIRS:
        return []
    pairs = itertools.combinations(filter(None, prompt.trees), 2)
    return [1.0 if a is b else outcomes.of(a, b).scores.score for a, b in pairs]
