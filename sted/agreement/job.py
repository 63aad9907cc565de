"""What every worker must know to score any prompt, and a prompt's runs as trees."""

import itertools
import math
import pickle
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sted.accuracy.grader import NO_LOG
from sted.accuracy.survey import ReferenceSurvey
from sted.agreement.pairs import PANEL_RUNS, Outcomes, draw
from sted.agreement.text_sample import TextSample
from sted.errors import InvalidOutput, Outage
from sted.logs.reading import Reading, read_answer
from sted.logs.run import ABSENT, Group, Run
from sted.metric.align.tree import Node
from sted.metric.declared import class_of, with_schema
from sted.metric.declared.shapes import Shape, shape_of
from sted.metric.rules import Rules
from sted.metric.settings import Settings
from sted.models.names import LEXICAL
from sted.notes import Note, Severity

_RUNS_THAT_SHOW_TYPES = 100


@dataclass
class Survey:
    """Facts about a log that no single prompt shows, gathered while its runs stream by.

    Attributes:
        rewarded, referenced: The groups in which any run has a reward, or a reference.
        agents, answering: Those in which a run has a trajectory, or one that ends in an answer.
        tools: Each tool that was called, with whether its definitions say that it only reads.
        too_steady: The agreement from which a prompt's details would be dropped for want of room.
    """

    references: ReferenceSurvey = NO_LOG
    n_runs: int = 0
    rewarded: set[Group] = field(default_factory=set)
    referenced: set[Group] = field(default_factory=set)
    agents: set[Group] = field(default_factory=set)
    answering: set[Group] = field(default_factory=set)
    tools: dict[str, bool | None] = field(default_factory=dict)
    too_steady: float = math.inf

    def watch(self, runs: Iterable[Run]) -> Iterator[Run]:
        for run in runs:
            self.n_runs += 1
            if run.reward is not None:
                self.rewarded.add(run.by)
            if run.expected is not ABSENT:
                self.referenced.add(run.by)
                self.references.add(run)
            if run.trajectory:
                self.agents.add(run.by)
                if run.trajectory.answer is not ABSENT:
                    self.answering.add(run.by)
                for step in run.trajectory.steps:
                    # Where two definitions of a tool disagree, it is an action.
                    if self.tools.get(step.tool) is None or step.read_only is False:
                        self.tools[step.tool] = step.read_only
            yield run

    def has_agent(self, group: Group) -> bool:
        """Transcripts in which no tool is ever called are only chats."""
        return bool(self.tools) and group in self.agents

    def rewards_decide(self, group: Group) -> bool:
        """A reference may leave out harmless steps; but all groups are graded in one way."""
        return group in self.rewarded and self.referenced <= self.rewarded

    def notes(self) -> list[Note]:
        """How the runs were graded, where that isn't plain."""
        if self.rewarded and self.referenced <= self.rewarded:
            return []
        text = "only some groups have rewards, so they are set aside, and references grade all"
        return [
            *self.references.notes(),
            *([Note(text, Severity.CAUTION)] if self.rewarded else []),
        ]


@dataclass(frozen=True, kw_only=True)
class Job:
    """How runs are read and compared.

    Attributes:
        schema: What declares the outputs' fields: the reading's schema, or else their class.
        details: Whether every prompt's answers and consensus are wanted. Without this, they are
            made only for an agent's prompts and for the first of a batch.
        one_answer: The user expects all prompts to get the same answer.
        all_pairs: Every pair of free texts is judged, however large the log.
        sample: Which of them are judged, if not all.
    """

    rules: Rules
    settings: Settings
    reading: Reading
    schema: Any = None
    details: bool = True
    one_answer: bool = False
    all_pairs: bool = False
    sample: TextSample | None = None
    survey: Survey = field(default_factory=Survey)

    def without_models(self) -> "Job":
        settings = replace(self.settings, embedder=LEXICAL, judge=None, settlers=())
        return replace(self, settings=settings, details=False)

    @property
    def shape(self) -> Shape | None:
        return None if isinstance(self.schema, bool | None) else shape_of(self.schema)


def surveyed(runs: Iterable[Run], job: Job) -> tuple[Iterator[Run], Job]:
    """The runs, and the job with what their types declare; its survey fills as they pass."""
    rest = iter(runs)
    head = list(itertools.islice(rest, _RUNS_THAT_SHOW_TYPES))
    values = [value for run in head for value in (run.expected, run.output)]
    schema = job.reading.schema
    if schema is None and any(run.expected is not ABSENT for run in head):
        schema = class_of(values)
    rules = with_schema(job.rules, job.reading.schema, values)
    job = replace(job, rules=rules, schema=schema)
    job = replace(job, survey=Survey(ReferenceSurvey(job.reading, job.shape)))
    return job.survey.watch(itertools.chain(head, rest)), job


class PromptRuns(NamedTuple):
    """The runs of a prompt that reached the model, with their answers.

    An invalid run has an error, `ABSENT` and no tree.

    Attributes:
        copies: How often each distinct tree occurs.
        logged: All the prompt's runs, with the outages.
        outputs: Those of `logged`, with one object for equal ones, to save memory.
        positions: Where each of `runs` is in `logged`.
        outages: The others, by position.
    """

    runs: list[Run]
    values: list[Any]
    trees: list[Node | None]
    errors: list[InvalidOutput | None]
    copies: Counter[Node]
    logged: Sequence[Run]
    outputs: list[Any]
    positions: list[int]
    outages: dict[int, InvalidOutput]
    outcomes: Outcomes

    def panel(self) -> list[int]:
        """The indices of the runs, or of a draw of them that is small enough for all pairs."""

        def key(at: int) -> tuple[bytes, str]:
            tree = self.trees[at]
            return tree.fingerprint if tree else b"", self.runs[at].variant or ""

        return draw(range(len(self.runs)), PANEL_RUNS, key)


# By an output's content and all else that bears on its reading: it, its value, tree and error.
Readings = dict[Hashable, tuple[Any, Any, Node | None, InvalidOutput | None]]


def read_prompt(
    runs: Sequence[Run], reading: Reading, outcomes: Outcomes, known: Readings
) -> PromptRuns:
    """`known` holds what was read before into the same forest, as labels recur across prompts."""
    prompt = PromptRuns([], [], [], [], Counter(), runs, [], [], {}, outcomes)
    expected = runs[0].expected is ABSENT or content_key(runs[0].expected)
    for position, run in enumerate(runs):
        key = content_key(run.output), run.failure, run.literal, run.finished, expected
        if key not in known:
            try:
                value = read_answer(run, reading)
                known[key] = run.output, value, outcomes.engine.forest.tree(value), None
            except InvalidOutput as invalid:
                known[key] = run.output, ABSENT, None, invalid.with_traceback(None)
        output, value, tree, error = known[key]
        prompt.outputs.append(output if run.plain else run.output)
        if isinstance(error, Outage):
            prompt.outages[position] = error
            continue
        prompt.runs.append(run)
        prompt.values.append(value)
        prompt.trees.append(tree)
        prompt.errors.append(error)
        prompt.positions.append(position)
    prompt.copies.update(filter(None, prompt.trees))
    return prompt


def content_key(value: Any) -> Hashable:
    """Equal only for equal values, at a fraction of the cost of reading one; `==` has 1 == True."""
    if type(value) is str:
        return value
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return id(value)
