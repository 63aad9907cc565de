"""Deciding two texts without the entailment judge."""

import math
import re
from collections.abc import Callable, Sequence

from sted.errors import InputError
from sted.metric.decision import CHANGED_CEILING, SAME_FLOOR, Decision, TextQuestion
from sted.metric.judging.closeness import closeness_signs, cosines
from sted.metric.judging.edits import Edit, edit_of
from sted.metric.judging.weighing import Signs, scale, similarity
from sted.metric.words import is_latin
from sted.models.embedders import Embedder
from sted.models.names import LEXICAL

_ALIKE_COSINE = 0.8
_DIGITS = re.compile(r"\d+")


def guess(questions: Sequence[TextQuestion], embedder: Embedder) -> list[Decision]:
    """A cheap likeness, good enough to pair texts by. No verdict rests on it."""
    guesses = []
    measured = cosines([(question.left, question.right) for question in questions], embedder)
    for (left, right, _), cosine in zip(questions, measured, strict=True):
        likeness = min(max(cosine, 0), 1)
        if set(_DIGITS.findall(left)) != set(_DIGITS.findall(right)):
            likeness /= 2
        if likeness >= _ALIKE_COSINE:
            guesses.append(Decision(SAME_FLOOR + 0.099 * likeness, "reworded", "alike", sure=False))
        else:
            guesses.append(Decision(CHANGED_CEILING * likeness, "changed", "unlike", sure=False))
    return guesses


def decide_without_judge(questions: Sequence[TextQuestion], embedder: Embedder) -> list[Decision]:
    """Only what needs no model is the same, so that this is never looser than the judge."""
    edits = [edit_of(question.left, question.right) for question in questions]
    found = iter(signs_without_judge([e for e in edits if isinstance(e, Edit)], embedder))
    return [_unjudged(edit, *next(found)) if isinstance(edit, Edit) else edit for edit in edits]


def signs_without_judge(edits: Sequence[Edit], embedder: Embedder) -> list[tuple[str, Signs]]:
    """Each edit's signs, with the name of the scale that weighs them."""
    readable = [
        embedder.name != LEXICAL
        and embedder.reads(edit.unshared)
        and (is_latin(edit.unshared) or not embedder.english_only)
        for edit in edits
    ]
    read = [edit for edit, reads in zip(edits, readable, strict=True) if reads]
    closeness = iter(closeness_signs(read, embedder))
    return [
        ("embedder alone", edit.signs | next(closeness)) if reads else ("words alone", edit.signs)
        for edit, reads in zip(edits, readable, strict=True)
    ]


def decide_by_function(
    questions: Sequence[TextQuestion], judge: Callable[[str, str], float]
) -> list[Decision]:
    """A user's own judge sees the two texts, not their passages."""
    edits = [edit_of(question.left, question.right) for question in questions]
    return [
        _by_answer(judge(question.left, question.right)) if isinstance(edit, Edit) else edit
        for question, edit in zip(questions, edits, strict=True)
    ]


def _unjudged(edit: Edit, name: str, signs: Signs) -> Decision:
    odds = scale(name).log_odds(signs)
    # Shifted, so that the likeliest rewordings still rank among themselves.
    score, sure = similarity(odds - 4, same=False), odds <= scale(name).surely_changed
    if edit.only_adds and edit.keeps_one_whole:
        return Decision(score, "detail", "one text says more than the other", sure)
    reason = edit.turn or "other words, and no judge to weigh them"
    conflicts = edit.seems_to_conflict or signs["negation"] or signs["opposites"]
    return Decision(score, "changed", reason, sure, compatible=not conflicts)


def _by_answer(answer: float) -> Decision:
    try:
        chance = float(answer)
    except (TypeError, ValueError):
        chance = math.nan
    if not 0 <= chance <= 1:
        raise InputError(f"a judge must return a number from 0 to 1, not {answer!r}")
    sure = not 0.1 < chance < 0.9
    if chance < 0.5:
        return Decision(chance, "changed", "the judge finds other facts", sure)
    return Decision(SAME_FLOOR + 0.099 * chance, "reworded", "the same facts in other words", sure)
