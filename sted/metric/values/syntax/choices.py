"""The letters of a multiple-choice answer."""

import re
from typing import NamedTuple

from sted.metric.decision import Decision, changed, reformatted
from sted.metric.memo import for_a_short_text

_LEAD = r"(?:(?:the )?(?:(?:correct|final|best) )?(?:answer|option|choice)s?(?: is| are)?:? ){0,2}"
_LETTER = r"(?:\([A-J]\)|\[[A-J]\]|[A-J]\b\)?)"
_BETWEEN = r"(?:, and |[,;] ?| and | & | |(?<=[)\]]))"
_LETTERS = re.compile(
    rf"{_LEAD}[\[{{(]?(?P<letters>{_LETTER}(?:{_BETWEEN}{_LETTER}){{0,9}})"
    r"[\]})]?\.?",
    re.IGNORECASE,
)
_WITH_ITS_TEXT = re.compile(rf"(?i:{_LEAD})(?:\(([A-Ja-j])\)|([A-J])[.):]) (?P<text>.+)")
_ANOTHER_LETTER = re.compile(r"(?<!\w)\(?[A-J][.):]")
_RUN_TOGETHER = re.compile(r"[A-J]{2,10}")
_LONGEST = 300
_ALL_OPTIONS = frozenset("ABCDEFGHIJ"[:count] for count in range(4, 11))
_ANSWER_WORDS = frozenset("answer answers choice choices option options".split())
_ORDER_WORDS = frozenset("order ordering rank ranking sequence path route steps".split())


class _Answer(NamedTuple):
    letters: str
    has_text: bool = False
    # `AC` may as well be a word or a code.
    is_doubtful: bool = False


def compare_choices(left: str, right: str, key_words: set[str]) -> Decision | None:
    """Decide two texts that are both options' letters: `(C)`, `Answer: C`, `A and C`."""
    one = _read(left) if left.lower() != right.lower() else None  # `b` and `B` may be units
    other = one and _read(right)
    if not (one and other) or (
        one.is_doubtful and other.is_doubtful and not key_words & _ANSWER_WORDS
    ):
        return None
    arrange = list if key_words & _ORDER_WORDS else sorted
    if arrange(one.letters) != arrange(other.letters):
        is_open = any(each.has_text or each.is_doubtful for each in (one, other))
        return None if is_open and len(left) > 1 and len(right) > 1 else changed("another option")
    if one.letters != other.letters and "".join(sorted(one.letters)) in _ALL_OPTIONS:
        return changed("all options in another order, which may be the answer")._replace(sure=False)
    if one.has_text and other.has_text:
        return None
    return reformatted("the same option, written another way")


@for_a_short_text
def _read(text: str) -> _Answer | None:
    if len(text) > _LONGEST:
        return None
    text = " ".join(text.replace("**", "").split())
    if match := _LETTERS.fullmatch(text):
        return _Answer("".join(re.findall(r"\b[A-J]\b", match["letters"].upper())))
    if (match := _WITH_ITS_TEXT.fullmatch(text)) and not _ANOTHER_LETTER.search(match["text"]):
        return _Answer((match[1] or match[2]).upper(), has_text=True)
    return _Answer(text, is_doubtful=True) if _RUN_TOGETHER.fullmatch(text) else None
