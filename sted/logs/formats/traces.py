"""A trace's spans to runs: an agent's steps as one run, or each plain model call as its own."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sted.errors import InputError
from sted.logs.formats.records import Context, Record
from sted.notes import Note
from sted.replies.bodies import Reply, dig, listed


@dataclass(frozen=True, kw_only=True, slots=True)
class Span:
    """A span of any tracing format.

    Attributes:
        start: Sorts the spans of one trace by time.
        records: One for each choice, if it is a call to a model.
        tool: The call as `{"name", "arguments"}`, if it is a tool's execution. Arguments that
            were not recorded are None.
        failed_unseen: It is a call to a model that failed, and its request was not recorded.
        goes_on: Its request holds earlier turns of the conversation.
    """

    trace: str
    id: str
    parent: str | None
    start: float
    records: tuple[Record, ...] = ()
    tool: dict[str, Any] | None = None
    failed_unseen: bool = False
    goes_on: bool = False


def calls_in(reply: Reply) -> list[Any]:
    """The tool calls of a reply."""
    calls = dig(reply.output, "tool_calls")
    return calls if isinstance(calls, list) else []


def steps_of(replies: Iterable[Reply]) -> list[Any]:
    """An agent's trajectory: for each reply that calls tools, its call or its parallel calls."""
    return [calls[0] if len(calls) == 1 else calls for calls in map(calls_in, replies) if calls]


def continues(messages: Any) -> bool:
    """Whether a request holds earlier turns of the model or of a tool."""
    messages = dig(messages, "messages") or dig(messages, "contents") or messages
    return any(
        dig(message, "role") in ("assistant", "model", "tool")
        or dig(message, "type") == "function_call_output"
        for message in listed(messages)[-3:]
    )


def read_spans(spans: Iterable[Span], context: Context, no_content: str) -> Iterator[Record]:
    """The runs in some traces. Spans come in any order, so all are held in memory."""
    traces: dict[str, dict[str, Span]] = {}
    repeated = 0
    for span in spans:
        trace = traces.setdefault(span.trace, {})
        repeated += bool(span.records and span.id in trace and trace[span.id].records)
        if span.records or span.id not in trace:
            trace[span.id] = span
    if repeated:
        context.notes.append(
            Note(f"model calls that are in the log twice, and count once: {repeated:,}")
        )
    episodes = [episode for trace in traces.values() for episode in _episodes(trace)]
    if not episodes:
        raise InputError(no_content)
    if unseen := sum(span.failed_unseen for trace in traces.values() for span in trace.values()):
        context.notes.append(
            Note(
                f"failed model calls that were left out, as they hold no request: {unseen:,}. "
                "Validity may be too high"
            )
        )

    view = context.options.output
    # An agent that needs no tool in one run has taken no steps; that run is still a trajectory.
    agents = {_opening(episode) for episode in episodes if _is_agent(episode)}
    any_steps, by_name = False, 0
    for episode in episodes:
        calls = [span for span in episode if span.records]
        first, last = calls[0].records[0], calls[-1].records[0]
        if view == "calls" or not (view in ("steps", "answer") or _opening(episode) in agents):
            yield from (record for span in calls for record in span.records)
        elif view == "answer":
            yield replace(first, reply=replace(last.reply, model=first.reply.model))
        else:
            any_steps = True
            steps = steps_of(span.records[0].reply for span in calls)
            if not steps:
                tools = [span.tool for span in episode if span.tool]
                by_name += sum(tool["arguments"] is None for tool in tools)
                steps = [tool | {"arguments": tool["arguments"] or {}} for tool in tools]
            yield replace(
                first, reply=replace(first.reply, output=steps, failure=last.reply.failure)
            )
    if by_name:
        context.notes.append(
            Note(
                f"tool calls whose arguments were not recorded: {by_name:,}. "
                "They are compared by name alone, so agreement may be too high"
            )
        )
    if any_steps and view is None:
        context.notes.append(
            Note(
                "an agent's trace is scored by its tool calls, step by step; "
                "--output answer scores its last reply, and --output calls each model call"
            )
        )


def _episodes(trace: dict[str, Span]) -> list[list[Span]]:
    """The trace's model and tool calls in order, cut where its first request is asked again."""
    wrappers = set()
    for span in trace.values():
        # A framework and its client may both record one call: the innermost is the call.
        parent = trace.get(span.parent or "") if span.records else None
        while parent and not parent.tool and parent.id not in wrappers:
            wrappers.add(parent.id)
            parent = trace.get(parent.parent or "")
    episodes: list[list[Span]] = []
    opening = None
    for span in sorted(trace.values(), key=lambda span: span.start):
        if span.records and span.id not in wrappers:
            prompt = span.records[0].prompt
            if not episodes or (prompt and prompt == opening):
                episodes.append([])
                opening = prompt
            episodes[-1].append(span)
        elif span.tool and episodes:
            episodes[-1].append(span)
    return episodes


def _opening(episode: list[Span]) -> Any:
    return episode[0].records[0].prompt or episode[0].trace


def _is_agent(episode: list[Span]) -> bool:
    called = [bool(span.records and calls_in(span.records[0].reply)) for span in episode]
    # Some frameworks hand a tool's result back as a user's message, after the earlier turns.
    went_on = True in called and any(span.goes_on for span in episode[called.index(True) + 1 :])
    return went_on or any(span.tool for span in episode)
