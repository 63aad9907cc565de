"""Whether runs are right, by their reward or against the expected answer."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from sted.accuracy.grades import Grader
from sted.accuracy.outcomes import leaf_counts
from sted.accuracy.references import read_prediction, read_reference
from sted.agreement.job import Job, PromptRuns, content_key
from sted.errors import InputError, InvalidOutput
from sted.logs.run import ABSENT, Run
from sted.metric.align.engine import Engine
from sted.metric.align.tree import Node
from sted.stats.passes import pass_k

_KS = (*range(1, 11), 15, 20, 30, 50, 100)
_PASS = 1 - 1e-6  # as in τ-bench


class Marks(NamedTuple):
    """One prompt's graded runs and, where `expected` graded them, their leaves.

    Attributes:
        mistaken: For each field, the share of the runs that have a mistake in it, if asked for.
        verdicts: Whether each run is right; None for one that has no reward or reference.
    """

    graded: int = 0
    passed: int = 0
    right: int = 0
    predicted: int = 0
    expected: int = 0
    partial_rewards: int = 0
    mistaken: tuple[tuple[str, float], ...] = ()
    verdicts: tuple[bool | None, ...] = ()

    @property
    def f1_parts(self) -> tuple[int, int]:
        return 2 * self.right, self.predicted + self.expected


UNMARKED = Marks()


def mark_prompts(
    prompts: Sequence[PromptRuns], job: Job, engine: Engine, by_field: bool
) -> list[Marks]:
    """In a group that has rewards they alone decide: `expected` may leave out harmless steps."""
    references: dict[Hashable, tuple[Any, Node]] = {}

    def pair(run: Run, tree: Node | None) -> tuple[Node, Node | None]:
        key = content_key(run.expected)
        if key not in references:
            try:
                plain = read_reference(run.expected, text=job.reading.text)
                references[key] = plain, engine.forest.tree(plain)
            except InputError as error:
                raise InputError(f"{run.source}: {error}") from None
        plain, reference = references[key]
        if tree is None or type(plain) not in (dict, list):
            # A reference can show that a bare label, or an error object, is the answer.
            try:
                tree = engine.forest.tree(read_prediction(run, job.reading, plain))
            except InvalidOutput:
                tree = None
        return reference, tree

    asked = [
        [
            None if run.expected is ABSENT or run.by in job.survey.rewarded else pair(run, tree)
            for run, tree in zip(prompt.runs, prompt.trees, strict=True)
        ]
        for prompt in prompts
    ]
    engine.align([(each[0], each[1]) for pairs in asked for each in pairs if each and each[1]])
    grader = Grader()
    return [
        _by_rewards(prompt)
        if prompt.runs[0].by in job.survey.rewarded
        else _by_references(pairs, engine, grader, by_field)
        for prompt, pairs in zip(prompts, asked, strict=True)
    ]


def pass_ks(marks: Sequence[Marks]) -> dict[int, list[float]]:
    """Each prompt's pass^k, for each k that at least half the graded prompts have runs for."""
    kinds = Counter((each.passed, each.graded) for each in marks if each.graded)
    by_k = {}
    for k in _KS:
        chances = [(pass_k(*kind, k), times) for kind, times in kinds.items()]
        values = [each for each, times in chances if each is not None for _ in range(times)]
        if values and 2 * len(values) >= kinds.total():
            by_k[k] = values
    return by_k


def _by_references(
    asked: list[tuple[Node, Node | None] | None], engine: Engine, grader: Grader, by_field: bool
) -> Marks:
    """An invalid run has missed every field, and is not right even if there were none."""
    pairs, correct = Counter(filter(None, asked)), set()
    passed = right = predicted = expected = 0
    mistaken: Counter[str] = Counter()
    for (reference, tree), times in pairs.items():
        if tree is None:
            grade = grader.all_missed(reference)
        else:
            grade = grader.grade(reference, *engine.align([(reference, tree)]))
            passed += times * (not grade.counts.errors)
            correct |= set() if grade.counts.errors else {(reference, tree)}
        right += times * grade.counts.right
        predicted += times * grade.counts.predicted
        expected += times * grade.counts.expected
        if by_field and grade.counts.errors:
            mistaken.update(
                {path: times for path, each in leaf_counts(grade).items() if each.errors}
            )
    shares = tuple((path, times / pairs.total()) for path, times in mistaken.items())
    verdicts = tuple(None if each is None else each in correct for each in asked)
    return Marks(pairs.total(), passed, right, predicted, expected, 0, shares, verdicts)


def _by_rewards(prompt: PromptRuns) -> Marks:
    """A run that failed before it could be rewarded is a miss, not a gap."""
    rewards = [
        run.reward or 0.0
        for run, error in zip(prompt.runs, prompt.errors, strict=True)
        if run.reward is not None or error
    ]
    return Marks(
        graded=len(rewards),
        passed=sum([reward >= _PASS for reward in rewards]),
        partial_rewards=sum([0 < reward < _PASS for reward in rewards]),
        verdicts=tuple(
            None if run.reward is None and not error else (run.reward or 0) >= _PASS
            for run, error in zip(prompt.runs, prompt.errors, strict=True)
        ),
    )
