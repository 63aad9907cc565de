"""What changed between two sets of runs of the same prompts."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

from sted.agreement.report import ConsistencyReport
from sted.metric.differences import Difference
from sted.notes import Note
from sted.plain import printable
from sted.render.ab import ab_blocks
from sted.render.blocks import Block
from sted.render.shown import Paged

FORMAT_VERSION = 1

Verdict = Literal["better", "worse", "can't tell"]


@dataclass(frozen=True, kw_only=True)
class FigureChange:
    """One figure on both sides, paired by prompt.

    Attributes:
        interval: The 95% interval of `change`, which is `after` less `before`.
        p_value: The chance of a change this large if the sides were interchangeable.
        adjusted_p_value: The same, allowing for the other figures tested (Holm). It decides.
        more_prompts: Where the verdict is "can't tell", about how many more would show a change
            of the size seen; None if nothing moved.
    """

    before: float
    after: float
    change: float
    interval: tuple[float, float]
    p_value: float
    adjusted_p_value: float
    verdict: Verdict
    n_prompts: int
    more_prompts: int | None


@dataclass(frozen=True, kw_only=True)
class DriftedPrompt:
    """A prompt that is steady on both sides, on different answers.

    Attributes:
        gap: Agreement within its less steady side, less agreement across the sides.
        before, after: Each side's most typical output.
    """

    prompt_id: str
    gap: float
    before: Any
    after: Any
    differences: tuple[Difference, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "before": printable(self.before),
            "after": printable(self.after),
            "differences": [each.to_dict() for each in self.differences],
        }


@dataclass(frozen=True, kw_only=True)
class DriftResult:
    """Agreement across the sides against agreement within them, among valid runs.

    Attributes:
        within: Within the less steady side.
        interval: The 95% interval of `gap`, which is `within` less `across`.
        n_prompts: Those with two valid runs on each side; only they count.
        n_drifted: Those whose own gap is above a half. `prompts` has the first 1,000.
        fields: For each field, the number of those prompts in which it changed; the most first.
    """

    detected: bool
    within: float
    across: float
    gap: float
    interval: tuple[float, float]
    p_value: float
    n_prompts: int
    n_drifted: int
    fields: dict[str, int]
    prompts: tuple[DriftedPrompt, ...]

    def to_dict(self) -> dict[str, Any]:
        return printable(vars(self)) | {"prompts": [each.to_dict() for each in self.prompts]}


@dataclass(frozen=True, kw_only=True)
class Move:
    """A prompt's figure on both sides, or how often a field `differs` or has `mistakes`."""

    name: str
    figure: str
    before: float
    after: float


@dataclass(frozen=True, kw_only=True, repr=False)
class ABReport(Paged):
    """Before against after, on the prompts that both have.

    Attributes:
        verdict: "worse" if any figure is, or else "better" if any is, or else "can't tell".
        changes: By name: `actions`, `agreement`, `validity`, `accuracy` and `f1`, where both sides
            have it. With outages, `own_validity` leaves them out, and decides in validity's place.
        drift: None unless some prompt has two valid runs on each side.
        action_drift: The same for an agent's actions.
        moved_prompts, moved_fields: The largest move first. A single one may be noise.
        differences: By prompt, from before's typical answer to after's; for the first 1,000
            prompts in which they are not the same.
        changed_fields: The patterns of the fields behind those differences.
        untested: Why a figure that before has could not be set against after's.
        only_before, only_after: The ids of prompts that one side lacks; no figure counts them.
        before, after: Each side's own report.
    """

    verdict: Verdict
    changes: dict[str, FigureChange]
    drift: DriftResult | None
    action_drift: DriftResult | None
    n_prompts: int
    moved_prompts: list[Move]
    moved_fields: list[Move]
    differences: dict[str, tuple[Difference, ...]]
    changed_fields: dict[str, tuple[str, ...]]
    untested: dict[str, str]
    only_before: list[str]
    only_after: list[str]
    warnings: list[Note]
    notes: list[Note]
    signature: str
    before: ConsistencyReport
    after: ConsistencyReport

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            **printable(vars(self)),
            "changes": {
                name: {**vars(each), "interval": list(each.interval)}
                for name, each in self.changes.items()
            },
            "drift": self.drift and self.drift.to_dict(),
            "action_drift": self.action_drift and self.action_drift.to_dict(),
            "differences": {
                prompt: [each.to_dict() for each in found]
                for prompt, found in self.differences.items()
            },
            "warnings": list(map(str, self.warnings)),
            "notes": list(map(str, self.notes)),
            "moved_prompts": list(map(dataclasses.asdict, self.moved_prompts)),
            "moved_fields": list(map(dataclasses.asdict, self.moved_fields)),
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
        }

    @staticmethod
    def _blocks(data: Any) -> list[Block]:
        return ab_blocks(data)
