"""From a model's name to its provider."""

import importlib
from collections.abc import Callable
from typing import Any

from sted.errors import InputError
from sted.sampling.calls import CallOptions, Provider

_PROVIDERS = {
    "bedrock": ("bedrock", "Bedrock"),
    "openai": ("openai_apis", "OpenAIChat"),
    "openai-responses": ("openai_apis", "OpenAIResponses"),
    "local": ("local", "Local"),
    "python": ("function", "Function"),
    "shell": ("shell", "Shell"),
}
_SERVICES = ("bedrock", "openai", "openai-responses")


def choose_provider(model: str | Callable[..., Any], options: CallOptions) -> tuple[str, Provider]:
    """The model's name for the runs file, and its provider, not yet open."""
    target: Any
    if callable(model):
        from sted.sampling.function import name_of

        kind, target, name = "python", model, f"python:{name_of(model)}"
    else:
        name = str(model).strip()
        kind, _, target = name.partition(":")
    if kind not in _PROVIDERS or (isinstance(target, str) and not target.strip()):
        raise InputError(
            f"{name!r} names no provider; write bedrock:ID, openai:NAME, openai-responses:NAME, "
            "local:NAME, python:MODULE:FUNCTION or shell:COMMAND"
        )
    if (options.base_url or options.headers) and kind not in _SERVICES:
        raise InputError(f"a base URL and headers go with a service's model, not with {kind}:")
    module, provider = _PROVIDERS[kind]
    return name, getattr(importlib.import_module(f"sted.sampling.{module}"), provider)(
        target, options
    )
