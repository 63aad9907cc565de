"""Putting two texts' claims to the judge, and no more of them than the verdict needs."""

import math
import re
from collections.abc import Generator, Sequence
from typing import NamedTuple

from sted.metric.judging.edits import Edit
from sted.metric.judging.passages import Claim, claims_of
from sted.metric.judging.weighing import Signs
from sted.models.judge import Judge

# Past these chances no further answer would turn the verdict.
_HOPELESS, _SURE_CONTRADICTION = 0.01, 0.9
_LEAST_CHANCE = 1e-3


class Answer(NamedTuple):
    """The judge's worst answers about some claims."""

    entailment: float = 1.0
    contradiction: float = 0.0

    def worse(self, other: "Answer") -> "Answer":
        return Answer(
            min(self.entailment, other.entailment), max(self.contradiction, other.contradiction)
        )


class Hearing(NamedTuple):
    """How far the text with more words of its own supports the other, and each the other."""

    of_shorter: Answer
    of_both: Answer
    n_claims: int

    @property
    def signs(self) -> Signs:
        return {
            "entailment": log_odds(self.of_both.entailment),
            "contradiction": log_odds(self.of_both.contradiction),
            "claims": math.log(max(self.n_claims, 1)),
        }


# Yields a premise and a hypothesis, and is sent the judge's answer.
_Questioning = Generator[tuple[str, str], Answer, Hearing]


def hear(cases: Sequence[tuple[Edit, str]], judge: Judge) -> list[Hearing | None]:
    """Hear each edit, with its field's topic; None where a passage is too long for the judge.

    Each round puts one claim of every open case to the judge, as one batch.
    """
    hearings: list[Hearing | None] = [None] * len(cases)
    open_cases = {at: _question(*case, judge) for at, case in enumerate(cases)}
    answers: dict[int, Answer | None] = dict.fromkeys(open_cases)
    while answers:
        asked = {}
        for at, answer in answers.items():
            try:
                pair = open_cases[at].send(answer) if answer else next(open_cases[at])
            except StopIteration as end:
                hearings[at] = end.value
            else:
                if judge.fits(*pair):
                    asked[at] = pair
        rows = judge.probabilities(list(asked.values())).tolist()
        answers = {at: Answer(row[0], row[2]) for at, row in zip(asked, rows, strict=True)}
    return hearings


def log_odds(chance: float) -> float:
    return math.log(max(chance, _LEAST_CHANCE) / max(1 - chance, _LEAST_CHANCE))


def _question(edit: Edit, topic: str, judge: Judge) -> _Questioning:
    shorter, longer = edit.left_text, _with_left_spellings(edit)
    if len(edit.left) > len(edit.right):
        shorter, longer = longer, shorter
    first, second = claims_of(shorter, longer), claims_of(longer, shorter)
    if edit.is_label and judge.english_only:
        # The judge was trained on sentences, and leans to "the same" for bare labels.
        one, other = (
            f"The {topic or 'answer'} is {text.rstrip('.')}." for text in (shorter, longer)
        )
        first, second = [Claim(one, other), *first], [Claim(other, one), *second]

    # A contradiction shows from either side, so only one side's claims need all be read.
    of_shorter = Answer()
    for claim in first:
        if of_shorter.contradiction < _SURE_CONTRADICTION:
            of_shorter = of_shorter.worse((yield from _answer(claim)))
    of_both = of_shorter
    for claim in second:
        if of_both.entailment > _HOPELESS:
            of_both = of_both.worse((yield from _answer(claim)))
    return Hearing(of_shorter, of_both, len(first) + len(second))


def _answer(claim: Claim) -> Generator[tuple[str, str], Answer, Answer]:
    answer = yield claim.premise, claim.hypothesis
    if claim.wider and answer.entailment < 0.5:
        return (yield claim.wider, claim.hypothesis)
    return answer


def _with_left_spellings(edit: Edit) -> str:
    """The right text. The judge can't reckon, and takes `two weeks` and `14 days` to conflict."""
    right = edit.right_text
    for own, other in edit.words.equal_measures:
        pattern = r"[\s-]*".join(re.escape(token.raw) for token in own)
        spelling = " ".join(token.raw for token in other)
        if found := re.search(rf"(?<![\w.,]){pattern}(?!\w)", right):
            right = right[: found.start()] + spelling + right[found.end() :]
    return right
