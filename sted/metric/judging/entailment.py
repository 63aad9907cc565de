"""Deciding two texts with the entailment judge."""

from collections.abc import Sequence
from typing import NamedTuple

from sted.metric.decision import Decision, TextQuestion
from sted.metric.judging.closeness import closeness_signs
from sted.metric.judging.edits import Edit, edit_of
from sted.metric.judging.hearing import Hearing, hear
from sted.metric.judging.languages import UNREAD, by_language
from sted.metric.judging.weighing import Signs, scale, similarity
from sted.models.embedders import Embedder
from sted.models.judge import Judge

_TOO_LONG = UNREAD._replace(reason="they differ in a passage that is too long for the judge")
_SURE_ENTAILMENT = 0.8


class Evidence(NamedTuple):
    """All that is known of two texts, and the name of the scale that weighs it."""

    edit: Edit
    hearing: Hearing
    signs: Signs
    scale: str


def decide_by_entailment(
    questions: Sequence[TextQuestion], judge: Judge, embedder: Embedder
) -> list[Decision]:
    """Two texts are the same if each supports every passage of the other."""
    found = gather_evidence(questions, judge, embedder)
    return [each if isinstance(each, Decision) else _conclude(each) for each in found]


def gather_evidence(
    questions: Sequence[TextQuestion], judge: Judge, embedder: Embedder
) -> list[Evidence | Decision]:
    """The evidence on each pair, or a decision where there is nothing to weigh."""

    def examine(cases: list[tuple[Edit, str]], by: Judge) -> list[Evidence | Decision]:
        edits = [edit for edit, _ in cases]
        closeness = closeness_signs(edits, embedder) if by.english_only else [{}] * len(edits)
        return [
            Evidence(edit, hearing, edit.signs | close | hearing.signs, _scale_of(edit, by))
            if hearing
            else _TOO_LONG
            for edit, hearing, close in zip(edits, hear(cases, by), closeness, strict=True)
        ]

    edits = [edit_of(question.left, question.right) for question in questions]
    cases = [(e, q.topic) for e, q in zip(edits, questions, strict=True) if isinstance(e, Edit)]
    texts = [(f"{e.left_text} {e.right_text}", e.unshared or e.left_text) for e, _ in cases]
    found = iter(by_language(cases, texts, judge, examine))
    return [next(found) if isinstance(edit, Edit) else edit for edit in edits]


def _scale_of(edit: Edit, judge: Judge) -> str:
    if not judge.english_only:
        return "multilingual prose"
    return "labels" if edit.is_label else "prose"


def _conclude(evidence: Evidence) -> Decision:
    edit, hearing, signs, name = evidence
    odds = scale(name).log_odds(signs)
    score, sure = similarity(odds, same=odds >= 0), scale(name).is_sure(odds)
    if odds >= 0:
        return Decision(score, "reworded", "the same facts in other words", sure)
    if hearing.of_both.contradiction >= 0.5:
        return Decision(score, "changed", "the judge finds a contradiction", sure)
    if hearing.of_shorter.entailment >= _SURE_ENTAILMENT and edit.only_adds:
        return Decision(score, "detail", "one text says more than the other", sure)
    reason = edit.turn or "the judge can't confirm the same facts"
    return Decision(score, "changed", reason, sure, compatible=not edit.seems_to_conflict)
