"""Evaluation tools' results: Inspect logs, promptfoo outputs and τ-bench trajectories."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from sted.errors import InvalidOutput
from sted.logs.files.rows import Row
from sted.logs.formats.records import Asked, Context, Record
from sted.logs.formats.requests import prompt_of
from sted.logs.formats.traces import steps_of
from sted.logs.run import ABSENT
from sted.logs.tables.cells import as_text, decode_text
from sted.notes import Note
from sted.replies.bodies import (
    Reply,
    dig,
    failed_call,
    listed,
    read_message,
    read_openai_chat,
    stop_failure,
)
from sted.replies.failures import error_text
from sted.replies.unwrap import read_logged

_INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "True": 1.0, "False": 0.0}
# As τ-bench names the files that it writes, and those that it publishes.
_TAU_FILE = re.compile(
    r"(?:tool-calling|act|react|few-shot)-(?P<run>.+)-(?P<temperature>[0-9.]+)_range_"
    r"|(?:tau_bench_)?(?P<published>.+)-(?:airline|retail)"
)


def is_inspect(row: dict[str, Any]) -> bool:
    """Whether a row is an Inspect log."""
    return dig(row, "eval", "task") is not None and ("samples" in row or "plan" in row)


def read_inspect(rows: Iterable[Row], context: Context) -> Iterator[Record]:
    """One record for each epoch of each sample."""
    for where, log in rows:
        name = where.rpartition(":")[0]
        note = f"{name}: the evaluation's status is {log.get('status')}, so epochs may be missing"
        if log.get("status") != "success" and note not in context.notes:
            context.notes.append(Note(note))
        temperature = dig(log, "plan", "config", "temperature")
        if temperature is None:
            temperature = dig(log, "eval", "model_generate_config", "temperature")
        for place, sample in _objects(log.get("samples"), where, context):
            sample = _with_attachments(sample)
            asked = prompt_of(sample.get("input"))
            expected, reward = _inspect_truth(sample)
            yield Record(
                source=place,
                reply=inspect_reply(sample, context.options.output),
                own_id=sample.get("id"),
                prompt=asked
                and replace(asked, content=as_text([dig(log, "eval", "task"), asked.content])),
                model=dig(log, "eval", "model"),
                temperature=temperature,
                expected=expected,
                reward=reward,
                row=sample | {"eval": log.get("eval"), "task": dig(log, "eval", "task")},
            )


def inspect_reply(sample: dict[str, Any], view: str | None) -> Reply:
    """One epoch's last reply or, if `view` is "steps", its tool calls."""
    if error := sample.get("error") or dig(sample, "output", "error"):
        return Reply(failure=failed_call(error))
    if view == "steps":
        return Reply(output=_trajectory(sample.get("messages")))
    output = sample.get("output")
    for call in listed(dig(output, "choices", 0, "message", "tool_calls")):
        if why := dig(call, "parse_error"):  # Inspect puts `{}` in place of such arguments
            return Reply(failure=InvalidOutput("syntax", f"a broken call: {error_text(why)}"))
    if dig(output, "choices"):
        reply = replace(read_openai_chat(output), model=None)
    else:
        reply = Reply(output=dig(output, "completion"))
    # A solver may set the completion itself, as an agent's `submit` does.
    completion = dig(output, "completion")
    if completion and not isinstance(reply.output, dict):
        reply = replace(reply, output=completion)
    return reply


def _inspect_truth(sample: dict[str, Any]) -> tuple[Any, float | None]:
    """An epoch's reference and its reward."""
    target, scores = sample.get("target"), sample.get("scores")
    target = target[0] if isinstance(target, list) and len(target) == 1 else target
    grades = [dig(s, "value") for s in scores.values()] if isinstance(scores, dict) else []
    # A number may be on any scale, so only a grade is taken for a verdict unasked.
    verdicts = [_INSPECT_GRADES[word] for word in map(as_text, grades) if word in _INSPECT_GRADES]
    reward = verdicts[0] if len(verdicts) == 1 else None
    # For a scorer of another kind, a target in words may be advice to a judge and not an answer.
    is_answer = not grades or reward is not None or isinstance(decode_text(target), dict | list)
    return (target if isinstance(target, str) and target and is_answer else ABSENT), reward


def _with_attachments(sample: dict[str, Any]) -> dict[str, Any]:
    attachments = sample.get("attachments")

    def resolved(value: Any, levels: int) -> Any:
        if isinstance(value, str) and value.startswith("attachment://"):
            return dig(attachments, value.removeprefix("attachment://")) or value
        if levels and isinstance(value, list):
            return [resolved(item, levels - 1) for item in value]
        if levels and type(value) is dict:
            return {key: resolved(child, levels - 1) for key, child in value.items()}
        return value

    parts = ("input", "output", "messages") if attachments else ()
    return sample | {part: resolved(sample.get(part), 10) for part in parts}


def is_promptfoo(row: dict[str, Any]) -> bool:
    """Whether a row is promptfoo's output file, or one result of it."""
    first = dig(_promptfoo_results(row), 0)
    return dig(first, "prompt", "raw") is not None and "provider" in first and "success" in first


def read_promptfoo(rows: Iterable[Row], context: Context) -> Iterator[Record]:
    """One record for each result. Repeats have test numbers of their own, so content joins them."""
    for where, file in rows:
        for place, result in _objects(_promptfoo_results(file), where, context):
            output = dig(result, "response", "output")
            # `error` also holds the text of a failed assertion, beside a real output.
            error = dig(result, "response", "error") or (output is None and result.get("error"))
            reply = Reply(failure=failed_call(error)) if error else read_logged(output)[0]
            if not error and dig(output, 0, "function", "name"):
                reply = read_message({"tool_calls": output})
            stopped = stop_failure(dig(result, "response", "finishReason"))
            raw, variables = dig(result, "prompt", "raw"), result.get("vars")
            if isinstance(variables, dict):
                variables = {k: v for k, v in variables.items() if not k.startswith("__")}
            messages = decode_text(raw)
            shown = prompt_of(messages if dig(messages, 0, "role") else raw)
            graded = dig(result, "testCase", "assert") or dig(
                result, "gradingResult", "componentResults"
            )
            yield Record(
                source=place,
                reply=replace(reply, failure=reply.failure or stopped, model=None),
                prompt=shown and Asked(content=as_text([raw, variables]), text=shown.text),
                model=dig(result, "provider", "label")
                or dig(result, "provider", "id")
                or result.get("provider"),
                temperature=_promptfoo_temperature(file, result),
                reward=float(result.get("success") is True) if graded else None,
                cached=dig(result, "response", "cached") is True,
                row=result,
            )


def _promptfoo_results(row: dict[str, Any]) -> Any:
    results = row.get("results", [row])
    return results.get("results") if isinstance(results, dict) else results


def _promptfoo_temperature(file: dict[str, Any], result: dict[str, Any]) -> Any:
    provider = result.get("provider")
    configured = [
        entry
        for entry in listed(dig(file, "config", "providers"))
        if (dig(entry, "id") or entry) == dig(provider, "id")
        and (dig(entry, "label") or "") == (dig(provider, "label") or "")
    ]
    # One provider may be listed twice without labels; its columns then come in that order.
    columns, index = listed(dig(file, "results", "prompts")), result.get("promptIdx")
    earlier = 0
    if len(configured) > 1 and isinstance(index, int):
        names = [(dig(column, "id"), dig(column, "provider")) for column in columns[: index + 1]]
        earlier = names[:-1].count(names[-1]) if names else 0
    places = [
        dig(result, "testCase", "options"),
        dig(result, "prompt", "config"),
        dig(provider, "config"),
        dig(configured, earlier, "config"),
    ]
    return next((t for place in places if (t := dig(place, "temperature")) is not None), None)


def is_tau_bench(row: dict[str, Any]) -> bool:
    """Whether a row is a τ-bench record, or a τ²-bench results file."""
    first = dig(row, "simulations", 0, "task_id")
    return first is not None or ("task_id" in row and isinstance(row.get("traj"), list))


def read_tau_bench(rows: Iterable[Row], context: Context) -> Iterator[Record]:
    """One record for each trial: the agent's tool calls, step by step."""
    unnamed = set()
    for where, row in rows:
        if "simulations" in row:
            yield from _tau2_records(where, row, context)
            continue
        if not is_tau_bench(row):
            context.bad.add(where, "no task_id and traj in this record")
            continue
        file = where.rpartition(":")[0]
        named = _TAU_FILE.match(PurePath(file).name)
        if not named:
            unnamed.add(file)
        error, actions = dig(row, "info", "error"), dig(row, "info", "task", "actions")
        yield Record(
            source=where,
            reply=Reply(
                output=_trajectory(row["traj"]), failure=failed_call(error) if error else None
            ),
            own_id=row["task_id"],
            prompt=prompt_of(dig(row, "info", "task", "instruction")),
            model=named and (named["run"] or named["published"]),
            temperature=named and named["temperature"],
            expected=ABSENT if actions is None else actions,
            reward=row.get("reward"),
            row=row,
        )
    if len(unnamed) > 1:
        context.notes.append(
            Note(
                "τ-bench records name no model, so these files are taken to be of one; "
                "name them MODEL-airline.json or MODEL-retail.json to keep models apart"
            )
        )


def _tau2_records(where: str, file: dict[str, Any], context: Context) -> Iterator[Record]:
    tasks = {as_text(dig(task, "id")): task for task in listed(file.get("tasks"))}
    for place, trial in _objects(file["simulations"], where, context):
        task = tasks.get(as_text(trial.get("task_id")))
        broke = trial.get("termination_reason") == "infrastructure_error"
        yield Record(
            source=place,
            reply=Reply(
                output=_trajectory(trial.get("messages")),
                failure=failed_call("infrastructure_error") if broke else None,
            ),
            own_id=trial.get("task_id"),
            prompt=prompt_of(as_text(dig(task, "user_scenario", "instructions") or "")),
            model=dig(file, "info", "agent_info", "llm"),
            temperature=dig(file, "info", "agent_info", "llm_args", "temperature"),
            reward=dig(trial, "reward_info", "reward"),
            row=trial,
        )


def _trajectory(messages: Any) -> list[Any]:
    return steps_of(read_message(m) for m in listed(messages) if dig(m, "role") == "assistant")


def _objects(items: Any, where: str, context: Context) -> Iterator[Row]:
    for number, item in enumerate(listed(items), 1):
        place = f"{where}[{number}]" if len(items) > 1 else where
        if isinstance(item, dict):
            yield place, item
        else:
            context.bad.add(place, "not a JSON object")
