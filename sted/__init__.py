"""Does a model say the same thing every time, where not, and is it right?"""

import importlib
from typing import TYPE_CHECKING, Any

from sted.errors import InputError, InvalidOutput, ModelUnavailable, StedError
from sted.version import __version__

if TYPE_CHECKING:
    from sted.accuracy.bulk import BulkStructuredModelEvaluator as BulkStructuredModelEvaluator
    from sted.accuracy.evaluation import EvalSpec as EvalSpec
    from sted.accuracy.evaluation import eval_for as eval_for
    from sted.accuracy.evaluation import evaluate as evaluate
    from sted.accuracy.result import EvalResult as EvalResult
    from sted.accuracy.structured import ComparableField as ComparableField
    from sted.accuracy.structured import StructuredModel as StructuredModel
    from sted.accuracy.totals import BulkResult as BulkResult
    from sted.accuracy.totals import aggregate_from_comparisons as aggregate_from_comparisons
    from sted.agent_evaluator import AgentConsistencyEvaluator as AgentConsistencyEvaluator
    from sted.agreement.before_after.comparing import ab as ab
    from sted.agreement.before_after.report import ABReport as ABReport
    from sted.agreement.measure import consistency as consistency
    from sted.agreement.measure import consistency_by_group as consistency_by_group
    from sted.agreement.planner import Plan as Plan
    from sted.agreement.planner import plan as plan
    from sted.agreement.report import ConsistencyReport as ConsistencyReport
    from sted.agreement.report import ConsistencyReports as ConsistencyReports
    from sted.metric.comparison import Comparison as Comparison
    from sted.metric.comparison import compare as compare
    from sted.metric.differences import Difference as Difference
    from sted.metric.settings import Settings as Settings
    from sted.render.page import to_html as to_html
    from sted.replies.parsing import parse as parse
    from sted.sampling.sampler import sample as sample

# Names load on first use, so that `import sted` and `sted --help` stay quick.
_HOMES = {
    "compare": "sted.metric.comparison",
    "Comparison": "sted.metric.comparison",
    "Difference": "sted.metric.differences",
    "Settings": "sted.metric.settings",
    "parse": "sted.replies.parsing",
    "consistency": "sted.agreement.measure",
    "consistency_by_group": "sted.agreement.measure",
    "ConsistencyReport": "sted.agreement.report",
    "ConsistencyReports": "sted.agreement.report",
    "ab": "sted.agreement.before_after.comparing",
    "ABReport": "sted.agreement.before_after.report",
    "plan": "sted.agreement.planner",
    "Plan": "sted.agreement.planner",
    "evaluate": "sted.accuracy.evaluation",
    "eval_for": "sted.accuracy.evaluation",
    "EvalSpec": "sted.accuracy.evaluation",
    "EvalResult": "sted.accuracy.result",
    "StructuredModel": "sted.accuracy.structured",
    "ComparableField": "sted.accuracy.structured",
    "BulkStructuredModelEvaluator": "sted.accuracy.bulk",
    "BulkResult": "sted.accuracy.totals",
    "aggregate_from_comparisons": "sted.accuracy.totals",
    "to_html": "sted.render.page",
    "sample": "sted.sampling.sampler",
    "AgentConsistencyEvaluator": "sted.agent_evaluator",
}

__all__ = ["InputError", "InvalidOutput", "ModelUnavailable", "StedError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sted' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
