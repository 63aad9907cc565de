"""`sted.evaluate` and `sted.eval_for`."""

import dataclasses
import functools
import threading
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from sted.accuracy.grading.grader import Graded, grade_all, read_sides
from sted.accuracy.policy import Policy
from sted.accuracy.result import EvalResult
from sted.accuracy.scheme import Scheme
from sted.accuracy.stickler.preset import policy_named
from sted.errors import InputError, ModelUnavailable
from sted.logs.reading import Reading
from sted.logs.run import ABSENT, Run
from sted.metric.align.engine import Engine
from sted.metric.closed_sets import with_closed_sets
from sted.metric.declared import class_of
from sted.metric.rules import Rules, RulesLike, as_rules
from sted.metric.settings import Settings
from sted.notes import Note, warn_of
from sted.replies.failures import failed_call

# An engine remembers every pair of nodes, so it is replaced once it has seen this many leaves.
# More is slower: the garbage collector has to look through them all.
_MOST_LEAVES = 2_000


class EvalSpec:
    """A way of judging that is worked out once; `sted.eval_for` makes it.

    Attributes:
        signature: The version, models, settings, rules and field types behind the numbers.
    """

    def __init__(
        self,
        schema: Any = None,
        rules: RulesLike | Rules = None,
        preset: str | None = None,
        *,
        settings: Settings | None = None,
        weight_hints: bool = False,
        match_threshold: float | None = None,
        reply: str = "json",
    ) -> None:
        own = getattr(schema, "_policy", Policy())
        if match_threshold is None:
            match_threshold = getattr(schema, "match_threshold", own.match_threshold)
        policy = policy_named(preset or own.name)(
            weight_hints=weight_hints or own.weight_hints, match_threshold=match_threshold
        )
        self._scheme = Scheme(schema, as_rules(rules), settings, policy)
        self.preset, self.match_threshold = policy.name, match_threshold
        self.signature = self._scheme.signature
        self._reading = Reading(reply=reply)
        self._engines: dict[Hashable, Engine] = {}
        self._used: set[str] = set()
        self._leaves = 0
        self._lock = threading.RLock()

    def evaluate(self, reference: Any, prediction: Any) -> EvalResult:
        """As `sted.evaluate`."""
        return self._evaluate_runs([_run(reference, prediction, "")], self._reading)[0]

    def explain(self) -> dict[str, dict[str, Any]]:
        """By dotted path: each declared field's comparator, threshold and weight, and why."""
        return self._scheme.explain()

    def _evaluate_or_fail(self, reference: Any, prediction: Any, source: str = "") -> EvalResult:
        """For a long run, in which a prediction that breaks a comparator costs only itself."""
        run = _run(reference, prediction, source)
        try:
            return self._evaluate_runs([run], self._reading)[0]
        except ModelUnavailable:
            raise
        except Exception as error:  # if the reference is to blame, it raises again
            # A comparator's own network error is no outage of the model, so it counts.
            reading = dataclasses.replace(self._reading, count_outages=True)
            return self._evaluate_runs([_run(reference, error, source)], reading)[0]

    def _notes(self) -> list[Note]:
        return self._scheme.users.warnings(self._used)

    def _evaluate_runs(self, runs: Sequence[Run], reading: Reading) -> list[EvalResult]:
        """Each run against its `expected`, with the models asked once for all."""
        scheme = self._scheme
        results: dict[int, Graded] = {}
        sides = [
            read_sides(run, reading, scheme.shape, strict=scheme.settings.strict) for run in runs
        ]
        with self._lock:
            if self._leaves > _MOST_LEAVES:
                self._engines, self._leaves = {}, 0
            batches = defaultdict(list)
            for at, (run, each) in enumerate(zip(runs, sides, strict=True)):
                rules = scheme.rules_for([each.reference, each.prediction])
                if scheme.shape is None and not run.plain:  # these may hold an `Enum`'s members
                    rules = with_closed_sets(rules, values=(run.expected, run.output))
                batches[self._engine(rules)].append(at)
            try:
                for engine, batch in batches.items():
                    graded = grade_all([sides[at] for at in batch], engine)
                    results.update(zip(batch, graded, strict=True))
                    self._leaves += sum(sum(each.counts) for each in graded)
                    self._used |= engine.forest.used_patterns
            except BaseException:
                self._engines = {}  # a half-made alignment must not be remembered
                raise
        return [EvalResult(scheme, results[at]) for at in range(len(runs))]

    def _engine(self, rules: Rules) -> Engine:
        """One for each set of rules that documents' own types lead to."""
        key = rules is not self._scheme.rules and tuple(p for p in rules.patterns if p.declared)
        if key not in self._engines:
            self._engines[key] = self._scheme.policy.engine(self._scheme.settings, rules)
        return self._engines[key]


def eval_for(
    schema: Any = None,
    rules: RulesLike = None,
    preset: str | None = None,
    *,
    settings: Settings | None = None,
    weight_hints: bool = False,
    match_threshold: float | None = None,
    reply: str = "json",
) -> EvalSpec:
    """Work out once how to judge a model's documents. The arguments are `sted.evaluate`'s."""
    return EvalSpec(
        schema,
        rules,
        preset,
        settings=settings,
        weight_hints=weight_hints,
        match_threshold=match_threshold,
        reply=reply,
    )


def evaluate(
    reference: Any,
    prediction: Any,
    rules: RulesLike = None,
    preset: str | None = None,
    *,
    settings: Settings | None = None,
    schema: Any = None,
    weight_hints: bool = False,
    match_threshold: float | None = None,
    reply: str = "json",
) -> EvalResult:
    """Count a prediction's right, wrong, missed and invented fields.

    Either side is a JSON value, a model's raw text, a dataclass or a Pydantic model. In the
    reference, `{"$any": [...]}` lists accepted values, with `"$optional": true` if none is needed.

    Args:
        rules: Path patterns to options, or a YAML or JSON file of them.
        preset: "stickler" for that library's comparators and headline counts.
        schema: A Pydantic model, a dataclass or a JSON Schema; by default, either side's class.
        weight_hints: Weigh fields by their names in `overall_score`: an id 3, a note 0.3.
        match_threshold: The least `overall_score` that is `matched`; 0.7 unless the model says.
        reply: The syntax of raw text: "json", "yaml" or "xml".

    Raises:
        InputError: The reference or an argument is bad. An unreadable prediction is a result.

    Example:
        >>> evaluate({"total": 12.5, "tax": 1}, '{"total": "12.50", "tax": 2}').f1
        0.5
    """
    if schema is None:
        schema = class_of((reference, prediction))
    reusable = rules is None and (schema is None or isinstance(schema, type))
    make = _kept_spec if reusable and isinstance(settings, Hashable) else EvalSpec
    spec = make(
        schema,
        rules,
        preset,
        settings=settings,
        weight_hints=weight_hints,
        match_threshold=match_threshold,
        reply=reply,
    )
    result = spec.evaluate(reference, prediction)
    warn_of(spec._notes())
    return result


def _run(reference: Any, prediction: Any, source: str) -> Run:
    if reference is ABSENT:
        raise InputError(f"{source or 'a document'} has no reference")
    if isinstance(prediction, Exception):
        failure = failed_call(prediction, reason=f"{type(prediction).__name__}: {prediction}")
        return Run(prompt_id="", expected=reference, source=source, failure=failure)
    output = None if prediction is ABSENT else prediction
    return Run(prompt_id="", expected=reference, source=source, output=output)


_kept_spec: Any = functools.lru_cache(maxsize=8)(EvalSpec)
