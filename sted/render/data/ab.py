"""A before and after report; docs/statistics.md says how each change is tested."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sted.render.data.common import Bounds, DifferenceData
from sted.render.data.consistency import GroupData

Verdict = Literal["better", "worse", "can't tell"]


class ChangeData(TypedDict):
    before: float
    after: float
    change: float
    interval: Bounds
    p_value: float
    adjusted_p_value: float
    verdict: Verdict
    more_prompts: int | None


class DriftedPromptData(TypedDict):
    prompt_id: str
    differences: list[DifferenceData]


class DriftData(TypedDict):
    detected: bool
    within: float
    across: float
    p_value: float
    n_prompts: int
    n_drifted: int
    prompts: list[DriftedPromptData]
    fields: NotRequired[dict[str, int]]


class MoveData(TypedDict):
    name: str
    figure: str
    before: float
    after: float


class ABData(TypedDict):
    changes: dict[str, ChangeData]
    drift: DriftData | None
    n_prompts: int
    moved_prompts: list[MoveData]
    moved_fields: list[MoveData]
    only_before: list[str]
    only_after: list[str]
    warnings: list[str]
    notes: list[str]
    signature: str
    before: GroupData
    after: GroupData
    differences: NotRequired[dict[str, list[DifferenceData]]]
    changed_fields: NotRequired[dict[str, list[str]]]
    action_drift: NotRequired[DriftData | None]
