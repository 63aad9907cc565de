"""Whether a text is English."""

import re
from collections.abc import Callable

VERSION = 2  # part of the key of cached answers

_SAMPLE_CHARACTERS = 2000
# A name says nothing of the language around it: `Los Angeles`, `José Ruiz`.
# But a German sentence opens with an article and a noun, and goes on: `Das Paket ist`.
_NAME = re.compile(r"\b(?![A-Z][a-z]{2} \w+ [a-z])[A-ZÀ-Þ]\w*(?:[ -][A-ZÀ-Þ]\w*)+")
_WORD = re.compile(r"[^\W\d_]+")
# Each test alone takes jargon or a short phrase for foreign, so a text must fail both.
_MOST_UNKNOWN = 0.1
_LEAST_LOG_ODDS = 15


def is_english(text: str, knows: Callable[[str], bool]) -> bool:
    """True unless many words are not in an English vocabulary, and another language is likelier."""
    sample = _NAME.sub("", text[:_SAMPLE_CHARACTERS])
    words = _WORD.findall(sample.lower())
    if sum(not knows(word) for word in words) <= _MOST_UNKNOWN * len(words):
        return True
    import py3langid

    likelihoods = dict(py3langid.rank(" ".join(dict.fromkeys(words))))
    return bool(max(likelihoods.values()) - likelihoods["en"] < _LEAST_LOG_ODDS)
