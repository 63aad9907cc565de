"""Keeping keys out of files and messages."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sted.sampling.calls import CallOptions

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(
    r"(^|[_-]|api)(key|key_id|token|secret|password|authorization)$|bearer_token", re.IGNORECASE
)
_SECRET_SHAPE = re.compile(
    r"""(?P<lead> \bbearer\s+ | ://(?=[^\s/@]+@)
                | (?:api[_-]?key|token|secret|password)["']?[=:]\s*["']?)
        (?: [^\s/@]+(?=@) | [\w.~+/=*-]{8,} )
      | \bsk-[\w*-]{8,} | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Servers that need no key are given words such as "ollama" or "not-needed", which a model may
# also say. So an output loses only what is long enough to be a real key.
_SHORTEST_IN_A_MESSAGE = 8
_SHORTEST_IN_AN_OUTPUT = 16


class Redactor:
    """Hides the keys in the environment, in `options` and in `known`."""

    def __init__(self, options: CallOptions, known: Iterable[str] = ()) -> None:
        named = (_named_secrets(each) for each in (os.environ, options.extra, options.headers))
        self._keys = _longest_first(itertools.chain(known, *named))
        # Any header may hold a key, but it may as well hold words that a model says too.
        self._suspects = _longest_first([*self._keys, *options.headers.values()])

    def message(self, text: str) -> str:
        """Text without the known keys, or anything shaped like a key."""
        text = _without(text, self._suspects, _SHORTEST_IN_A_MESSAGE)
        return _SECRET_SHAPE.sub(lambda found: (found["lead"] or "") + HIDDEN, text)

    def settings(self, value: Any) -> Any:
        """A plain value with each string treated as a message."""
        return _each_string(value, self.message)

    def output(self, value: Any) -> Any:
        """A plain value without the known keys, and otherwise untouched."""
        return _each_string(value, lambda text: _without(text, self._keys, _SHORTEST_IN_AN_OUTPUT))


def _longest_first(secrets: Iterable[str]) -> list[str]:
    bare = {secret.strip().removeprefix("Bearer ") for secret in secrets}
    return sorted(bare, key=lambda secret: (-len(secret), secret))


def _without(text: str, secrets: Iterable[str], shortest: int) -> str:
    for secret in secrets:
        if len(secret) >= shortest:
            text = text.replace(secret, HIDDEN)
    return text


def _named_secrets(mapping: Mapping[str, Any]) -> Iterable[str]:
    for name, value in mapping.items():
        if isinstance(value, Mapping):
            yield from _named_secrets(value)
        elif isinstance(value, str) and _SECRET_NAME.search(name):
            yield value


def _each_string(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _each_string(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [_each_string(child, change) for child in value]
    return change(value) if isinstance(value, str) else value
