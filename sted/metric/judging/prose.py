"""Deciding two texts without the entailment judge: by checks, embedding or a user's judge."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from sted.errors import InputError
from sted.metric.decision import CHANGED_CEILING, SAME_FLOOR, Decision, TextQuestion, changed
from sted.metric.judging import facts
from sted.metric.judging.contrasts import agree, are_opposed
from sted.metric.judging.evidence import cosines
from sted.metric.judging.overlap import wording
from sted.metric.judging.passages import differing_passages
from sted.metric.words import is_latin, stem
from sted.models.embedders import Embedder

# Not known to differ, so it ranks after the differences that are sure.
UNREAD = Decision(CHANGED_CEILING / 2, "changed", "they differ in text that the model can't read")
FOREIGN = UNREAD._replace(reason="they differ, and seem not to be in the model's language")
ABBREVIATION = Decision(0.95, "reworded", "an abbreviation")

_LEAST_COSINE = 0.8
_LEAST_COSINE_OF_ABBREVIATION = 0.7


def check_text(question: TextQuestion) -> Decision | None:
    """Decide without a model, where that is sure."""
    words = wording(question.left, question.right)
    if decision := facts.check_figures(words) or facts.check_swap(words):
        return decision
    if len(words.left_only) == len(words.right_only) == 1:
        one, other = sorted((words.left_only[0].text, words.right_only[0].text))
        if are_opposed([one], [other]):
            return changed(f"words of opposite meaning ({one} / {other})")
        ongoing = one.endswith("ing") != other.endswith("ing")
        done = one.endswith("ed") or other.endswith("ed")
        if ongoing and done and len(words.left) <= 2 and stem(one) == stem(other):
            return changed(f"under way against done ({one} / {other})")
    return None


def decide_by_embedding(questions: Sequence[TextQuestion], embedder: Embedder) -> list[Decision]:
    """Cosine measures topic, so it may only confirm a thorough rewording."""
    measured = zip(questions, passage_cosines(questions, embedder), strict=True)
    return [_by_cosine(each, cosine, embedder) for each, cosine in measured]


def decide_by_function(
    questions: Sequence[TextQuestion], judge: Callable[[str, str], float]
) -> list[Decision]:
    """A user's own judge sees the two texts, not their passages."""
    decisions = []
    for question in questions:
        answer = judge(question.left, question.right)
        try:
            chance = float(answer)
        except (TypeError, ValueError):
            chance = math.nan
        if not 0 <= chance <= 1:
            raise InputError(f"a judge must return a number from 0 to 1, not {answer!r}")
        different = Decision(chance, "changed", "the judge finds other facts")
        decisions.append(reworded(chance) if chance >= 0.5 else different)
    return decisions


def passage_cosines(questions: Sequence[TextQuestion], embedder: Embedder) -> list[float]:
    """Of the passages that differ: what two texts share would make any two look alike."""
    if not questions:
        return []
    return list(np.clip(cosines(list(map(_differing, questions)), embedder), 0, 1).tolist())


def is_clipped(edit: facts.Edit, embedder: Embedder) -> bool:
    """`corp` for `corporation`, but not `car` for `carpet`, which the embedder keeps apart."""
    if not len(edit.left) == len(edit.right) == 1:
        return False
    short, long = sorted((edit.left[0].text, edit.right[0].text), key=len)
    if not (3 <= len(short) <= 4 and len(long) >= len(short) + 3 and long.startswith(short)):
        return False
    return agree(short, long) or bool(
        cosines([(short, long)], embedder)[0] >= _LEAST_COSINE_OF_ABBREVIATION
    )


def reworded(confidence: float) -> Decision:
    return Decision(SAME_FLOOR + 0.099 * confidence, "reworded", "the same facts in other words")


def _differing(question: TextQuestion) -> tuple[str, str]:
    left, right = (" ".join(side) for side in differing_passages(question.left, question.right))
    return (left, right) if left and right else (question.left, question.right)


def _by_cosine(question: TextQuestion, cosine: float, embedder: Embedder) -> Decision:
    words = wording(*sorted(_differing(question)))
    edit = facts.edit_of(words)
    similarity = 0.99 * CHANGED_CEILING * cosine
    if edit.negations_differ:
        return Decision(similarity / 2, "changed", "one text has a negation that the other lacks")
    if not embedder.reads(edit.unshared) or (
        embedder.english_only and not is_latin(edit.unshared or question.left)
    ):
        return UNREAD
    if not edit.left and not edit.right:
        if facts.keeps_order(words):
            return reworded(cosine)
        return Decision(similarity, "changed", "another word order, and no judge to weigh it")
    if is_clipped(edit, embedder):
        return ABBREVIATION
    if edit.is_one_sided:
        return Decision(similarity, "detail", "one text says more than the other")
    opposed = are_opposed([token.text for token in edit.left], [token.text for token in edit.right])
    if edit.is_small or opposed or facts.names_differ(words, edit):
        return Decision(similarity / 2, "changed", "other words, and no judge to weigh them")
    if embedder.english_only and facts.looks_foreign(words):
        return FOREIGN._replace(similarity=similarity)
    if cosine < _LEAST_COSINE:
        return Decision(similarity, "changed", "the texts are too unlike")
    return reworded(cosine)
