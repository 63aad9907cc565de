"""Which runs are done, and what the user should know about them."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sted.errors import InputError, Outage
from sted.logs.formats.runs_file import MARK, VERSION, describe, failure_of, is_failed_call
from sted.logs.run import ABSENT
from sted.plain import printable
from sted.replies.bodies import Reply
from sted.sampling.calls import ModelCall, Prompt, Unasked, digest
from sted.sampling.redaction import Redactor

_LONGEST_REASON = 500
_OUTCOMES = {None: "answered", "cut_off": "cut_off", "refusal": "refused", "failed_call": "failed"}
_CACHE = "a sign of a response cache, which makes any model look consistent"
_WARNINGS = {
    "other settings": "the file also holds {runs} with other settings, in a separate group",
    "edited": "the file also holds {runs} of a prompt before its edit, as a separate prompt; "
    "to compare them with `sted ab`, sample each with its own name or file",
    "loose schema": "an earlier version did not hold the model to its schema in {runs}, and new "
    "runs are held to it; to keep them apart, choose another output file",
    "other expected": "an expected answer has changed, but stays as it was in {runs} made before",
    "same id": "an earlier response's id came back in {runs}: " + _CACHE,
    "no tokens": "no tokens were used in {runs}: " + _CACHE,
    "cut off": "the reply was cut off in {runs}, counted as invalid; consider a higher max_tokens",
}
_FATES = {
    True: "which the model never saw and the same command tries again",
    False: "which count against the model and are tried again only with --retry-failed",
}

Slot = tuple[str, str | None, float | None, int]  # prompt id, wording, temperature, run


class Ledger:
    """The state of the runs asked for, from the file's rows and from each new one.

    Only a call that the model never saw is made again. To draw its own failures anew, until it
    gets them right, would make it look steadier than it is; `retry_failed` asks for that.
    """

    def __init__(
        self,
        model: str,
        settings: dict[str, Any],
        prompts: Sequence[Prompt],
        temperatures: Sequence[float | None],
        runs: int,
        retry_failed: bool,
    ) -> None:
        self.model, self.settings = model, settings
        self._described = describe(settings)
        self._prompts = {(prompt.id, prompt.variant): prompt for prompt in prompts}
        self._temperatures, self._runs = temperatures, runs
        self._retry_failed = retry_failed
        self._done: set[Slot] = set()
        self._kinds: dict[Slot, str | None] = {}
        self._attempts: Counter[Slot] = Counter()
        self._failures: dict[Slot, tuple[bool, str]] = {}  # whether unseen, and why
        self._backends: set[str] = set()
        self._response_ids: set[str] = set()
        self._signs: Counter[str] = Counter()

    def enter(self, row: dict[str, Any]) -> None:
        """Take account of one row of the file."""
        prompt = self._prompts.get((row["prompt_id"], row.get("variant")))
        if row["model"] != self.model or prompt is None:
            return
        if describe(row.get("settings") or {}) != self._described:
            self._signs["other settings"] += 1
            return
        if row.get("request") != prompt.digest:
            self._signs["edited"] += 1
            return
        slot = (prompt.id, prompt.variant, row.get("temperature"), row["run"])
        if row.get("temperature") not in self._temperatures:
            return
        failure = row.get("failure") or {"kind": None}
        if failure["kind"] != "failed_call":
            self._backends.add(describe(row.get("backend") or {}))
        if not 1 <= row["run"] <= self._runs or (slot in self._done and slot not in self._failures):
            return
        self._attempts[slot] += 1
        self._kinds[slot] = failure["kind"]
        self._failures.pop(slot, None)
        self._done.add(slot)
        if is_failed_call(row):
            unseen = bool(row.get("retry")) or isinstance(failure_of(row), Outage)
            self._failures[slot] = unseen, failure["reason"]
            if unseen or self._retry_failed:
                self._done.remove(slot)
            return
        loose = row[MARK] == 1 and prompt.schema is not None and self.model.startswith("openai:")
        self._signs["loose schema"] += loose and not row.get("backend")
        self._signs["cut off"] += failure["kind"] == "cut_off"
        self._signs["other expected"] += row.get("expected", ABSENT) != prompt.expected
        self._signs["no tokens"] += row.get("input_tokens") == row.get("output_tokens") == 0
        if response_id := str(row.get("response_id") or ""):
            self._signs["same id"] += response_id in self._response_ids
            self._response_ids.add(response_id)

    def missing(self, seed: int | None) -> list[ModelCall]:
        """The calls still to make, prompt by prompt."""
        return [
            ModelCall(
                prompt=prompt,
                temperature=temperature,
                run=run,
                seed=None if seed is None else _own_seed(seed, slot),
                attempt=self._attempts[slot] + 1,
            )
            for prompt in self._prompts.values()
            for temperature in self._temperatures
            for run in range(1, self._runs + 1)
            if (slot := (prompt.id, prompt.variant, temperature, run)) not in self._done
        ]

    def check_backend(self, backend: dict[str, Any]) -> None:
        """Refuse to add to a group whose runs came from other weights or another server."""
        if others := self._backends - {describe(backend)}:
            unknown = "an unrecognised server"
            check = "" if backend else "check that the server is up and takes the key, or "
            raise InputError(
                f"the file's runs of {self.model} came from {min(others) or unknown}, but new ones "
                f"would come from {describe(backend) or unknown}; {check}choose another output file"
            )

    def row(
        self, call: ModelCall, reply: Reply, seconds: float, backend: dict[str, Any], hide: Redactor
    ) -> dict[str, Any]:
        """The file's row for a call that has just ended."""
        prompt, failure = call.prompt, None
        if reply.failure is not None:
            reason = hide.message(reply.failure.reason)[:_LONGEST_REASON]
            failure = {"kind": reply.failure.kind, "reason": reason}
        optional = {
            "variant": prompt.variant,
            "outage": failure and isinstance(reply.failure, Outage),
            "retry": failure and isinstance(reply.failure, Outage | Unasked),
            "seed": call.seed,
            "response_id": reply.response_id,
            "backend": backend or None,
        }
        return {
            MARK: VERSION,
            "prompt_id": prompt.id,
            "prompt": hide.output(prompt.text),
            "model": self.model,
            "temperature": call.temperature,
            "run": call.run,
            "output": hide.output(printable(reply.output)),
            **({} if prompt.expected is ABSENT else {"expected": prompt.expected}),
            "failure": failure,
            "stop_reason": reply.stop_reason,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "latency_s": round(seconds, 3),
            "settings": self.settings,
            "request": prompt.digest,
            "attempt": call.attempt,
            "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            **{name: value for name, value in optional.items() if value is not None},
        }

    def counts(self) -> dict[str, int]:
        """Runs by how they ended."""
        found = Counter(_OUTCOMES.get(kind, "malformed") for kind in self._kinds.values())
        return {name: found[name] for name in (*_OUTCOMES.values(), "malformed")}

    def warnings(self) -> Iterable[str]:
        for sign, text in _WARNINGS.items():
            if self._signs[sign]:
                yield text.format(runs=_runs(self._signs[sign]))
        for unseen, fate in _FATES.items():
            if reasons := Counter(why for each, why in self._failures.values() if each == unseen):
                yield (
                    f"the call failed in {_runs(reasons.total())}, {fate}"
                    f"{'; most often' if len(reasons) > 1 else ''}: {reasons.most_common(1)[0][0]}"
                )


def _own_seed(seed: int, slot: Slot) -> int:
    """One seed for every run would ask for the same reply each time."""
    prompt_id, variant, temperature, run = slot
    return int(digest([seed, prompt_id, temperature, run, *filter(None, [variant])]), 16) % 2**31


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"
