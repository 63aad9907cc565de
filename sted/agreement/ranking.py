"""Several groups side by side: their order, paired tests against the best, and what they cost."""

import itertools
import math
from collections.abc import Callable, Collection, Sequence

from sted.accuracy.changes import against_best
from sted.agreement.ab.changes import figure_changes
from sted.agreement.tables import ScoredGroup
from sted.notes import Severity, at_least
from sted.report.schema.advice import MEASURES
from sted.report.schema.consistency import ConsistencyReport
from sted.stats.arrays import ROUNDING
from sted.stats.intervals import mean


def leading_figure(groups: Sequence[ScoredGroup]) -> str:
    """The metric that best answers "does it say, or do, the same thing?" for this log."""

    def has(figure: str) -> bool:
        return any(len(group.known(figure)) for group in groups)

    if not has("agreement"):
        return "accuracy" if has("accuracy") else "agreement"
    if has("route"):
        # An agent goes by its actions, unless in every group most runs take none.
        acts = any(
            2 * each.total("n_idle") <= each.total("n_answered")
            for each in groups
            if len(each.known("route"))
        )
        return "actions" if acts else "answer" if has("answer") else "route"
    return groups[0].text.agreement


def ranked(
    groups: Sequence[ScoredGroup], report_of: Callable[[ScoredGroup, str], ConsistencyReport]
) -> list[ConsistencyReport]:
    """The groups' reports, the best first, with `against_best` and `beaten_by` filled in."""
    lead = leading_figure(groups)
    if lead in ("agreement", "value_agreement") and _distance_matters(groups, lead):
        lead = "score_agreement"
    reports = {group: report_of(group, lead) for group in groups}
    levels = {group: mean(group.known(_own(group, lead))) for group in groups}
    keys = {x: (_says_little(x, lead), 1 if y is None else -y) for x, y in levels.items()}
    if len(set(keys.values())) < len(groups):
        groups = sorted(
            groups, key=lambda group: _relative_spread(reports[group], reports.values())
        )
    order = sorted(groups, key=keys.__getitem__)

    as_in_ab = {}
    # ab's test needs every pair judged, and its draws give no p-value small enough for many groups.
    if len(order) == 2 and not any(each.total("sampled") for each in order):
        acted = any(each.agent and each.agent.acted for each in reports.values())
        as_in_ab = figure_changes(order[0], order[1], acted)[0]
    for figure in dict.fromkeys([lead, "accuracy"]) if len(order) > 1 else ():
        values = [dict(zip(x.ids, x.figures[_own(x, figure)].tolist(), strict=True)) for x in order]
        for group, change in zip(order, against_best(values), strict=True):
            if change:
                reports[group].against_best[figure] = as_in_ab.get(figure, change)
    counts = {
        x: _counts(reports[x], y) for x, y in levels.items() if reports[x].usage and y is not None
    }
    rivals = [x for x in order if x in counts and _can_win(reports[x], says_little=keys[x][0])]
    for group, own in counts.items():
        winners = [x for x in rivals if _beats(counts[x], own) and _share_prompts(x, group)]
        reports[group].beaten_by.extend(reports[each].by for each in winners)
    return [reports[group] for group in order]


def _own(group: ScoredGroup, figure: str) -> str:
    """A group that is no agent's stands beside agents by its agreement."""
    is_lacking = figure in ("actions", "answer", "route") and not len(group.known("route"))
    return "agreement" if is_lacking else figure


def _distance_matters(groups: Sequence[ScoredGroup], lead: str) -> bool:
    """Whether some group's scores lie closer than another's, though they agree no more often."""
    levels = [(mean(x.known(lead)) or 0, mean(x.known("score_agreement")) or 0) for x in groups]
    pairs = itertools.permutations(levels, 2)
    return any(one[0] <= other[0] and one[1] > other[1] + ROUNDING for one, other in pairs)


def _says_little(group: ScoredGroup, lead: str) -> bool:
    """To say or do nothing is perfectly consistent."""
    blank = "n_idle" if lead == "actions" and len(group.known("route")) else "n_empty"
    return lead != "accuracy" and 2 * group.total(blank) > group.total("n_answered")


def _relative_spread(report: ConsistencyReport, every: Collection[ConsistencyReport]) -> float:
    """How far a group's numbers move, each as a share of the most that it moves in any group."""
    return sum(
        each.sd / max(other.spread[path].sd for other in every if path in other.spread)
        for path, each in report.spread.items()
        if each.sd
    )


def _counts(report: ConsistencyReport, level: float) -> dict[str, float]:
    """Signed so that more is better."""
    amounts = {name: getattr(report.usage, name) for name in MEASURES}
    counts = {name: -value for name, value in amounts.items() if value is not None}
    if report.accuracy is not None:
        counts["accuracy"] = report.accuracy
    return counts | {"level": level}


def _can_win(report: ConsistencyReport, *, says_little: bool) -> bool:
    """To say nothing is steady and cheap; only accuracy would show it."""
    is_mute = says_little and report.accuracy is None
    return not (is_mute or at_least(Severity.UNSOUND, report.warnings))


def _beats(one: dict[str, float], other: dict[str, float]) -> bool:
    """Pareto dominance. A tie at 0 doesn't show that two groups are as good as each other."""
    if not other.keys() <= one.keys() or 0 in (one["level"], one.get("accuracy")):
        return False
    leads = [
        one[name] > value for name, value in other.items() if not math.isclose(one[name], value)
    ]
    return bool(leads) and all(leads)


def _share_prompts(one: ScoredGroup, other: ScoredGroup) -> bool:
    """Groups of other tasks are no alternatives."""
    return 2 * len(set(one.ids).intersection(other.ids)) >= max(len(one.ids), len(other.ids))
