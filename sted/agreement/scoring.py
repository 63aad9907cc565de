"""Scoring a log into tables: what a worker does with a batch, and how the batches are gathered."""

import heapq
import itertools
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sted.accuracy.figures import fractions
from sted.agreement.agents.results import without_details
from sted.agreement.agents.scoring import ScoredAgent, score_agents
from sted.agreement.answers import answers_of, by_typicality, consensus_of, group_answers
from sted.agreement.fields import field_kinds
from sted.agreement.figures import prompt_figures
from sted.agreement.gists import is_checked, output_gists
from sted.agreement.grading import Verdicts, grade_prompts
from sted.agreement.job import Job, PromptRuns, Readings, read_prompt
from sted.agreement.pairs import COPY, Outcomes, Pairs, all_pairs, compare_all, pairs_of
from sted.agreement.tables import (
    MOST_EXAMPLES,
    PAIR,
    PAIR_FIELD,
    RUN,
    VERDICTS,
    Details,
    Failure,
    FieldValues,
    Prompt,
    ScoredGroup,
    Store,
    Tables,
)
from sted.agreement.text_sample import DrawnOutcomes, drawn_from
from sted.agreement.values import field_values
from sted.errors import InputError, InvalidOutput
from sted.garbage import collect_if_due, collector_paused
from sted.logs.run import ABSENT, Group, Run, Usage
from sted.metric.align.engine import Engine
from sted.metric.align.tree import Node
from sted.plain import is_empty, to_plain
from sted.redaction import excerpt
from sted.report.schema.consistency import Example

MOST_DETAIL = 2_000_000  # leaves, over all groups
_MOST_REMEMBERED = 30_000  # about the pairs of nodes that an engine holds before it is renewed
_SIZE_OF_A_RUN = 30  # in leaves, beside its own
_NO_USAGE = Usage()


class Part(NamedTuple):
    """One group's share of a batch.

    Attributes:
        details: For each prompt, its agreement and, unless there is no room, its details.
        example: The first valid output.
    """

    tables: Tables
    details: list[tuple[float, Details | None]]
    example: Any


class Batch(NamedTuple):
    parts: dict[Group, Part]
    used_patterns: set[str]


class Scorer(threading.local):
    """Scores batches on one engine for each thread, until that remembers too much."""

    def __init__(self, job: Job) -> None:
        self.job, self._remembered = job, math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.job,)

    def __call__(self, batch: Sequence[Sequence[Run]]) -> Batch:
        with collector_paused():
            return self.score(self.read(batch))

    def read(self, batch: Sequence[Sequence[Run]]) -> list[PromptRuns]:
        """Each prompt's runs as trees of one forest."""
        job = self.job
        if self._remembered > _MOST_REMEMBERED:
            self.engine = Engine(job.settings, job.rules)
            self.grader = Engine(job.settings, job.rules, graded=True, forest=self.engine.forest)
            self._lexical = Engine(
                job.without_models().settings, job.rules, forest=self.engine.forest
            )
            self._outcomes: dict[str, Outcomes] = {}
            self._values: dict[Hashable, FieldValues] = {}
            self._readings: Readings = {}
            self._remembered = 0
            collect_if_due()  # while no engine is left to search
        prompts = []
        for runs in batch:
            text = runs[0].prompt or "" if self.engine.reads_prompts else ""
            if text not in self._outcomes:
                self._outcomes[text] = Outcomes(self.engine, text)
            prompts.append(read_prompt(runs, job.reading, self._outcomes[text], self._readings))
            copies = prompts[-1].copies
            self._remembered += len(runs) + len(copies) * sum([tree.size for tree in copies])
        return prompts

    def score(self, prompts: Sequence[PromptRuns]) -> Batch:
        pairs = list(map(self.pairs, prompts))
        compare_all((x.outcomes, each.weights) for x, each in zip(prompts, pairs, strict=True))
        verdicts = grade_prompts(prompts, self.job, self.grader)
        agents = score_agents(prompts, [each.rights for each in verdicts], self.job)
        groups: dict[Group, _Rows] = defaultdict(lambda: _Rows(self.job, self._values))
        for prompt, own, verdict, agent in zip(prompts, pairs, verdicts, agents, strict=True):
            if own.texts_drawn and (sample := self.job.sample):
                outcomes = DrawnOutcomes(prompt.outcomes, own, sample, self._lexical)
                prompt = prompt._replace(outcomes=outcomes)
            groups[prompt.logged[0].by].add(prompt, own, verdict, agent)
        parts = {by: rows.part() for by, rows in groups.items()}
        return Batch(parts, set(self.engine.forest.used_patterns))

    def pairs(self, prompt: PromptRuns) -> Pairs:
        """Those of the prompt's outputs that are to be compared."""
        pairs, sample = pairs_of(prompt.copies), self.job.sample
        # The test of wordings needs every pair.
        if sample is None or len({run.variant for run in prompt.runs}) > 1:
            return pairs
        return drawn_from(pairs, sample, prompt.logged[0].prompt_id)


class _Rows:
    """The rows of one part, while they are written."""

    def __init__(self, job: Job, known_values: dict[Hashable, FieldValues]) -> None:
        self._job, self._known_values = job, known_values
        self._prompts: list[Prompt] = []
        self._runs: list[tuple[Any, ...]] = []
        self._pairs: list[tuple[Any, ...]] = []
        self._pair_fields: list[tuple[Any, ...]] = []
        self._paths: dict[str, int] = defaultdict(itertools.count().__next__)
        self._values: list[list[FieldValues]] = []
        self._starts = [0], [0]
        self._details: list[tuple[float, Details | None]] = []
        self._n_examples: Counter[str] = Counter()
        self._example: Any = None

    def part(self) -> Part:
        tables = Tables(
            self._prompts,
            np.array(self._runs, RUN),
            np.array(self._pairs, PAIR),
            np.array(self._pair_fields, PAIR_FIELD),
            list(self._paths),
            self._values,
            self._starts,
        )
        return Part(tables, self._details, self._example)

    def add(
        self, prompt: PromptRuns, pairs: Pairs, verdicts: Verdicts, agent: ScoredAgent | None
    ) -> None:
        first, copies, outcomes = prompt.logged[0], prompt.copies, prompt.outcomes
        ranked = by_typicality(copies, pairs, outcomes)
        sampled = pairs.capped or pairs.texts_drawn
        answers = votes = group_answers(ranked, copies, None if sampled else outcomes.same)
        if len(answers) > 1 and not sampled and any(tree.size == 1 for tree in ranked):
            votes = group_answers(ranked, copies, outcomes.answer_alike)
        outputs = {tree: at for at, tree in enumerate(itertools.chain(*answers))}
        panel = prompt.panel() if pairs.capped else range(len(prompt.runs))
        drawn = Counter([prompt.trees[at] for at in panel]) if pairs.capped else copies
        voters = {tree: drawn[tree] for tree in outputs if tree in drawn}

        self._add_runs(prompt, outputs, (answers, votes), panel, verdicts, agent)
        agreeing = self._add_pairs(prompt, pairs, outputs, voters)
        self._starts[0].append(len(self._runs))
        self._starts[1].append(len(self._pairs))
        self._values.append(field_values(voters, outcomes, self._known_values))
        gists = agent.gists if agent else {}
        if ranked and not agent and is_checked(first.prompt_id, self._job.survey.n_runs):
            gists = output_gists(copies, ranked[0], first)
        examples, brief = self._examples(prompt, pairs), agent and without_details(agent.result)
        how = pairs.capped, pairs.texts_drawn
        self._prompts.append(
            Prompt(first.prompt_id, first.prompt or "", *how, gists, examples, brief)
        )
        if self._example is None and copies:
            self._example = next(value for value in prompt.values if value is not ABSENT)

        agreement = agreeing / math.comb(len(prompt.runs), 2) if len(prompt.runs) > 1 else 1.0
        details = None
        is_wanted = self._job.details or agent or len(self._prompts) == 1
        if is_wanted and agreement < self._job.survey.too_steady:
            leaves = sum([tree.size * count for tree, count in copies.items()])
            details = Details(
                answers_of(answers, prompt, verdicts.grades),
                consensus_of(voters, len(panel), outcomes) if voters else None,
                _expected(first),
                tuple(prompt.outputs),
                agent and agent.result,
                _SIZE_OF_A_RUN * len(prompt.logged) + leaves + (agent.size if agent else 0),
            )
        self._details.append((agreement, details))

    def _add_runs(
        self,
        prompt: PromptRuns,
        outputs: dict[Node, int],
        groupings: tuple[list[list[Node]], ...],
        panel: Container[int],
        verdicts: Verdicts,
        agent: ScoredAgent | None,
    ) -> None:
        answer_of, vote_of = (
            {tree: at for at, group in enumerate(groups) for tree in group} for groups in groupings
        )
        values = dict(zip(prompt.trees, prompt.values, strict=True))
        number = len(self._prompts)
        starts: dict[Node | None, tuple[Any, ...]] = {None: (number, -1, -1, -1, False, False)}
        tree: Node | None
        for tree, output in outputs.items():
            empty = is_empty(values[tree])
            hidden = tree.hollow and not empty
            starts[tree] = number, output, answer_of[tree], vote_of[tree], empty, hidden
        action_sets = enumerate(agent.result.action_sets if agent else ())
        action_set_of = {run: at for at, each in action_sets for run in each["runs"]}
        error: InvalidOutput | None
        answered = enumerate(zip(prompt.trees, prompt.errors, *verdicts, strict=True))
        for position, run in enumerate(prompt.logged):
            if position in prompt.outages:
                at, (tree, error, right, grade) = -1, (None, prompt.outages[position], None, None)
            else:
                at, (tree, error, right, grade) = next(answered)
            part, whole = fractions(grade.counts)["f1"] if grade else (0, 0)
            usage = run.usage or _NO_USAGE
            # fmt: off
            self._runs.append(starts[tree] + (
                action_set_of.get(position, -1), at < 0, at in panel,
                -1 if right is None else right, grade is None or grade.sure, part, whole,
                run.reward, usage.tokens, usage.seconds, usage.cost,
                run.number, run.source, run.variant,
                error and _failure(run, error), grade and grade.row,
            ))
            # fmt: on

    def _add_pairs(
        self, prompt: PromptRuns, pairs: Pairs, outputs: dict[Node, int], panel: Iterable[Node]
    ) -> float:
        """Returns the number of pairs of runs that are the same."""
        weights = {(tree, tree): n * (n - 1) / 2 for tree, n in prompt.copies.items() if n > 1}
        weights |= pairs.weights
        if pairs.capped and not pairs.texts_drawn:
            compare_all([(prompt.outcomes, all_pairs(panel))])
            weights |= {
                (a, b): 0 for a, b in all_pairs(panel) if not weights.keys() & {(a, b), (b, a)}
            }
        number, agreeing, answer_alike = len(self._prompts), 0.0, prompt.outcomes.answer_alike
        for (left, right), weight in weights.items():
            outcome = prompt.outcomes.of(left, right)
            row, same, conflicts = len(self._pairs), not outcome.fields, outcome.conflicts
            verdict, alike = VERDICTS.index(outcome.verdict), same or answer_alike(left, right)
            sides = number, outputs[left], outputs[right], weight
            self._pairs.append(
                (*sides, *outcome.scores, verdict, same, outcome.sure, bool(conflicts), alike)
            )
            agreeing += weight * same
            if outcome is not COPY:
                paths, surely, possibly = self._paths, outcome.surely, outcome.possibly
                self._pair_fields += [
                    *[(row, paths[x], True, x in surely, x in conflicts) for x in outcome.fields],
                    *[(row, paths[x], False, x not in possibly, False) for x in outcome.reworded],
                ]
        return agreeing

    def _examples(self, prompt: PromptRuns, pairs: Pairs) -> dict[str, Example]:
        """One for each field that needs more, from the most common pair that differs there."""
        examples: dict[str, Example] = {}

        def is_wanted(path: str) -> bool:
            return self._n_examples[path] < MOST_EXAMPLES and path not in examples

        for pair in sorted(pairs.weights, key=pairs.weights.__getitem__, reverse=True):
            if not any(map(is_wanted, prompt.outcomes.of(*pair).fields)):
                continue
            for finding in prompt.outcomes.findings(*pair):
                if finding.decision.matters and is_wanted(finding.place.field):
                    found = finding.difference()
                    examples[finding.place.field] = Example(
                        prompt_id=prompt.logged[0].prompt_id,
                        kind=found.kind,
                        left=found.left,
                        right=found.right,
                        absent=found.absent,
                        reason=found.reason,
                    )
        self._n_examples.update(list(examples))
        return examples


def _failure(run: Run, error: InvalidOutput) -> Failure:
    text = None if error.kind == "too_large" else excerpt(run.output)
    return Failure(error.kind, error.reason, text)


def _expected(run: Run) -> Any:
    try:
        return None if run.expected is ABSENT else to_plain(run.expected)
    except InputError:  # where rewards decide, a reference is only shown
        return None


def gather(
    batches: Iterable[Batch], job: Job, progress: Callable[[int], None] = lambda _: None
) -> tuple[list[ScoredGroup], set[str]]:
    """The groups with their metrics, and the patterns of the rules that matched anything.

    Args:
        progress: Is told how many runs have been scored.
    """
    groups: dict[Group, ScoredGroup] = {}
    store, budget, used, n_runs = Store(), _DetailBudget(), set[str](), 0
    for batch in batches:
        used |= batch.used_patterns
        for by, (tables, details, example) in batch.parts.items():
            group = groups.setdefault(by, ScoredGroup(by, one_answer=job.one_answer))
            for at, (agreement, shown) in enumerate(details, len(group.ids)):
                if job.details or shown:
                    budget.admit(group, at, agreement, shown)
            group.parts.append(store.keep(tables))
            group.ids += [prompt.id for prompt in tables.prompts]
            group.example = example if group.example is None else group.example
            n_runs += len(tables.runs)
        job.survey.too_steady = budget.too_steady
        progress(n_runs)
    text = field_kinds(groups.values())
    for group in groups.values():
        parts = [prompt_figures(each, text, job.settings.alpha) for each in group.tables()]
        group.text = text
        group.figures = {name: np.concatenate([x[name] for x in parts]) for name in parts[0]}
    return list(groups.values()), used


class _DetailBudget:
    """Bounds a job's memory: past `MOST_DETAIL`, the steadiest prompts lose their details."""

    def __init__(self) -> None:
        self._kept: list[tuple[float, int, ScoredGroup, int]] = []
        self._size = 0
        self._order: Iterator[int] = itertools.count(0, -1)
        self.too_steady = math.inf  # the least agreement of a prompt that lost its details

    def admit(self, group: ScoredGroup, at: int, agreement: float, details: Details | None) -> None:
        if details is None or agreement >= self.too_steady:
            group.n_stripped += 1
            return
        group.details[at] = details
        heapq.heappush(self._kept, (-agreement, next(self._order), group, at))
        self._size += details.size
        while self._size > MOST_DETAIL and len(self._kept) > 1:
            negated, _, owner, index = heapq.heappop(self._kept)
            self._size -= owner.details.pop(index).size
            self.too_steady = min(self.too_steady, -negated)
            owner.n_stripped += 1
