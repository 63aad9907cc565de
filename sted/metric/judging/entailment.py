"""Deciding two texts with the entailment judge."""

from collections.abc import Sequence
from typing import NamedTuple

from sted.metric.decision import Decision, TextQuestion
from sted.metric.judging.closeness import passage_cosines
from sted.metric.judging.edits import Edit, edit_of
from sted.metric.judging.hearing import Hearing, hear
from sted.metric.judging.languages import UNREAD, by_language
from sted.metric.judging.weighing import Signs, scale, similarity
from sted.models.embedders import Embedder
from sted.models.judge import Judge

_TOO_LONG = UNREAD._replace(reason="they differ in a passage that is too long for the judge")
_SURE_ENTAILMENT = 0.9
_QUOTED_CHARACTERS = 50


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
        hearings, measured = hear(cases, by), passage_cosines(edits, embedder)
        return [
            _evidence(edit, hearing, cosine, by) if hearing else _TOO_LONG
            for edit, hearing, cosine in zip(edits, hearings, measured, strict=True)
        ]

    edits = [edit_of(question.left, question.right) for question in questions]
    cases = [(e, q.topic) for e, q in zip(edits, questions, strict=True) if isinstance(e, Edit)]
    texts = [(f"{e.left_text} {e.right_text}", e.unshared or e.left_text) for e, _ in cases]
    found = iter(by_language(cases, texts, judge, examine))
    return [next(found) if isinstance(edit, Edit) else edit for edit in edits]


def _evidence(edit: Edit, hearing: Hearing, cosine: float, judge: Judge) -> Evidence:
    if not judge.english_only:
        name = "multilingual prose"
    elif edit.is_label:
        name = "labels"
    else:
        name = "slight additions" if edit.signs["slight_addition"] else "prose"
    return Evidence(edit, hearing, edit.signs | hearing.signs | {"distance": 1 - cosine}, name)


def _conclude(evidence: Evidence) -> Decision:
    edit, hearing, signs, name = evidence
    odds = scale(name).log_odds(signs)
    score, sure = similarity(odds), scale(name).is_sure(odds)
    if odds >= 0 and edit.objection:
        # Just below the bar, in the order of the evidence.
        score, compatible = similarity(-1 / (1 + odds)), not edit.seems_to_conflict
        return Decision(score, "changed", edit.objection, sure=False, compatible=compatible)
    if odds >= 0:
        # The judge doesn't see the order of steps, nor an article or a mark that matters. And
        # whether an added word is filler or narrows the meaning depends on the field.
        blind = not hearing.claims or edit.words.same_tokens or (edit.is_small and edit.only_adds)
        return Decision(score, "reworded", "the same facts in other words", sure and not blind)
    if hearing.contradicts:
        return Decision(score, "changed", "the judge finds a contradiction", sure)
    if hearing.of_shorter.entailment >= _SURE_ENTAILMENT and edit.only_adds:
        return Decision(score, "detail", "one text says more than the other", sure)
    reason = "the judge can't confirm the same facts"
    if edit.is_small:
        reason = edit.turn or reason
    elif len(hearing.claims) > 2:
        reason = f'only one text says all of "{hearing.weakest[:_QUOTED_CHARACTERS]}…"'
    return Decision(score, "changed", reason, sure, compatible=not edit.seems_to_conflict)
