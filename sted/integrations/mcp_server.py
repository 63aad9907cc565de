"""The tools that `sted mcp` serves."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

import sted
from sted.errors import InputError, InvalidOutput, StedError
from sted.extras import require
from sted.integrations import mcp_results as results
from sted.metric.rules import Rules, as_rules
from sted.metric.settings import Settings

_INSTRUCTIONS = (
    "Compare JSON outputs by their facts: rewording, reformatting and reordering are free, and a "
    "changed fact or a broken shape is not."
)

# Declared as `str`, or the SDK would parse a string itself and lose duplicate keys and digits.
Output = Annotated[
    str,
    PlainValidator(lambda value: value),
    WithJsonSchema(
        {
            "anyOf": [{"type": kind} for kind in ("object", "string", "number", "boolean", "null")]
            + [{"type": "array", "items": {}}],
            "description": "A JSON value, or a model's raw reply with JSON in it.",
        }
    ),
]
Runs = Annotated[
    list[Any],
    Field(min_length=1, description="One prompt's outputs: JSON values or a model's raw replies."),
]
RulesByPath = Annotated[
    dict[str, Any] | None,
    Field(
        description='Path patterns to options, such as {"/meta": "ignore", "/steps": "ordered", '
        '"/**/id": "exact", "/items": {"key": "sku"}, "/items/*/price": {"tolerance": 0.01}}.'
    ),
]
AsText = Annotated[bool, Field(description="Take a string as the answer; seek no JSON in it.")]
Lenient = Annotated[bool, Field(description="Also accept JSON5 and Python literals.")]
Syntax = Annotated[
    Literal["json", "yaml", "xml"], Field(description="What replies are written in.")
]


def make_server(rules: Rules, settings: Settings) -> Any:
    """The SDK's server, with the four tools. No model is loaded until a call needs it."""
    sdk, types = require("mcp.server", "mcp"), require("mcp.types", "mcp")
    server = sdk.MCPServer(
        "sted", instructions=_INSTRUCTIONS, version=sted.__version__, log_level="WARNING"
    )
    tools = _Tools(rules, settings)
    for tool in (tools.compare, tools.consistency, tools.consensus, tools.accuracy):
        server.add_tool(
            tool,
            description=" ".join(str(tool.__doc__).split()),
            annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
        )
    return server


class _Tools:
    """Each public method is a tool, and its docstring is what a model reads."""

    def __init__(self, rules: Rules, settings: Settings) -> None:
        self._rules, self._settings = rules, settings
        self._lock = threading.Lock()

    def compare(
        self,
        left: Output,
        right: Output,
        rules: RulesByPath = None,
        text: AsText = False,
        lenient: Lenient = False,
        reply: Syntax = "json",
    ) -> results.Compared:
        """Say whether two outputs state the same facts, and list how they differ."""
        with self._call(rules) as (metric, warned):
            how = text, lenient, reply
            found = sted.compare(_value("left", left, *how), _value("right", right, *how), **metric)
        return _fill(results.Compared, found, n_differences=len(found.differences), warnings=warned)

    def consistency(
        self,
        runs: Annotated[
            list[Any] | dict[str, list[Any]],
            Field(description="One prompt's outputs, or an object of such lists by prompt."),
        ],
        rules: RulesByPath = None,
        text: AsText = False,
        lenient: Lenient = False,
        reply: Syntax = "json",
    ) -> results.Consistency:
        """Measure how often repeated runs of a prompt agree, and find the fields to blame.

        An output is a JSON value, a model's raw reply or an agent's messages. One with no usable
        answer agrees with nothing.
        """
        by_prompt = runs if isinstance(runs, dict) else {"runs": runs}
        with self._call(rules) as (metric, warned):
            report = sted.consistency(by_prompt, **metric, text=text, lenient=lenient, reply=reply)
        return _fill(
            results.Consistency,
            report,
            interval=report.intervals.get("agreement"),
            warnings=list(dict.fromkeys(report.warnings + warned)),
            n_fields=len(report.fields),
            fields=[
                vars(each) | {"example": next(iter(each.examples), None)}
                for each in report.fields.values()
            ],
            worst_prompts=[each for each in report.worst_prompts if each.agreement != 1],
        )

    def consensus(
        self,
        runs: Runs,
        rules: RulesByPath = None,
        text: AsText = False,
        lenient: Lenient = False,
        reply: Syntax = "json",
    ) -> results.Consensus:
        """Pick the answer that most of a prompt's runs support, and name its doubtful values."""
        with self._call(rules) as (metric, _):
            report = sted.consistency(
                {"runs": runs}, **metric, text=text, lenient=lenient, reply=reply
            )
            (prompt,) = report.per_prompt
            if prompt.consensus is None:
                raise InputError(f"no run holds a usable answer; the first: {prompt.error}")
        support = sorted(prompt.consensus.support.items(), key=lambda item: item[1])
        doubts = [{"path": path, "support": share} for path, share in support if share < 1]
        return _fill(
            results.Consensus,
            report,
            output=prompt.consensus.output,
            n_doubts=len(doubts),
            doubts=doubts,
            typical_run=prompt.typical_run,
            typical_count=prompt.answers[0].count,
        )

    def accuracy(
        self,
        reference: Output,
        prediction: Output,
        rules: RulesByPath = None,
        reply: Syntax = "json",
    ) -> results.Accuracy:
        """Score an output against the right answer, and list its wrong, missed and invented fields.

        In the reference, {"$any": [a, b]} accepts either value.
        """
        with self._call(rules) as (metric, warned):
            found = sted.evaluate(reference, prediction, **metric, reply=reply)
            mistakes = found.non_matches
        return _fill(
            results.Accuracy,
            found,
            invalid=found.invalid and found.invalid.reason,
            n_mistakes=len(mistakes),
            mistakes=mistakes,
            warnings=warned,
        )

    @contextlib.contextmanager
    def _call(self, rules: dict[str, Any] | None) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """Gives the keywords for the library, and a list that gains its warnings."""
        warned: list[str] = []
        # The SDK runs calls in threads, and warnings are caught for the whole process.
        with (
            self._lock,
            warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught,
        ):
            try:
                joined = Rules(self._rules.patterns + as_rules(rules).patterns)
                yield {"rules": joined, "settings": self._settings}, warned
            except StedError as error:  # the message of any other error is kept from the caller
                raise require("mcp.server.mcpserver.exceptions", "mcp").ToolError(
                    results.message(str(error))
                ) from None
        warned += [str(each.message) for each in caught or () if each.category is UserWarning]


def _value(name: str, output: Any, text: bool, lenient: bool, reply: str) -> Any:
    if not isinstance(output, str):
        return output
    try:
        return output.strip() if text else sted.parse(output, lenient=lenient, reply=reply)
    except InvalidOutput as error:
        raise InputError(f"{name}: {error}") from None


def _fill(kind: Any, source: Any, **given: Any) -> Any:
    """A result from what is given, and otherwise from the source's attributes of the same names."""
    return kind(
        **{name: getattr(source, name) for name in kind.model_fields.keys() - given} | given
    )
