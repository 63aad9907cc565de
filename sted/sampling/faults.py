"""Telling an error that every call would meet from one that is a single call's bad luck."""

import re
from collections.abc import Iterable

from sted.errors import InvalidOutput, ModelUnavailable
from sted.replies.bodies import Reply
from sted.sampling.calls import failed

_QUOTA = re.compile(
    r"insufficient_quota|ServiceQuotaExceeded|credit balance|budget_exceeded|billing_hard_limit"
    r"|per[ _-]?day",
    re.IGNORECASE,
)
_KEY = re.compile(
    r"api[ _]?key|security token|UnrecognizedClient|ExpiredToken|(Invalid|Incomplete)Signature",
    re.IGNORECASE,
)
_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|valid) model|model identifier|inference profile"
    r"|\bmodel\b.{0,200}(not found|does not exist)",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content_filter|content_policy_violation|(prompt|input) was flagged", re.IGNORECASE
)
# These blame one prompt, though they may name a setting, or a tool's own "temperature".
_ONE_PROMPT = re.compile(
    r"context[ _](length|window|size)|too long|invalid schema|invalid_function_parameters",
    re.IGNORECASE,
)
_SETTING = (
    r"top_?p|max_?(completion_)?tokens|maximum tokens|\bseed\b"
    r"|(unsupported|unknown)[ _]parameter|unrecognized request argument|extraneous key"
)


def out_of_quota(text: str) -> bool:
    """The error says that waiting a few seconds won't help."""
    return bool(_QUOTA.search(text))


def judge_error(status: int, text: str, extra: Iterable[str]) -> Reply:
    """The record for an HTTP error that the SDK has given up on.

    No call is repeated without a refused setting: its run would not be what its row says.

    Args:
        status: The HTTP status.
        text: The error's code and message.
        extra: The names of the user's extra settings.

    Raises:
        ModelUnavailable: Every call would fail the same way.
    """
    said = f"HTTP {status}: {' '.join(text.split())}"
    rejected = status in (400, 422)
    if (rejected or status == 403) and _FILTERED.search(text):  # OpenRouter's moderation is a 403
        return Reply(failure=InvalidOutput("refusal", f"a filter blocked the prompt ({said})"))
    if rejected and _ONE_PROMPT.search(text):
        return failed(said)

    setting = "|".join([_SETTING, *(rf"\b{re.escape(name)}\b" for name in extra)])
    if status == 402 or out_of_quota(text):
        cause = "the quota is used up"
    elif status in (401, 403) or (rejected and _KEY.search(text)):
        cause = "the key was refused, or may not use this model"
    elif status in (404, 405) or (rejected and _MODEL.search(text)):
        cause = "the model or the address is unknown"
    elif rejected and "temperature" in text.lower():
        cause = "the temperature was refused; the temperature 'default' sends none"
    elif rejected and re.search(setting, text, re.IGNORECASE):
        cause = "a setting was refused"
    else:
        return failed(said)
    raise ModelUnavailable(f"{cause} ({said})")
