"""The formats of providers and tools. To add one, write its module and give it a line here."""

import functools
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sted.logs.formats.records import Format

# In the order in which they are tried. Named, not imported, so that `--help` loads none of them.
_PLACES = {
    "sted": "runs_file:FORMAT",
    "bedrock-invocation": "bedrock:FORMAT",
    "inspect": "inspect_logs:FORMAT",
    "promptfoo": "promptfoo:FORMAT",
    "tau-bench": "tau_bench:FORMAT",
    "mlflow": "traces.mlflow:FORMAT",
    "otel": "traces.otel:FORMAT",
    "langfuse": "traces.langfuse:FORMAT",
    "langsmith": "traces.langsmith:FORMAT",
    "weave": "traces.weave:FORMAT",
    "braintrust": "traces.braintrust:FORMAT",
    "openai-agents": "traces.openai_agents:FORMAT",
    "openai-batch": "exchanges:OPENAI_BATCH",
    "anthropic-batch": "exchanges:ANTHROPIC_BATCH",
    "openai-chat": "exchanges:OPENAI_CHAT",
    "openai-responses": "exchanges:OPENAI_RESPONSES",
    "anthropic-messages": "exchanges:ANTHROPIC_MESSAGES",
    "bedrock-converse": "exchanges:BEDROCK_CONVERSE",
    "gemini": "exchanges:GEMINI",
}
NAMES = tuple(_PLACES)


@functools.cache
def formats() -> dict[str, "Format"]:
    """Each format by its name."""
    return {name: pkgutil.resolve_name(f"{__package__}.{place}") for name, place in _PLACES.items()}
