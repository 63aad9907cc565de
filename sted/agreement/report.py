"""The consistency report of one group of runs, and of several."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sted.agreement.advice.result import Advice, TableName, advice_columns, advice_data, advice_rows
from sted.agreement.agents.results import LEVELS, AgentResult
from sted.agreement.prompt.fields import FieldResult
from sted.agreement.prompt.result import PromptResult
from sted.extras import require
from sted.garbage import collector_paused
from sted.notes import Note, saved
from sted.plain import printable
from sted.render.blocks import Block
from sted.render.consistency import groups_blocks, report_blocks
from sted.render.shown import Paged

FORMAT_VERSION = 1
_MOST_LISTED = 10


@dataclass(frozen=True, kw_only=True, repr=False)
class ConsistencyReport(Paged, Advice):
    """How consistent the runs of one model and temperature are.

    Figures are means over the prompts that have enough runs for them, and None if none has.
    `PromptResult` defines them, and `Advice` the attributes that say what to do next.

    Attributes:
        by: What sets this group of runs apart, such as its model and temperature.
        agreement: The chance that two runs of a prompt are both valid and the same.
        agreement_range: The same, with the unsure pairs counted as different and as the same;
            `unsure` is their share.
        conflict: The chance that two valid runs contradict each other, beyond mere detail.
        mean_consistency, mean_validity: The means of `c_mean` and `r_v`.
        accuracy: The share of a prompt's runs that are right; None without rewards or references.
        precision, recall, f1: Over all leaves, against `expected`; None where rewards decide.
        pass_k: For each k, the chance that k runs of a prompt are all right.
        intervals: A figure's name to its 95% interval; `pass^2` names `pass_k[2]`.
        n_runs: The usual number of runs of a prompt; `total_runs` counts them all.
        n_unpaired: Prompts without two runs that reached the model, which have no agreement.
        n_outages: Runs that the model never got to answer. Of the figures, only `mean_validity`
            and `invalid` count them.
        n_empty: Valid runs that say nothing, such as `{}`.
        invalid: The number of invalid runs, by kind; `invalid_examples` has the first of each.
        always_wrong: The ids of prompts with two or more graded runs and no right one.
        consistently_wrong: Those of them whose agreement is a half or more.
        agent: How alike the runs' actions, answers and routes are; None unless an agent's.
        fields: By path, the fields whose facts differ, worst first.
    """

    by: dict[str, Any]
    agreement: float | None
    agreement_range: tuple[float, float] | None
    unsure: float | None
    conflict: float | None
    exact_agreement: float | None
    agreement_when_valid: float | None
    mean_validity: float
    mean_consistency: float | None
    mean_structure: float | None
    mean_content: float | None
    mean_c_adj: float | None
    mean_d_std: float | None
    mean_d_std_normalized: float | None
    mean_stability_score: float | None
    mean_ranking_score: float | None
    mean_consistency_coefficient: float | None
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    pass_k: dict[int, float]
    intervals: dict[str, tuple[float, float]]
    n_prompts: int
    n_runs: int
    total_runs: int
    n_unpaired: int
    n_outages: int
    n_empty: int
    invalid: dict[str, int]
    invalid_examples: dict[str, str]
    always_wrong: list[str]
    consistently_wrong: list[str]
    warnings: list[Note]
    agent: AgentResult | None
    signature: str
    fields: dict[str, FieldResult]
    per_prompt: list[PromptResult]

    @property
    def worst_prompts(self) -> list[PromptResult]:
        """The ten least consistent prompts."""
        paired = [each for each in self.per_prompt if each.agreement is not None]
        return sorted(paired, key=lambda each: (each.agreement, each.c_adj))[:_MOST_LISTED]

    @property
    def most_invalid(self) -> list[PromptResult]:
        """The ten prompts with the largest share of invalid runs, if they have any."""
        flawed = [each for each in self.per_prompt if each.invalid]
        return sorted(flawed, key=lambda each: each.r_v)[:_MOST_LISTED]

    @collector_paused()
    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, in which `worst_prompts` and `most_invalid` are lists of ids."""
        return self._summary() | {"per_prompt": [each.to_dict() for each in self.per_prompt]}

    def _summary(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            **printable(vars(self) | {"fields": None, "per_prompt": None}),
            **advice_data(self),
            "warnings": list(map(str, self.warnings)),
            "agent": self.agent and self.agent.to_dict(),
            "pass_k": {str(k): value for k, value in self.pass_k.items()},
            "intervals": {name: list(bounds) for name, bounds in self.intervals.items()},
            "worst_prompts": [each.prompt_id for each in self.worst_prompts],
            "most_invalid": [each.prompt_id for each in self.most_invalid],
            "fields": {path: each.to_dict() for path, each in self.fields.items()},
        }

    def to_frame(self) -> Any:
        """A pandas frame with one row a prompt."""
        return _frame(self.per_prompt, PromptResult, self.by)

    def fields_frame(self) -> Any:
        """A pandas frame with one row for each field that differs."""
        return _frame(list(self.fields.values()), FieldResult, self.by)

    def advice_frame(self, name: TableName) -> Any:
        """A frame of `voting`, `coverage`, `labels`, `flips`, `rewordings` or `suggestions`."""
        rows = advice_rows(self, name, self.pass_k, self.intervals)
        return require("pandas", "plot").DataFrame([self.by | row for row in rows])

    @staticmethod
    def _blocks(data: Any) -> list[Block]:
        return report_blocks(data)


@dataclass(frozen=True, kw_only=True, repr=False)
class ConsistencyReports(Paged):
    """One report for each group of a log, to iterate over or to index.

    Attributes:
        groups: The highest agreement first or, for agents, the most alike actions. Groups that
            mostly say or do nothing come last.
        notes: How the log was read, and the lines that were skipped.
    """

    groups: list[ConsistencyReport]
    notes: list[Note]

    def __iter__(self) -> Iterator[ConsistencyReport]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: int) -> ConsistencyReport:
        return self.groups[index]

    def to_dict(self) -> dict[str, Any]:
        return {"groups": [group.to_dict() for group in self.groups], **saved(self.notes)}

    def to_frame(self) -> Any:
        """A pandas frame with one row a group; an interval gives `NAME_low` and `NAME_high`."""
        names = _scalar_names(ConsistencyReport)
        rows = [
            group.by
            | {name: getattr(group, name) for name in names}
            | _agent_columns(group)
            | {f"{name}_low": low for name, (low, _) in group.intervals.items()}
            | {f"{name}_high": high for name, (_, high) in group.intervals.items()}
            | advice_columns(group)
            for group in self.groups
        ]
        return require("pandas", "plot").DataFrame(rows)

    @staticmethod
    def _blocks(data: Any) -> list[Block]:
        return groups_blocks(data)


def streamed(reports: ConsistencyReports) -> dict[str, Any]:
    """`to_dict()`, to be printed once: each prompt's data is made only when it is reached."""
    groups = [
        group._summary() | {"per_prompt": map(PromptResult.to_dict, group.per_prompt)}
        for group in reports
    ]
    return {"groups": groups, **saved(reports.notes)}


def _frame(results: list[Any], kind: type, by: dict[str, Any]) -> Any:
    names = _scalar_names(kind)
    rows = [
        by | {name: getattr(each, name) for name in names} | _agent_columns(each)
        for each in results
    ]
    return require("pandas", "plot").DataFrame(rows, columns=None if rows else [*by, *names])


def _agent_columns(result: Any) -> dict[str, float | None]:
    agent = getattr(result, "agent", None)
    return {f"agent_{name}": getattr(agent, name) for name in LEVELS} if agent else {}


def _scalar_names(kind: type) -> list[str]:
    scalars = (str, int, float, bool, float | None, int | None, str | None, bool | None)
    return [each.name for each in dataclasses.fields(kind) if each.type in scalars]
