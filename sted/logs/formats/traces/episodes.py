"""A trace's spans to runs: an agent's steps as one run, or each plain model call as its own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sted.errors import InputError
from sted.logs.files.rows import Row
from sted.logs.formats.records import VIEWS, Context, Format, Record, by_record
from sted.logs.formats.requests import messages_of, prompt_of, setup_of
from sted.logs.formats.traces.spans import Kind, Span, decoded, replies_in, returned, seconds
from sted.logs.outputs import Output, of_reply, read_output, usage_of
from sted.logs.run import ABSENT
from sted.logs.transcripts import (
    Event,
    Executed,
    events_in,
    steps_of,
    transcript_of,
    with_written_calls,
)
from sted.notes import Gravity, Note
from sted.replies.bodies import Reply
from sted.replies.failures import failed_call
from sted.replies.messages import Call, Result, results_of, role_of

_NOTES = {
    "twice": Note("model calls that are in the log twice, and count once: {:,}", Gravity.CAUTION),
    "unseen": Note(
        "failed model calls that were left out, as they hold no request: {:,}. "
        "Validity may be too high",
        Gravity.CAUTION,
    ),
    "by_name": Note(
        "tool calls whose arguments were not recorded: {:,}. "
        "They are compared by name alone, so agreement may be too high",
        Gravity.CAUTION,
    ),
    "steps": Note(
        "an agent's trace is scored by its tool calls, step by step; "
        "--output answer scores its last reply, and --output calls each model call"
    ),
}


@dataclass(eq=False)
class _Node:
    """A span in its trace."""

    span: Span
    parent: "_Node | None" = None

    @cached_property
    def replies(self) -> list[Reply]:
        return replies_in(self.span)

    @cached_property
    def asked(self) -> Record:
        """Its record, but for what came of it."""
        span, root = self.span, [self, *self.above()][-1].span
        return Record(
            source=span.source,
            read=Output(None),
            prompt=prompt_of(span.input),
            setup=setup_of(*span.settings, span.input if self.replies else None),
            served=self.replies[0].model if self.replies else None,
            expected=span.expected,
            cached=span.cached,
            row={"trace": root.row} | span.row,
        )

    def above(self) -> Iterator["_Node"]:
        node = self.parent
        for _ in range(200):  # a damaged log may have a loop
            if node is None:
                return
            yield node
            node = node.parent


@dataclass
class _Episode:
    """One run's model calls and tools in order, under the span that stands for it, if any."""

    nodes: list[_Node] = field(default_factory=list)
    head: _Node | None = None
    ends_trace: bool = True

    @property
    def calls(self) -> list[_Node]:
        return [node for node in self.nodes if node.replies]

    @property
    def opening(self) -> Any:
        start = self.head or self.calls[0]
        return start.asked.prompt or start.span.trace


def trace_format(
    recognises: Callable[[dict[str, Any]], bool],
    spans: Callable[[Iterator[Row]], Iterable[Span]],
    advice: str = "export the traces with their inputs and outputs",
) -> Format:
    """A tracing tool's format, from its rows as spans. `advice` says how to record content."""

    def records(rows: Iterator[Row], context: Context) -> Iterator[Record]:
        return _records(spans(rows), context, advice)

    read = by_record(records, f"{advice}, or name a shared id with --prompt")
    return Format(recognises=recognises, read=read, views=VIEWS)


def _records(spans: Iterable[Span], context: Context, advice: str) -> Iterator[Record]:
    """Spans come in any order, so all are held in memory."""
    counts: Counter[str] = Counter()
    traces = _traces(spans, counts)
    episodes = [episode for trace in traces for episode in _episodes(trace)]
    only_tools = not episodes and any(map(_tools, traces))
    if only_tools:
        episodes = [_Episode(_tools(trace), _root(trace)) for trace in traces]
    if not episodes:
        raise InputError(f"the traces hold no model call with its messages; {advice}")

    # An agent that needs no tool in one run has taken no steps; that run is still a trajectory.
    agents = {episode.opening for episode in episodes if _is_agent(episode)}
    for episode in episodes:
        view = context.options.output
        if view not in VIEWS:
            by_steps = only_tools or (not episode.head and episode.opening in agents)
            view = "steps" if by_steps else "answer" if episode.head else "calls"
            counts["steps"] += view == "steps" and context.options.output is None
        if view == "calls":
            yield from (record for node in episode.calls for record in _choices(node))
        else:
            yield _whole(episode, view, counts)
    for name, note in _NOTES.items():
        if counts[name]:
            context.notes.append(Note(note.format(counts[name]), note.gravity))


def _traces(spans: Iterable[Span], counts: Counter[str]) -> list[list[_Node]]:
    """Each trace's spans in the order of their starts, without those of scorers."""
    traces: dict[str, dict[str, _Node]] = {}
    for node in map(_Node, spans):
        span, trace = node.span, traces.setdefault(node.span.trace, {})
        counts["twice"] += bool(node.replies and span.id in trace and trace[span.id].replies)
        counts["unseen"] += bool(span.kind is Kind.MODEL and span.error and not node.replies)
        if node.replies or span.id not in trace:
            trace[span.id] = node
    for trace in traces.values():
        for node in trace.values():
            node.parent = trace.get(str(node.span.parent))
    kept = [
        [
            n
            for n in trace.values()
            if all(up.span.kind is not Kind.SCORER for up in [n, *n.above()])
        ]
        for trace in traces.values()
    ]
    return [sorted(trace, key=lambda node: seconds(node.span.start)) for trace in kept if trace]


def _episodes(trace: list[_Node]) -> list[_Episode]:
    """One for each trial; without trials, the trace is cut where its first request recurs."""
    wrappers = set()
    for node in trace:
        # A framework and its client may both record one call: the innermost is the call.
        for above in node.above() if node.replies else ():
            if above.span.kind is Kind.TOOL:
                break
            wrappers.add(above)
    tools = set(_tools(trace))
    acts = [node for node in trace if node in tools or (node.replies and node not in wrappers)]
    if trials := {node: _Episode(head=node) for node in trace if node.span.kind is Kind.TRIAL}:
        for node in acts:
            if trial := next((above for above in node.above() if above in trials), None):
                trials[trial].nodes.append(node)
        return list(trials.values())
    if not any(node.replies for node in acts):
        root = _root(trace)
        is_run = root.span.input and (root.span.output is not None or root.span.error)
        return [_Episode(acts, root)] if is_run and root.span.kind is Kind.OTHER else []
    episodes, opening = [_Episode()], next(node for node in acts if node.replies)
    for node in acts:
        is_again = (
            node.replies and node is not opening and node.asked.prompt == opening.asked.prompt
        )
        if is_again and node.asked.prompt:
            episodes[-1].ends_trace = False
            episodes.append(_Episode())
        episodes[-1].nodes.append(node)
    return episodes


def _root(trace: list[_Node]) -> _Node:
    return next((node for node in trace if node.parent is None), trace[0])


def _tools(trace: list[_Node]) -> list[_Node]:
    """A framework and the tool itself may both record one execution."""
    tools = [node for node in trace if node.span.kind is Kind.TOOL]
    return [
        node
        for node in tools
        if not any(
            up.span.kind is Kind.TOOL and up.span.name == node.span.name for up in node.above()
        )
    ]


def _is_agent(episode: _Episode) -> bool:
    """Whether a tool ran after the model spoke, as its span or the next request shows."""
    spoke = called = False
    for node in episode.nodes:
        roles = map(role_of, messages_of(node.span.input)[-3:])
        if (spoke and not node.replies) or (called and {"assistant", "tool"} & set(roles)):
            return True
        spoke |= bool(node.replies)
        called |= bool(node.replies and node.replies[0].calls)
    return False


def _choices(node: _Node) -> Iterator[Record]:
    span = node.span
    for index, reply in enumerate(node.replies):
        read = of_reply(reply)._replace(
            usage=usage_of([reply], _duration([node])),
            identity=reply.response_id or _identity(span, index),
        )
        yield replace(node.asked, read=read, column=None if span.replies else span.column)


def _whole(episode: _Episode, view: str, counts: Counter[str]) -> Record:
    """An episode as one run, scored by its "steps" or its "answer"."""
    head, calls = episode.head, episode.calls
    start = head or calls[0]
    definitions = [node.asked.setup.get("tools") for node in calls]
    transcript = transcript_of(_events(episode), next(filter(None, definitions), None))
    record, trajectory = start.asked, transcript.trajectory
    if head:
        read = read_output(returned(head.span))[0]
        setup = calls[0].asked.setup | record.setup if calls else record.setup
        record = replace(record, setup=setup, column=head.span.column, no_request=not calls)
        said = ABSENT if read.output is None else read.output
        trajectory = read.trajectory or replace(trajectory, answer=said)
    else:
        read = of_reply(calls[-1].replies[0])
    output = read.output
    if view == "steps":
        tools = [node.span for node in episode.nodes if not node.replies]
        if not (output := steps_of(node.replies[0] for node in calls)):
            counts["by_name"] += sum(tool.input is None for tool in tools)
            output = [{"name": tool.name, "arguments": tool.input or {}} for tool in tools]
    # An agent may stop after a sound reply, as at its limit of turns.
    around = [head] if head else [*calls[-1].above()] * episode.ends_trace
    stopped = next((node.span.error for node in around if node.span.error), None)
    read = Output(
        output,
        read.failure or (failed_call(stopped) if stopped else None),
        trajectory,
        usage_of([node.replies[0] for node in calls], _duration([start, *episode.nodes])),
        _identity(start.span, 0),
    )
    return replace(record, read=read)


def _events(episode: _Episode) -> Iterator[Event]:
    for node in episode.nodes:
        span = node.span
        if node.replies:
            # A request repeats the conversation so far, and only its end is news.
            messages = messages_of(span.input)
            turns = [at for at, message in enumerate(messages) if role_of(message) == "assistant"]
            news = events_in(messages[turns[-1] + 1 :] if turns else messages)
            yield from (event for event in news if turns or isinstance(event, Result))
            yield with_written_calls(node.replies[0])
        else:
            output = decoded(span.output)
            result = next(iter(results_of(output)), Result(value=output))
            yield Executed(
                Call(name=span.name, arguments=span.input, id=span.call_id or result.id),
                replace(result, value=span.error, failed=True) if span.error else result,
            )


def _duration(nodes: list[_Node]) -> float | None:
    starts = [start for node in nodes if (start := seconds(node.span.start))]
    end = max(seconds(node.span.end) for node in nodes)
    return round(end - min(starts), 6) if starts and end > min(starts) else None


def _identity(span: Span, choice: int) -> str | None:
    """An id that starts with "#" is a span's place in the log, for want of its own."""
    return None if "#" in (span.trace[:1], span.id[:1]) else f"{span.trace} {span.id} {choice}"
