"""`sted.evaluate` and `sted.eval_for`."""

import functools
import hashlib
import threading
import types
import warnings
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from sted.accuracy.conform import conform
from sted.accuracy.explanation import explanation
from sted.accuracy.grades import Grader
from sted.accuracy.plan import MATCH_THRESHOLD, Scheme, plan_fields, rules_of
from sted.accuracy.references import read_prediction, read_reference
from sted.accuracy.result import EvalResult
from sted.accuracy.shapes import fitted, is_model, is_recursive, shape_of
from sted.errors import InputError, InvalidOutput, ModelUnavailable
from sted.logs.reading import Reading
from sted.logs.run import ABSENT, Run
from sted.metric.align.engine import Engine
from sted.metric.align.tree import Forest, Node
from sted.metric.comparison import signature_of
from sted.metric.rules import Rules, RulesLike, as_rules
from sted.metric.settings import Settings, as_settings

PRESETS = ("stickler",)

# An engine remembers every pair of nodes, so it is replaced once it has seen this many leaves.
# More is slower: the garbage collector has to look through them all.
_MOST_LEAVES = 2_000
_READING = Reading()


class _Pending(NamedTuple):
    engine: Engine
    reference: Node
    prediction: Node | None
    invalid: InvalidOutput | None


class EvalSpec:
    """A way of judging that is worked out once; `sted.eval_for` makes it."""

    def __init__(
        self,
        schema: Any = None,
        rules: RulesLike | Rules = None,
        preset: str | None = None,
        *,
        settings: Settings | None = None,
        weight_hints: bool = False,
        match_threshold: float | None = None,
    ) -> None:
        self.preset = preset or getattr(schema, "_preset", None)
        if match_threshold is None:
            match_threshold = getattr(schema, "match_threshold", MATCH_THRESHOLD)
        if self.preset not in (None, *PRESETS):
            raise InputError(f"preset must be None or 'stickler', not {preset!r}")
        if not (isinstance(match_threshold, int | float) and 0 <= match_threshold <= 1):
            raise InputError(f"match_threshold must be from 0 to 1, not {match_threshold!r}")
        if self.preset and settings not in (None, Settings(), Settings.fast(), Settings.lexical()):
            raise InputError(
                "the stickler preset has its own comparators, so these settings can't apply"
            )
        self.match_threshold = match_threshold
        self._schema = schema
        self._settings = Settings.lexical() if self.preset else as_settings(settings)
        self._users = as_rules(rules)
        hints = weight_hints or getattr(schema, "_weight_hints", False)
        self._scheme = Scheme(
            preset=self.preset, weight_hints=hints, match_threshold=match_threshold
        )
        self._shape = None if schema is None else shape_of(schema)
        self._field_names = list(self._shape.members) if self._shape else []
        self._plans = plan_fields(self._shape, self._scheme) if self._shape else []
        self._rules = rules_of(self._plans, self._users)
        # Without a finite schema, the fields are known only from each document.
        self._fits = is_recursive(self._shape) if self._shape else bool(self.preset or hints)
        self._used: set[str] = set()
        self._lock = threading.RLock()
        self._forget()

    @functools.cached_property
    def signature(self) -> str:
        """The version, models, settings, rules and field types behind the numbers."""
        fields = [(plan.path, plan.member.shape.kind) for plan in self._plans]
        digest = hashlib.sha256(ascii(sorted(map(str, fields))).encode()).hexdigest()[:10]
        return "|".join(
            [
                signature_of(self._settings, self._rules),
                f"preset:{self.preset or 'none'}",
                f"schema:{digest if fields else 'none'}",
                f"hints:{'yes' if self._scheme.weight_hints else 'no'}",
                f"match:{self.match_threshold:g}",
            ]
        )

    def evaluate(self, reference: Any, prediction: Any) -> EvalResult:
        """As `sted.evaluate`."""
        return self._evaluate_runs([_run(reference, prediction, "")])[0]

    def explain(self) -> dict[str, dict[str, Any]]:
        """By dotted path: each declared field's comparator, threshold and weight, and why."""
        return explanation(self._plans, self._users)

    def _explain(self, values: Sequence[Any]) -> dict[str, dict[str, Any]]:
        plans = plan_fields(fitted(self._shape, values), self._scheme)
        return self.explain() | explanation(plans, self._users)

    def _evaluate_or_fail(self, reference: Any, prediction: Any, doc_id: Any) -> EvalResult:
        """For a long run, in which a prediction that breaks a comparator costs only itself."""
        where = "" if doc_id is None else str(doc_id)
        try:
            return self._evaluate_runs([_run(reference, prediction, where)])[0]
        except ModelUnavailable:
            raise
        except Exception as error:  # if the reference is to blame, it raises again
            return self._evaluate_runs([_run(reference, error, where)])[0]

    def _warnings(self) -> list[str]:
        return self._users.warnings(self._used)

    def _evaluate_runs(self, runs: Sequence[Run], reading: Reading = _READING) -> list[EvalResult]:
        """Each run against its `expected`, with the models asked once for all."""
        with self._lock:
            if self._leaves > _MOST_LEAVES:
                self._forget()
            pending = [self._intern(run, reading) for run in runs]
            pairs: dict[Engine, dict[tuple[Node, Node], Any]] = {}
            for engine, reference, prediction, _ in pending:
                self._leaves += reference.size + (prediction.size if prediction else 0)
                self._used |= engine.forest.used_patterns
                if prediction:
                    pairs.setdefault(engine, {})[reference, prediction] = None
            try:
                for engine, matches in pairs.items():
                    matches.update(zip(matches, engine.align(list(matches)), strict=True))
            except BaseException:
                self._forget()  # a half-made alignment must not be remembered
                raise
            results = []
            for engine, reference, prediction, invalid in pending:
                match = pairs[engine][reference, prediction] if prediction else None
                grader = self._grader
                grade = grader.grade(reference, match) if match else grader.all_missed(reference)
                results.append(EvalResult(self, reference, match, grade, invalid))
            return results

    def _intern(self, run: Run, reading: Reading) -> _Pending:
        where = f"{run.source}: " if run.source else ""
        try:
            reference = self._conform(read_reference(run.expected, text=reading.text), run.expected)
        except InputError as error:
            raise InputError(f"{where}{error}") from None
        prediction, tree, invalid = None, None, None
        try:
            prediction = self._conform(read_prediction(run, reading, reference), run.output)
        except InvalidOutput as error:
            invalid = error.with_traceback(None)
        engine = self._engine([reference, prediction])
        try:
            tree = None if invalid else engine.forest.tree(prediction)
        except InvalidOutput as error:
            invalid = error.with_traceback(None)
        return _Pending(engine, engine.forest.tree(reference), tree, invalid)

    def _conform(self, plain: Any, given: Any) -> Any:
        if self._shape is None or type(given) is self._schema:
            return plain
        # Coercion would hide the retyped values that strict is there to show.
        return conform(plain, self._shape, validates=not self._settings.strict)

    def _engine(self, values: Sequence[Any]) -> Engine:
        plans, key = self._plans, None
        if self._fits:
            plans = plan_fields(fitted(self._shape, values), self._scheme)
            key = frozenset((plan.path, plan.member.shape.kind, plan.why) for plan in plans)
        if key not in self._engines:
            rules = rules_of(plans, self._users) if self._fits else self._rules
            engine = self._engines[key] = Engine(self._settings, rules, pins=not self.preset)
            if self.preset:
                engine.forest = Forest(rules, reads_calls=False)
        return self._engines[key]

    def _forget(self) -> None:
        self._engines: dict[Hashable, Engine] = {}
        self._grader = Grader()
        self._leaves = 0


def eval_for(
    schema: Any = None,
    rules: RulesLike = None,
    preset: str | None = None,
    *,
    settings: Settings | None = None,
    weight_hints: bool = False,
    match_threshold: float | None = None,
) -> EvalSpec:
    """Work out once how to judge a model's documents. The arguments are `sted.evaluate`'s."""
    return EvalSpec(
        schema,
        rules,
        preset,
        settings=settings,
        weight_hints=weight_hints,
        match_threshold=match_threshold,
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

    Raises:
        InputError: The reference or an argument is bad. An unreadable prediction is a result.

    Example:
        >>> evaluate({"total": 12.5, "tax": 1}, '{"total": "12.50", "tax": 2}').f1
        0.5
    """
    if schema is None:
        schema = _class_of(reference) or _class_of(prediction)
    reusable = rules is None and (schema is None or isinstance(schema, type))
    make = _kept_spec if reusable and isinstance(settings, Hashable) else EvalSpec
    spec = make(
        schema,
        rules,
        preset,
        settings=settings,
        weight_hints=weight_hints,
        match_threshold=match_threshold,
    )
    result = spec.evaluate(reference, prediction)
    for message in spec._warnings():
        warnings.warn(message, stacklevel=2)
    return result


def _class_of(value: Any) -> Any:
    if type(value) is list and len(kinds := set(map(type, value))) == 1:
        return types.GenericAlias(list, *kinds) if is_model(*kinds) else None
    return type(value) if is_model(type(value)) else None


def _run(reference: Any, prediction: Any, source: str) -> Run:
    if reference is ABSENT:
        raise InputError(f"{source or 'a document'} has no reference")
    if isinstance(prediction, InvalidOutput):
        return Run(prompt_id="", expected=reference, source=source, failure=prediction)
    if isinstance(prediction, Exception):
        failure = InvalidOutput("failed_call", f"{type(prediction).__name__}: {prediction}")
        return Run(prompt_id="", expected=reference, source=source, failure=failure)
    output = None if prediction is ABSENT else prediction
    return Run(prompt_id="", expected=reference, source=source, output=output)


_kept_spec: Any = functools.lru_cache(maxsize=8)(EvalSpec)
