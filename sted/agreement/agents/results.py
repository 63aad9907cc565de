"""What is found about an agent, for one prompt and for a group of runs."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Self

from sted.plain import printable
from sted.render.data.agents import ActionSet, BranchData, Fork, FreeText, Tool, Variation

# The figures that are a mean over pairs of runs.
LEVELS = (
    "actions",
    "answer",
    "route",
    "outcome",
    "actions_in_order",
    "actions_when_active",
    "route_likeness",
    "mix_likeness",
)


@dataclass(frozen=True, kw_only=True, slots=True)
class AgentResult:
    """How alike an agent's runs are. A figure is None where the log can't tell it.

    A group's figures are means over its prompts. A broken run is like no other.

    Attributes:
        actions: The chance that two runs made the same calls that change something and succeeded,
            in any order.
        answer, route, outcome: The same for the final answer, for the tools in their order, and
            for the reward.
        actions_in_order: As `actions`, where their order counts.
        actions_when_active: As `actions`, without the pairs in which neither run took any.
        route_likeness: 1 less the edit distance of two routes over the longer's length.
        mix_likeness: 1 less the Jensen-Shannon distance of the tools' shares of two routes.
        matches: The share of runs that are a `strict`, `unordered`, `subset` or `superset` match
            of their reference trajectory; `action_matches` compares only actions.
        intervals: A figure's name to its 95% interval, with names such as `matches.strict`.
        variation: In `steps`, `tokens` and `seconds`.
        n_runs: Without outages.
        n_idle: Runs that took no action; `n_without_calls` counts those that called no tool.
        n_broken: Runs that failed, so that what they would have done is not known.
        acted: Some run took an action; if none did, `actions` says nothing.
        names_only: The log lacks some calls' arguments, so those calls are compared by name.
        sampled: A prompt had too many distinct runs, so its pairs are those of a draw of them.
        read_only: The tools that only read; `tools` has every tool, and what says so.
        free_text: Arguments whose prose alone keeps some runs' actions apart.
        decisions: Where runs part that don't end alike, the most frequent first.
    """

    actions: float | None = None
    answer: float | None = None
    route: float | None = None
    outcome: float | None = None
    actions_in_order: float | None = None
    actions_when_active: float | None = None
    route_likeness: float | None = None
    mix_likeness: float | None = None
    matches: dict[str, float]
    action_matches: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    variation: dict[str, Variation]
    n_runs: int
    n_idle: int
    n_without_calls: int
    n_broken: int
    acted: bool
    names_only: bool
    sampled: bool
    read_only: list[str]
    tools: list[Tool] = field(repr=False)
    free_text: list[FreeText]
    decisions: list[Fork] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        names = [each.name for each in dataclasses.fields(self) if each.name != "size"]
        return {name: printable(getattr(self, name)) for name in names}


@dataclass(frozen=True, kw_only=True, slots=True)
class PromptAgentResult(AgentResult):
    """One prompt's runs.

    Attributes:
        parts_at: The first step at which they differ, from 0; None if they never do.
        tree: The steps that they share, and the branches into which they part.
        action_sets: The runs by their actions, with what each set did differently.
        size: Roughly what those two cost in memory, in leaves.
    """

    parts_at: int | None
    tree: BranchData | None = field(repr=False)
    action_sets: list[ActionSet] = field(repr=False)
    size: int = field(repr=False)

    def without_details(self) -> Self:
        return dataclasses.replace(self, tree=None, action_sets=[], size=0)
