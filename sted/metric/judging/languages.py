"""Giving each pair to a judge that can read it."""

import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

from sted.errors import ModelUnavailable
from sted.metric.decision import CHANGED_CEILING, Decision
from sted.metric.words import is_latin
from sted.models.judge import Judge, load_judge
from sted.models.names import DEFAULT_JUDGE, MULTILINGUAL_JUDGE

Case = TypeVar("Case")
Finding = TypeVar("Finding")

# Not known to differ, so it ranks after the differences that are sure.
UNREAD = Decision(
    CHANGED_CEILING / 2,
    "changed",
    "they differ in text that the judge can't read",
    sure=False,
    compatible=True,
)


def by_language(
    cases: Sequence[Case],
    texts: Sequence[tuple[str, str]],
    judge: Judge,
    hear: Callable[[list[Case], Judge], Sequence[Finding]],
) -> list[Finding | Decision]:
    """What `hear` finds for each case; `UNREAD` where no judge can read it.

    Args:
        texts: For each case, all of its text, and the part that differs.
    """
    foreign = [False] * len(cases)
    if judge.english_only:
        english = judge.finds_english([whole for whole, _ in texts])
        foreign = [
            not (fits and is_latin(part)) for fits, (_, part) in zip(english, texts, strict=True)
        ]

    def heard(by: Judge, is_foreign: bool) -> dict[int, Finding]:
        chosen = [
            at for at, (_, part) in enumerate(texts) if foreign[at] == is_foreign and by.reads(part)
        ]
        return dict(zip(chosen, hear([cases[at] for at in chosen], by), strict=True))

    found = heard(judge, False)
    if any(foreign) and judge.name == DEFAULT_JUDGE:
        try:
            found |= heard(load_judge(MULTILINGUAL_JUDGE), True)
        except ModelUnavailable as error:
            warnings.warn(f"verdicts on text that isn't English are unsure: {error}", stacklevel=1)
    return [found.get(at, UNREAD) for at in range(len(cases))]
