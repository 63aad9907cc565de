"""What a saved report holds under `agent`, in each group and in each prompt."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sted.render.data.common import Bounds, Json, Side

# What the runs that part had been told differently before: nothing, so it was the agent's `choice`;
# a tool's `result`; the `user`'s words; or `unknown`, where the log has no results.
Cause = Literal["choice", "result", "user", "unknown"]
# What says whether a tool only reads. By `default` it is an action.
Basis = Literal["rule", "definition", "name", "default"]


class ShownCall(TypedDict):
    """A call as it was compared, so without what rules ignore.

    Attributes:
        arguments: None where the log has only the tool's name.
    """

    tool: str
    arguments: Json


class SharedStep(ShownCall):
    """A call that some runs all made, as the first of them made it.

    Attributes:
        n_failed: In how many of the runs the tool reported an error.
        result, heard: The start of the tool's result, and of what the user said before the call.
    """

    read_only: bool
    n_failed: int
    result: str | None
    heard: str | None


class Runs(TypedDict):
    """Some of a prompt's runs.

    Attributes:
        runs: Their positions among the prompt's runs, from 0.
        rewards: The reward of each, if it has one.
        n_graded, n_passed: How many have a verdict, and how many passed.
    """

    runs: list[int]
    rewards: list[float | None]
    n_graded: int
    n_passed: int


class BranchData(Runs):
    """The steps that some runs share, then the branches into which they part, largest first.

    A branch without steps holds the runs that stopped where the others went on.

    Attributes:
        start: The number of its first step, from 0.
        differs_in: The arguments in which that step differs from a sibling's call to the same tool.
        cause: Why its runs part, if they do.
    """

    start: int
    steps: list[SharedStep]
    differs_in: list[str]
    cause: Cause | None
    branches: list["BranchData"]


class ArgumentChange(TypedDict):
    """An argument that two calls to one tool differ in. `path` is as a rule names it."""

    path: str
    left: Json
    right: Json
    absent: Side | None


class ActionSet(Runs):
    """Runs that took the same actions. A prompt's first set is the one that passed most often.

    Attributes:
        lacks, adds: The calls that only the first set has, and that only this one has.
        changes: Where both call a tool, from the first set's arguments (left) to this one's.
    """

    calls: list[ShownCall]
    lacks: list[ShownCall]
    adds: list[ShownCall]
    changes: list[ArgumentChange]


class Way(TypedDict):
    """What some runs did next.

    Attributes:
        tool: None if they did no more.
        differs_in: The arguments in which these runs differ from each other.
    """

    tool: str | None
    differs_in: list[str]
    n_runs: int
    n_graded: int
    n_passed: int


class Fork(TypedDict):
    """Where runs part that don't end alike.

    Attributes:
        after: The tool of the last step that they had in common; None if they had none.
        causes: The number of prompts with each cause.
        prompts: The ids of the first few.
    """

    after: str | None
    n_prompts: int
    prompts: list[str]
    causes: dict[Cause, int]
    ways: list[Way]


class Tool(TypedDict):
    name: str
    read_only: bool
    basis: Basis
    n_calls: int
    n_failed: int


class FreeText(TypedDict):
    """Arguments that hold prose and are all that some runs' actions differ in.

    Attributes:
        paths: As rules name them.
        actions_without: What `actions` would be if rules ignored them.
    """

    paths: list[str]
    actions_without: float


class Variation(TypedDict):
    """The mean over runs; and `cv`, the standard deviation within a prompt as a share of it."""

    mean: float
    cv: float | None


class AgentData(TypedDict):
    """`sted.agreement.agents.results.AgentResult` describes these."""

    actions: float | None
    answer: float | None
    route: float | None
    outcome: float | None
    actions_in_order: float | None
    actions_when_active: float | None
    route_likeness: float | None
    mix_likeness: float | None
    matches: dict[str, float]
    action_matches: dict[str, float]
    intervals: dict[str, Bounds]
    variation: dict[str, Variation]
    n_runs: int
    n_idle: int
    n_without_calls: int
    n_broken: int
    acted: bool
    names_only: bool
    sampled: bool
    read_only: list[str]
    tools: list[Tool]
    free_text: list[FreeText]
    decisions: list[Fork]


class PromptAgentData(AgentData):
    parts_at: int | None
    tree: BranchData | None
    action_sets: list[ActionSet]


class GroupAgent(TypedDict):
    agent: NotRequired[AgentData | None]


class PromptAgent(TypedDict):
    agent: NotRequired[PromptAgentData | None]
