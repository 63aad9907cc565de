"""Scoring a batch of prompts on both sides, and their runs across the sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sted.agreement.agents.scoring import same_actions
from sted.agreement.before_after.lapses import Substance, substance_of
from sted.agreement.job import Job, PromptRuns, read_prompt
from sted.agreement.prompt.pairs import Outcomes, all_pairs, panel
from sted.agreement.prompt.scoring import Scored, score_prompts
from sted.garbage import collector_paused
from sted.logs.run import Run
from sted.metric.align.engine import Engine
from sted.metric.differences import Difference


class Crossed(NamedTuple):
    """One prompt on both sides.

    Attributes:
        same: Which valid runs are the same, shape (n, n); `is_after` has the side of each.
        differences: From before's most typical run to after's, if they are not the same.
        fields: The patterns of the fields in which those two differ.
        actions: As `same` and `is_after`, for what an agent's runs did.
    """

    before: Scored
    after: Scored
    same: np.ndarray
    is_after: np.ndarray
    differences: tuple[Difference, ...]
    fields: tuple[str, ...]
    actions: tuple[np.ndarray, np.ndarray] | None
    substances: tuple[Substance | None, ...]


class CrossedBatch(NamedTuple):
    crossed: list[Crossed]
    used_patterns: set[str]


@collector_paused()
def cross_batch(batch: Sequence[tuple[list[Run], list[Run]]], job: Job) -> CrossedBatch:
    outcomes = Outcomes(Engine(job.settings, job.rules))
    forest = outcomes.engine.forest
    prompts = [read_prompt(runs, job.reading, forest) for sides in batch for runs in sides]
    panels = [panel([tree for tree in prompt.trees if tree]) for prompt in prompts]
    starts = range(0, len(prompts), 2)
    outcomes.prepare(pair for at in starts for pair in all_pairs(panels[at] + panels[at + 1]))
    scored = score_prompts(prompts, job, outcomes, by_field=True)
    crossed = [
        Crossed(
            scored[at],
            scored[at + 1],
            outcomes.same_matrix(panels[at] + panels[at + 1]),
            np.repeat([False, True], [len(panels[at]), len(panels[at + 1])]),
            *_between_typical(prompts[at : at + 2], scored[at : at + 2], outcomes),
            same_actions(prompts[at], prompts[at + 1], job, outcomes),
            tuple(substance_of(prompts[side], scored[side].result) for side in (at, at + 1)),
        )
        for at in starts
    ]
    return CrossedBatch(crossed, forest.used_patterns)


def _between_typical(
    prompts: Sequence[PromptRuns], scored: Sequence[Scored], outcomes: Outcomes
) -> tuple[tuple[Difference, ...], tuple[str, ...]]:
    before, after = (
        None if at is None else prompt.trees[prompt.positions.index(at)]
        for prompt, at in zip(prompts, [each.result.typical_run for each in scored], strict=True)
    )
    if not (before and after and (fields := outcomes.of(before, after).fields)):
        return (), ()
    return outcomes.differences(before, after), tuple(sorted(fields))
