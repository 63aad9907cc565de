"""Many outputs against their references: one report for each group."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from sted.accuracy.counts import Counts, Ratios, ratios, ratios_for, total
from sted.accuracy.evaluation import EvalSpec
from sted.accuracy.figures import count_intervals
from sted.accuracy.outcomes import Mistake, leaf_counts
from sted.accuracy.result import EvalResult
from sted.errors import InputError
from sted.logs.reading import Reading
from sted.logs.run import ABSENT, Group, Run
from sted.render import phrases
from sted.stats.intervals import mean_interval

FORMAT_VERSION = 1

_BATCH = 200
_EXAMPLES = 3
_DIFFERENCES = 5
_FEW_DOCUMENTS = 10


class AccuracyReport:
    """The running totals of one group; docs/accuracy.md describes `to_dict()`."""

    def __init__(self, by: Group, spec: EvalSpec) -> None:
        self._by = by
        self._spec = spec
        self._outputs: list[dict[str, Any]] = []
        # The runs of one document are not independent, so intervals take them together.
        self._documents: dict[tuple[str, bytes], list[dict[str, Any]]] = defaultdict(list)
        self._fields: dict[str, Counts] = {}
        self._examples: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._has_rewards = False
        self.unlabelled = 0

    def add(self, run: Run, result: EvalResult) -> None:
        self._has_rewards |= run.reward is not None
        by_field = leaf_counts(result._grade)
        for field, counts in by_field.items():
            self._fields[field] = total([self._fields.get(field, Counts()), counts])
        # A wrong value says most, and one of each field says more than many of one.
        firsts: dict[str, Mistake] = {}
        for mistake in sorted(result._mistakes, key=lambda each: each.kind != "wrong"):
            firsts.setdefault(mistake.place.field, mistake)
        for field, mistake in firsts.items():
            examples = self._examples[field]
            is_new = all(each["prompt_id"] != run.prompt_id for each in examples)
            if is_new and not result.invalid and len(examples) < _EXAMPLES:
                examples.append({"prompt_id": run.prompt_id, **mistake.to_dict()})
        shown = {
            each.place.path + each.kind: each for each in [*firsts.values(), *result._mistakes]
        }
        invalid = result.invalid
        output = {
            "prompt_id": run.prompt_id,
            "source": run.source,
            "score": result.overall_score,
            "f1": result.f1,
            "correct": result.correct,
            "counts": result.counts._asdict(),
            "invalid": invalid and {"kind": invalid.kind, "reason": invalid.reason},
            "wrong_fields": sorted(firsts),
            "differences": [
                each.to_dict()
                for each in itertools.islice(shown.values(), 0 if invalid else _DIFFERENCES)
            ],
        }
        self._outputs.append(output)
        self._documents[run.prompt_id, result._reference.fingerprint].append(output)

    def to_dict(self) -> dict[str, Any]:
        documents, preset = list(self._documents.values()), self._spec.preset
        by_document = [total(Counts(**each["counts"]) for each in runs) for runs in documents]
        counts = total(by_document)
        figures = _headline(ratios_for(counts, preset))
        intervals = count_intervals(by_document, preset) if documents else {}
        for name, key in (("mean_score", "score"), ("accuracy", "correct")):
            means = [math.fsum(each[key] for each in runs) / len(runs) for runs in documents]
            figures[name] = math.fsum(means) / len(means) if means else None
            if means:
                intervals[name] = list(mean_interval(means) or ())
        invalid = Counter(each["invalid"]["kind"] for each in self._outputs if each["invalid"])
        return {
            "format_version": FORMAT_VERSION,
            "by": dict(self._by),
            **figures,
            "intervals": intervals,
            "counts": counts._asdict(),
            "n_documents": len(documents),
            "total_runs": len(self._outputs),
            "n_invalid": invalid.total(),
            "n_unlabelled": self.unlabelled,
            "invalid": dict(invalid.most_common()),
            "fields": self._field_table(),
            "documents": self._outputs,
            "warnings": self._warnings(),
            "preset": preset,
            "signature": self._spec.signature,
        }

    def _field_table(self) -> dict[str, dict[str, Any]]:
        worst_first = sorted(self._fields.items(), key=lambda item: (-item[1].errors, item[0]))
        return {
            path: {
                "path": path,
                **_headline(ratios(counts)),
                "counts": counts._asdict(),
                "examples": self._examples.get(path, []),
            }
            for path, counts in worst_first
        }

    def _warnings(self) -> list[str]:
        warnings = self._spec._warnings()
        if self.unlabelled:
            outputs = phrases.count(self.unlabelled, "output")
            warnings.append(f"{outputs} without a reference could not be scored")
        never = [path for path, each in self._fields.items() if each.missed and not each.predicted]
        if never and any(each.predicted for each in self._fields.values()):
            listed = phrases.shorten(", ".join(map(phrases.path, sorted(never))), 120)
            warnings.append(
                f"no output has {listed}; check the references' names, "
                "or ignore with a rule what was not asked for"
            )
        if 0 < len(self._documents) < _FEW_DOCUMENTS:
            documents = phrases.count(len(self._documents), "document")
            warnings.append(f"with {documents}, the intervals are rough")
        if self._has_rewards:
            warnings.append(
                "these figures ignore the log's rewards, so a harmless step that the reference "
                "leaves out counts as invented; `sted consistency` goes by the rewards"
            )
        if self._spec.preset:
            warnings.append(
                "the headline figures are Stickler's, in which a wrong value doesn't lower recall "
                "and a row counts once; the fields are counted by leaf"
            )
        return warnings


def _headline(found: Ratios) -> dict[str, float | None]:
    return {"precision": found.precision, "recall": found.recall, "f1": found.f1}


def accuracy_reports(
    runs: Iterable[Run],
    spec: EvalSpec,
    reading: Reading,
    progress: Callable[[str], None] = lambda _: None,
) -> list[dict[str, Any]]:
    """Each group's report as plain data, the best F1 first.

    Raises:
        InputError: No run has a reference, or a reference can't be read.
    """
    reports: dict[Group, AccuracyReport] = {}
    runs, done = iter(runs), 0
    while batch := list(itertools.islice(runs, _BATCH)):
        for run in batch:
            if run.by not in reports:
                reports[run.by] = AccuracyReport(run.by, spec)
            reports[run.by].unlabelled += run.expected is ABSENT
        labelled = [run for run in batch if run.expected is not ABSENT]
        for run, result in zip(labelled, spec._evaluate_runs(labelled, reading), strict=True):
            reports[run.by].add(run, result)
        done += len(labelled)
        progress(f"scored {phrases.count(done, 'output')}")
    if not done:
        raise InputError(
            "no output has a reference; add an `expected` column, name yours with --expected, "
            "or give a second file of references with the same ids"
        )
    groups = [report.to_dict() for report in reports.values()]
    return sorted(groups, key=lambda each: (-(each["f1"] or 0), phrases.group(each["by"])))
