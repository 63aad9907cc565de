"""One prediction's result."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from sted.accuracy.counts import Counts, as_confusion, derived, ratios_for
from sted.accuracy.grades import Grade
from sted.accuracy.headline import headline
from sted.accuracy.outcomes import FieldResult, Mistake, field_results, mistakes
from sted.errors import InvalidOutput
from sted.metric.align.match import Match
from sted.metric.align.tree import Node
from sted.render import phrases

if TYPE_CHECKING:
    from sted.accuracy.evaluation import EvalSpec


class EvalResult:
    """A prediction against its reference.

    Attributes:
        precision, recall, f1, accuracy: Over the leaves that are filled on either side; None where
            there is nothing to divide by.
        overall_score: The weighted share of those leaves that are right; 1 if there are none.
        matched: `overall_score` reaches the match threshold.
        correct: The prediction was readable, with nothing wrong, missed or invented.
        counts: `right`, `wrong`, `missed`, `invented` and `empty`.
        invalid: Why the prediction could not be read, in which case all its fields are missed.
        signature: The version, models, settings and rules behind these numbers.
    """

    def __init__(
        self,
        spec: "EvalSpec",
        reference: Node,
        match: Match | None,
        grade: Grade,
        invalid: InvalidOutput | None,
    ) -> None:
        self._spec, self._reference, self._match, self._grade = spec, reference, match, grade
        self.invalid = invalid
        self.counts, score = grade.counts, grade.score
        self._top: dict[str, Any] = {}
        if spec.preset:
            whole, self._top = headline(reference, match)
            self.counts, score = whole.counts, whole.score
        self.overall_score = 0.0 if invalid else 1.0 if score is None else score
        self._count_as(spec.preset)
        self.matched = not invalid and self.overall_score >= spec.match_threshold
        self.correct = not invalid and not grade.counts.errors

    @property
    def signature(self) -> str:
        return self._spec.signature

    @property
    def field_scores(self) -> dict[str, float]:
        """Each top-level field's score. One that is empty on both sides shows 1."""
        return {keys[0]: _score(each) for keys, each in self._fields.items() if len(keys) == 1}

    @property
    def non_matches(self) -> list[dict[str, Any]]:
        """Each leaf that is wrong, missed or invented, with both values and the reason."""
        return [mistake.to_non_match() for mistake in self._mistakes]

    @property
    def confusion_matrix(self) -> dict[str, Any]:
        """`overall` has the headline counts, `aggregate` the leaves', and `fields` each field's."""
        nodes: dict[tuple[str, ...], dict[str, Any]] = {(): {"fields": {}}}
        for keys, each in self._fields.items():
            node = {"overall": self._cell(each.counts), "score": each.score, "fields": {}}
            nodes[keys] = nodes[keys[:-1]]["fields"][keys[-1]] = node
        return {
            "overall": self._cell(self.counts),
            "aggregate": self._cell(self._grade.counts),
            **nodes[()],
        }

    def explain(self) -> dict[str, dict[str, Any]]:
        """By dotted path, at every depth: how the field was judged, and what it scored."""
        sides = [self._reference, *([self._match.right] if self._match else [])]
        table = self._spec._explain([side.plain() for side in sides])
        for keys, each in self._fields.items():
            entry = table.get(".".join(keys))
            if entry is None:
                entry = table[".".join(keys)] = {"source": "undeclared", "why": []}
            entry |= {"score": _score(each), "raw_similarity": each.similarity}
            entry["counts"] = each.counts._asdict()
            if each.similarity and each.score == 0 and entry.get("threshold"):
                below = f"raw {each.similarity:.2f} < threshold {entry['threshold']}"
                entry["verdict"] = f"{below} -> clipped to 0.0"
        return table

    def to_dict(self) -> dict[str, Any]:
        invalid = self.invalid and {"kind": self.invalid.kind, "reason": self.invalid.reason}
        names = "overall_score precision recall f1 accuracy matched correct field_scores"
        return {name: getattr(self, name) for name in names.split()} | {
            "invalid": invalid,
            "confusion_matrix": self.confusion_matrix,
            "non_matches": self.non_matches,
            "preset": self._counted_as,
            "signature": self.signature,
        }

    def __repr__(self) -> str:
        names = "overall_score", "precision", "recall", "f1"
        figures = [f"{name}={phrases.figure(getattr(self, name))}" for name in names]
        figures += [f"invalid={self.invalid.reason!r}"] if self.invalid else []
        return f"EvalResult({', '.join(figures)})"

    def _count_as(self, preset: str | None) -> None:
        self._counted_as = preset
        self.precision, self.recall, self.f1, self.accuracy = ratios_for(self.counts, preset)

    @cached_property
    def _mistakes(self) -> list[Mistake]:
        return list(mistakes(self._grade))

    @cached_property
    def _fields(self) -> dict[tuple[str, ...], FieldResult]:
        """Parents first, and the top level in the order of its declaration."""
        found = field_results(self._grade)
        for name, top in self._top.items():
            raw = top.raw if found.get((name,)) and top.score == 0 else top.score
            found[name,] = FieldResult(top.counts, top.score, raw)
        order = {name: at for at, name in enumerate(self._spec._field_names)}
        return dict(sorted(found.items(), key=lambda x: (order.get(x[0][0], len(order)), x[0])))

    def _cell(self, counts: Counts) -> dict[str, Any]:
        return {**as_confusion(counts), "derived": derived(counts, self._counted_as)}


def _score(field: FieldResult) -> float:
    return 1.0 if field.score is None else field.score
