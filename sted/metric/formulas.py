"""The two ways to score aligned leaves and fields: ours and the paper's. One engine runs both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sted.metric.align.assign import best_pairs
from sted.metric.align.tree import Node
from sted.metric.decision import (
    EQUAL,
    Decision,
    KeyQuestion,
    Question,
    Support,
    TextQuestion,
    changed,
)
from sted.metric.judging import keys, prose
from sted.metric.judging.entailment import decide_by_entailment
from sted.metric.memo import for_short_texts
from sted.metric.rules import NO_RULE, Rule
from sted.metric.settings import Settings
from sted.metric.values.leaves import compare_leaves
from sted.models.embedders import load_embedder
from sted.models.judge import load_judge

_RETYPED_STRUCTURE = 0.5
_CHUNK, _OVERLAP = 300, 50
# The paper gives scores and no verdicts; these cosines are where we call its pairs the same.
_PAPER_SAME_TEXT, _PAPER_SAME_KEY = 0.8, 0.6


class Scores(NamedTuple):
    score: float
    structure: float
    content: float


PERFECT = Scores(1.0, 1.0, 1.0)
NOTHING = Scores(0.0, 0.0, 0.0)


class Formulas:
    """Decides leaves and keys, remembering every answer of a model."""

    parts_unlike_keys = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.embedder = load_embedder(settings.embedder)
        self._guesses: dict[Question, Decision] = {}
        self._answers: dict[Question, Decision] = {} if settings.judge else self._guesses

    def leaves(self, left: Node, right: Node, rule: Rule) -> Decision | Question:
        typed = self.settings.typed_values
        if typed and left.type == right.type == "string":
            return _strings(left.value, right.value, left.key, right.key, rule)
        return compare_leaves(left, right, rule, typed)

    def keys(self, left: str, right: str, support: Support) -> Decision | Question:
        if keys.style_free(left) == keys.style_free(right):
            return keys.RESTYLED
        return keys.compare_keys(left, right, support)

    def leaf_scores(self, left: Node, right: Node, decision: Decision) -> Scores:
        if decision.kind == "broken":
            return NOTHING
        structure = 1.0 if left.type == right.type else _RETYPED_STRUCTURE
        return Scores(decision.similarity, structure, decision.similarity)

    def field_scores(self, key: float, left: Node, right: Node, value: Scores) -> Scores:
        """The scores of a member or an item, from its key's similarity and its value's scores."""
        return (
            value if key == 1 else Scores(key * value.score, key * value.structure, value.content)
        )

    def ask(self, questions: Sequence[Question], *, final: bool) -> None:
        """Decide `questions` in batches: for good, or without the judge, which does to align on."""
        known = self._answers if final else self._guesses
        if new := sorted({question for question in questions if question not in known}, key=repr):
            known.update(self._decide(new, judged=final))

    def decision(self, found: Decision | Question, rule: Rule, *, final: bool) -> Decision:
        """`found`, or what `ask` made of it, as `strict` and the rule's threshold leave it."""
        if not isinstance(found, Decision):
            found = (self._answers if final else self._guesses)[found]
        if self.settings.strict and found.kind in ("renamed", "retyped"):
            return Decision(0.0, "broken", f"{found.reason}, which strict forbids")
        if (
            rule.threshold is not None
            and not rule.comparator
            and found.kind not in (None, "broken")
        ):
            passes = found.similarity >= rule.threshold
            if passes == found.matters:
                reason = (
                    f"{'at or above' if passes else 'below'} the threshold of {rule.threshold:g}"
                )
                return Decision(found.similarity, "reworded" if passes else "changed", reason)
        return found

    def key_decision(self, found: Decision | Question, *, final: bool) -> Decision:
        return self.decision(found, NO_RULE, final=final)

    def _decide(self, questions: list[Question], *, judged: bool) -> dict[Question, Decision]:
        texts = [question for question in questions if isinstance(question, TextQuestion)]
        names = [question for question in questions if isinstance(question, KeyQuestion)]
        chosen = self.settings.judge if judged else None
        judge = load_judge(chosen) if isinstance(chosen, str) and questions else None
        decided: dict[Question, Decision] = {}
        if not judged and isinstance(self.settings.judge, str):
            # Until the judge has spoken, equal values stand for a rename. Or a container whose
            # keys were all renamed would seem to share nothing, and never be put to the judge.
            decided = {name: keys.SYNONYM for name in names if name.support >= Support.PLAIN}
            names = [name for name in names if name not in decided]
        if names:
            decided.update(zip(names, keys.decide_keys(names, self.embedder, judge), strict=True))
        if not texts:
            return decided
        if judge:
            decisions = decide_by_entailment(texts, judge, self.embedder)
        elif callable(chosen):
            decisions = prose.decide_by_function(texts, chosen)
        else:
            decisions = prose.decide_by_embedding(texts, self.embedder)
        return decided | dict(zip(texts, decisions, strict=True))


class PaperFormulas(Formulas):
    """As published: exact numbers, cosine for strings and keys, and `w` between the two parts."""

    parts_unlike_keys = False

    def leaves(self, left: Node, right: Node, rule: Rule) -> Decision | Question:
        if left.type != right.type:
            return changed("another type")
        if left.value == right.value:
            return EQUAL
        if left.type == "string" and not rule.exact:
            return TextQuestion(min(left.value, right.value), max(left.value, right.value), "")
        return changed("another value")

    def keys(self, left: str, right: str, support: Support) -> Decision | Question:
        first, second = sorted((keys.phrase(left), keys.phrase(right)))
        return (
            keys.RESTYLED._replace(similarity=1.0)
            if first == second
            else KeyQuestion(first, second, Support.PLAIN)
        )

    def field_scores(self, key: float, left: Node, right: Node, value: Scores) -> Scores:
        w = self.settings.w
        if left.type != right.type and not (left.is_leaf and right.is_leaf):
            return NOTHING
        own = key * (value.structure if left.is_leaf else 1.0)
        counts = own > self.settings.theta
        # A leaf's `score` is its content; a container's is the matching of its children.
        return Scores(
            w * own + (1 - w) * value.score * counts, key * value.structure, value.content * counts
        )

    def _decide(self, questions: list[Question], *, judged: bool) -> dict[Question, Decision]:
        chunks = {text: _chunks(text) for question in questions for text in question[:2]}
        self.embedder.embed([chunk for parts in chunks.values() for chunk in parts])  # one batch
        vectors = {
            text: self.embedder.embed(parts).astype(np.float64) for text, parts in chunks.items()
        }
        decided = {}
        for question in questions:
            cosines = np.clip(vectors[question.left] @ vectors[question.right].T, 0, 1)
            cosine = float(sum(cosines[pair] for pair in best_pairs(cosines)) / max(cosines.shape))
            is_key = isinstance(question, KeyQuestion)
            same = cosine >= (_PAPER_SAME_KEY if is_key else _PAPER_SAME_TEXT)
            reason = f"{'the keys have ' if is_key else ''}a cosine of {cosine:.2f}"
            kind = "changed" if not same else "renamed" if is_key else "reworded"
            decided[question] = Decision(cosine, kind, reason)  # type: ignore[arg-type]
        return decided


def formulas_for(settings: Settings) -> Formulas:
    return PaperFormulas(settings) if settings.formulas == "paper" else Formulas(settings)


@for_short_texts
def _strings(
    left: str, right: str, left_key: str, right_key: str, rule: Rule
) -> Decision | Question:
    leaves = Node("string", rule, left, left_key), Node("string", rule, right, right_key)
    found = compare_leaves(*leaves, rule, typed=True)
    return prose.check_text(found) or found if isinstance(found, TextQuestion) else found


def _chunks(text: str) -> list[str]:
    if len(text) < _CHUNK:
        return [text]
    return [text[at : at + _CHUNK] for at in range(0, len(text) - _OVERLAP, _CHUNK - _OVERLAP)]
