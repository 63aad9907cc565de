"""Scoring documents as they come, with checkpoints."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sted.accuracy import results_file
from sted.accuracy.evaluation import EvalSpec
from sted.accuracy.result import EvalResult
from sted.accuracy.results_file import ResultsFile, check_line
from sted.accuracy.totals import BulkResult, aggregate_from_comparisons
from sted.errors import InputError
from sted.files import write_whole
from sted.logs.files.rows import read_rows
from sted.logs.tables.columns import cell, find_column, show_names
from sted.metric.rules import RulesLike
from sted.metric.settings import Settings

MARK, VERSION = "sted_checkpoint", 1


class BulkStructuredModelEvaluator:
    """Adds up many documents. An unreadable prediction is listed, and all its fields are missed.

    Args:
        target_schema: A `StructuredModel`, or any `schema` of `sted.evaluate`, whose other
            arguments these are.
        document_non_matches: Keep each mistake, with its two values.
        elide_errors: Only False, as in Stickler by default: no failure is left out.
        individual_results_jsonl: A file that gains a line for each document.
    """

    def __init__(
        self,
        target_schema: Any = None,
        *,
        document_non_matches: bool = True,
        elide_errors: bool = False,
        individual_results_jsonl: str | os.PathLike[str] | None = None,
        rules: RulesLike = None,
        preset: str | None = None,
        settings: Settings | None = None,
        weight_hints: bool = False,
        match_threshold: float | None = None,
    ) -> None:
        if elide_errors:
            raise InputError("failed predictions are always counted; leave out elide_errors")
        self._spec = EvalSpec(
            target_schema,
            rules,
            preset,
            settings=settings,
            weight_hints=weight_hints,
            match_threshold=match_threshold,
        )
        self._keeps_non_matches = document_non_matches
        path = individual_results_jsonl
        self._file = None if path is None else ResultsFile(path, self._spec.signature)
        self._lines: dict[str, str] = {}  # as text, which takes a fraction of the memory
        self._unnamed_before: set[str] = set()

    def __contains__(self, doc_id: object) -> bool:
        return str(doc_id) in self._lines

    def update(self, reference: Any, prediction: Any, doc_id: str | int | None = None) -> None:
        """Score one document. With a `doc_id`, giving the same document again changes nothing.

        Raises:
            InputError: The reference can't be read, or the id was used for another document.
        """
        self.update_batch([(reference, prediction, doc_id)])

    def update_batch(self, documents: Iterable[Sequence[Any]]) -> None:
        """`update` for each (reference, prediction) or (reference, prediction, doc_id)."""
        for reference, prediction, *rest in documents:
            doc_id = rest[0] if rest else None
            result = self._spec._evaluate_or_fail(reference, prediction, doc_id)
            line = line_of(result, doc_id)
            if not self._keeps_non_matches:
                del line["comparison_result"]["non_matches"]
            if doc_id is None and line["digest"] in self._unnamed_before:
                warnings.warn(
                    "a document without a doc_id equals one in the checkpoint, and is counted "
                    "again; give ids, so that a replay is recognised",
                    stacklevel=2,
                )
            self._add(line)

    def evaluate_dataframe(self, frame: Any) -> BulkResult:
        """Score each row of a frame with `expected`, `predicted` and, if it has one, `doc_id`."""
        rows = [row for _, row in read_rows(frame)]
        expected, output = (find_column(rows[:1], role) for role in ("expected", "output"))
        if not (expected and output):
            raise InputError(f"need the columns expected and predicted; got {show_names(rows)}")
        self.update_batch(
            (cell(row, expected), cell(row, output), row.get("doc_id")) for row in rows
        )
        return self.compute()

    def compute(self) -> BulkResult:
        """The totals so far. Documents can still be added."""
        for message in self._spec._warnings():
            warnings.warn(message, stacklevel=2)
        return aggregate_from_comparisons(map(json.loads, self._lines.values()))

    get_current_metrics = compute

    def save_metrics(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, json.dumps(self.compute().to_dict(), indent=2))

    def pretty_print_metrics(self) -> None:
        print(self.compute())

    def get_state(self) -> dict[str, Any]:
        """A checkpoint, which `json.dump` can store."""
        return {MARK: VERSION, "documents": [json.loads(line) for line in self._lines.values()]}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Go back to a checkpoint, and take the results file back with it.

        Raises:
            InputError: The checkpoint was made with other fields, comparators or settings.
        """
        lines = self._checked(state)
        self._lines = {str(line["doc_id"]): json.dumps(line) for line in lines}
        self._unnamed_before = {line["digest"] for line in lines if not line["named"]}
        if self._file:
            self._file.replace(self._lines.values())

    def merge_state(self, state: Mapping[str, Any]) -> None:
        """Add a shard's checkpoint. An id counts once; documents without one are numbered anew."""
        lines = self._checked(state)
        for line in lines:
            self._is_known(line)  # so that a refusal leaves nothing half merged
        for line in lines:
            self._add(line)

    def _checked(self, state: Mapping[str, Any]) -> list[dict[str, Any]]:
        if not isinstance(state, Mapping) or state.get(MARK) != VERSION:
            raise InputError(
                f"this is not a checkpoint of sted, in version {VERSION} of its format"
            )
        for line in state["documents"]:
            check_line(line, self._spec.signature, "the checkpoint")
        return state["documents"]

    def _is_known(self, line: dict[str, Any]) -> bool:
        held = self._lines.get(str(line["doc_id"])) if line["named"] else None
        if held and json.loads(held)["digest"] != line["digest"]:
            raise InputError(
                f"{line['doc_id']!r} was already scored, with another reference or prediction; "
                "give each document its own id, or skip those that are `in` the evaluator"
            )
        return held is not None

    def _add(self, line: dict[str, Any]) -> None:
        if self._is_known(line):
            return
        if not line["named"]:
            number = len(self._lines)
            while f"doc_{number}" in self._lines:
                number += 1
            line = {**line, "doc_id": f"doc_{number}"}
        key, text = str(line["doc_id"]), json.dumps(line, default=str)
        if self._file:
            self._file.append(key, line["digest"], text)
        self._lines[key] = text


def line_of(result: EvalResult, doc_id: Any) -> dict[str, Any]:
    """A document's line in a results file or a checkpoint."""
    answer = result._match.right.fingerprint if result._match else b""
    return {
        results_file.MARK: results_file.VERSION,
        "doc_id": doc_id,
        "named": doc_id is not None,
        "digest": hashlib.sha256(result._reference.fingerprint + answer).hexdigest()[:16],
        "comparison_result": result.to_dict(),
    }
