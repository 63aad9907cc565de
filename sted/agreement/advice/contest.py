"""Which groups another beats on every count: agreement, accuracy, tokens, time and cost."""

import dataclasses
import math
from collections.abc import Sequence

from sted.agreement.advice.usage import MEASURES
from sted.agreement.report import ConsistencyReport
from sted.notes import Gravity, at_least


def with_beaten_by(reports: Sequence[ConsistencyReport]) -> list[ConsistencyReport]:
    """The reports with `beaten_by` filled in, where the log says what runs take."""
    priced = [each for each in reports if each.usage and each.agreement is not None]
    counts = {id(each): _counts(each) for each in priced}
    rivals = list(filter(_can_win, priced))

    def winners(report: ConsistencyReport) -> list[ConsistencyReport]:
        own = counts.get(id(report))
        ahead = [rival for rival in rivals if own and _beats(counts[id(rival)], own)]
        return [rival for rival in ahead if _share_prompts(rival, report)]

    return [
        dataclasses.replace(each, beaten_by=[winner.by for winner in winners(each)])
        for each in reports
    ]


def _counts(report: ConsistencyReport) -> dict[str, float]:
    """Signed so that more is better."""
    actions = report.agent.actions if report.agent else None
    merits = {"agreement": report.agreement, "actions": actions, "accuracy": report.accuracy}
    amounts = {name: getattr(report.usage, name) for name in MEASURES}
    counts = {name: value for name, value in merits.items() if value is not None}
    return counts | {name: -value for name, value in amounts.items() if value is not None}


def _can_win(report: ConsistencyReport) -> bool:
    """To say nothing is steady and cheap; only accuracy would show it."""
    is_mute = 2 * report.n_empty > report.total_runs - report.n_outages and report.accuracy is None
    return not (is_mute or at_least(Gravity.UNSOUND, report.warnings))


def _beats(one: dict[str, float], other: dict[str, float]) -> bool:
    if not other.keys() <= one.keys():
        return False
    leads = [
        one[name] > value for name, value in other.items() if not math.isclose(one[name], value)
    ]
    return bool(leads) and all(leads)


def _share_prompts(one: ConsistencyReport, other: ConsistencyReport) -> bool:
    """Groups of other tasks are no alternatives."""
    first, second = ({each.prompt_id for each in side.per_prompt} for side in (one, other))
    return 2 * len(first & second) >= max(len(first), len(second))
