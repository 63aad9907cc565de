"""A marking scheme: how each field of a schema is judged, under which rules, and why."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from sted.accuracy.policy import Policy
from sted.metric.closed_sets import with_closed_sets
from sted.metric.comparison import signature_of
from sted.metric.declared.plan import ITEM, FieldPlan, Path, Unclipped, label, rules_of
from sted.metric.declared.shapes import fitted, shape_of
from sted.metric.rules import Rule, RuleFinder, Rules
from sted.metric.settings import Settings
from sted.replies.schemas import schema_check

_ROWS = "Hungarian (per-element StructuredModel)"


class Scheme:
    """What is settled before any document is seen.

    Attributes:
        users: The caller's own rules; `rules` has the schema's too.
        signature: The version, models, settings, rules and field types behind the numbers.
    """

    def __init__(self, schema: Any, users: Rules, settings: Settings | None, policy: Policy):
        if isinstance(schema, Mapping):
            schema_check(schema)  # refuses a bad one
        self.users, self.policy, self.settings = users, policy, policy.settings(settings)
        self.shape = None if schema is None else shape_of(schema)
        self.plans = policy.plans(self.shape) if self.shape else []
        self.rules = with_closed_sets(rules_of(self.plans, users), schema=schema)
        fields = sorted(str((plan.path, plan.member.shape.kind)) for plan in self.plans)
        digest = hashlib.sha256(ascii(fields).encode()).hexdigest()[:10]
        self.signature = "|".join(
            [
                signature_of(self.settings, self.rules),
                f"preset:{policy.name or 'none'}",
                f"schema:{digest if fields else 'none'}",
                f"hints:{'yes' if policy.weight_hints else 'no'}",
                f"match:{policy.match_threshold:g}",
            ]
        )

    def rules_for(self, values: Sequence[Any]) -> Rules:
        """The rules for a document with these plain values."""
        if self.shape is None and self.policy.needs_types:
            return rules_of(self.policy.plans(fitted(None, values)), self.users)
        return self.rules

    def explain(self, values: Sequence[Any] = ()) -> dict[str, dict[str, Any]]:
        """By dotted path: how each field that is declared, or that `values` have, is judged."""
        found = self.policy.plans(fitted(self.shape, values))
        return _explanation(self.plans, self.users) | _explanation(found, self.users)


def _explanation(plans: list[FieldPlan], users: Rules) -> dict[str, dict[str, Any]]:
    finders = RuleFinder(rules_of(plans, Rules())), RuleFinder(rules_of(plans, users))
    table = {}
    for plan in plans[1:]:
        planned, (own, judged) = (
            [_rule_at(finder, path) for path in (plan.path, plan.judged_at)] for finder in finders
        )
        overridden = [vars(rule) for rule in planned] != [vars(own), vars(judged)]
        comparator, shape = judged.comparator, plan.member.shape
        name = label(comparator)
        if not comparator and (shape.item or shape).kind == "object":
            name = _ROWS if shape.item else "StructuredModelComparator"
        threshold = judged.threshold
        table[".".join(step for step in plan.path if step is not ITEM)] = {
            "comparator": name,
            "threshold": getattr(comparator, "threshold", None) if threshold is None else threshold,
            "weight": own.weight,
            "clip_under_threshold": (
                not isinstance(comparator, Unclipped) if comparator else plan.judging.clips
            ),
            "source": "explicit" if overridden else plan.source,
            "why": [*plan.why, *["rules -> overridden"] * overridden],
        }
    return table


def _rule_at(finder: RuleFinder, path: Path) -> Rule:
    scope = finder.root
    for step in path:
        scope = scope.step(("0" if step is ITEM else step,))
    return scope.rule
