"""`sted.compare` and its result."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

from sted.errors import InvalidOutput
from sted.garbage import collector_paused
from sted.metric.align.engine import Engine
from sted.metric.align.match import Match
from sted.metric.differences import Difference, findings
from sted.metric.rules import Rules, RulesLike, as_rules
from sted.metric.settings import Settings, as_settings
from sted.plain import to_plain

Verdict = Literal["identical", "equivalent", "changed", "broken"]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How two JSON values relate.

    Attributes:
        score: How much of the document agrees, from 0 to 1.
        structure: The same for keys, types and shape alone.
        content: The same for values alone.
        worst: The least similar field; 0 if one is missing, added or broken.
        verdict: `identical`, `equivalent` (the same facts), `changed` or `broken` (another shape).
        same: The verdict is `identical` or `equivalent`.
        differences: Worst first.
        signature: The version, models, settings and rules behind these numbers.
    """

    score: float
    structure: float
    content: float
    worst: float
    verdict: Verdict
    same: bool
    differences: tuple[Difference, ...]
    signature: str

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "differences": [each.to_dict() for each in self.differences]}


def compare(
    left: Any, right: Any, rules: RulesLike = None, settings: Settings | None = None
) -> Comparison:
    """Compare two JSON values, Pydantic models or dataclasses.

    A string is a JSON string; `sted.parse` turns a model's reply into a value.

    Args:
        rules: Path patterns to options, or a YAML or JSON file of them.

    Example:
        >>> compare({"due": "2026-03-14", "n": 3}, {"due": "14 March 2026", "n": 4}).worst
        0.0
    """
    checked_rules, checked_settings = as_rules(rules), as_settings(settings)
    engine = Engine(checked_settings, checked_rules)
    trees = []
    for side, value in (("left", left), ("right", right)):
        try:
            trees.append(engine.forest.tree(to_plain(value)))
        except InvalidOutput as error:
            raise InvalidOutput(error.kind, f"{side}: {error.reason}") from None
    with collector_paused():
        (match,) = engine.align([(trees[0], trees[1])])
        comparison = comparison_of(match, signature_of(checked_settings, checked_rules))
    for message in checked_rules.warnings(engine.forest.used_patterns):
        warnings.warn(message, stacklevel=2)
    return comparison


def comparison_of(match: Match, signature: str) -> Comparison:
    differences = tuple(finding.difference() for finding in findings(match))
    verdict: Verdict = "equivalent" if differences else "identical"
    if any(each.matters for each in differences):
        verdict = "broken" if any(each.kind == "broken" for each in differences) else "changed"
    return Comparison(
        **match.scores._asdict(),
        worst=min((each.similarity for each in differences), default=1.0),
        verdict=verdict,
        same=verdict in ("identical", "equivalent"),
        differences=differences,
        signature=signature,
    )


def signature_of(settings: Settings, rules: Rules) -> str:
    return f"{settings.signature}|{rules.signature}"
