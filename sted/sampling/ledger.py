"""Which runs are done, and what the user should know about them."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sted.errors import InputError
from sted.logs.formats.runs_file import MARK, VERSION, describe
from sted.logs.run import ABSENT
from sted.plain import printable
from sted.replies.bodies import Reply
from sted.sampling.calls import Call, Prompt, digest
from sted.sampling.redaction import Redactor

_LONGEST_REASON = 500
_OUTCOMES = {None: "answered", "cut_off": "cut_off", "refusal": "refused", "failed_call": "failed"}
_CACHE = "a sign of a response cache, which makes any model look consistent"
_WARNINGS = {
    "other settings": "the file also holds {runs} with other settings, in a separate group",
    "edited": "the file also holds {runs} of a prompt's other wording, as a separate prompt; "
    "to compare wordings with `sted ab`, sample each with its own name or file",
    "other expected": "an expected answer has changed, but stays as it was in {runs} made before",
    "same id": "an earlier response's id came back in {runs}: " + _CACHE,
    "no tokens": "no tokens were used in {runs}: " + _CACHE,
    "cut off": "the reply was cut off in {runs}, counted as invalid; consider a higher max_tokens",
}

Slot = tuple[str, float | None, int]  # prompt id, temperature, run


class Ledger:
    """The state of the runs asked for, from the file's rows and from each new one."""

    def __init__(
        self,
        model: str,
        settings: dict[str, Any],
        prompts: Sequence[Prompt],
        temperatures: Sequence[float | None],
        runs: int,
    ) -> None:
        self.model, self.settings = model, settings
        self._described = describe(settings)
        self._prompts = {prompt.id: prompt for prompt in prompts}
        self._temperatures, self._runs = temperatures, runs
        self._kinds: dict[Slot, str | None] = {}
        self._attempts: Counter[Slot] = Counter()
        self._failures: dict[Slot, str] = {}
        self._backends: set[str] = set()
        self._response_ids: set[str] = set()
        self._signs: Counter[str] = Counter()

    def enter(self, row: dict[str, Any]) -> None:
        """Take account of one row of the file."""
        prompt = self._prompts.get(row["prompt_id"])
        if row["model"] != self.model or prompt is None:
            return
        if describe(row.get("settings") or {}) != self._described:
            self._signs["other settings"] += 1
            return
        if row.get("request") != prompt.digest:
            self._signs["edited"] += 1
            return
        slot = (prompt.id, row.get("temperature"), row["run"])
        if slot[1] not in self._temperatures:
            return
        failure = row.get("failure") or {"kind": None}
        if failure["kind"] != "failed_call":
            self._backends.add(describe(row.get("backend") or {}))
        if not 1 <= row["run"] <= self._runs or self._is_done(slot):
            return
        self._attempts[slot] += 1
        self._kinds[slot] = failure["kind"]
        self._failures.pop(slot, None)
        if failure["kind"] == "failed_call":
            self._failures[slot] = failure["reason"]
            return
        self._signs["cut off"] += failure["kind"] == "cut_off"
        self._signs["other expected"] += row.get("expected", ABSENT) != prompt.expected
        self._signs["no tokens"] += row.get("input_tokens") == row.get("output_tokens") == 0
        if response_id := str(row.get("response_id") or ""):
            self._signs["same id"] += response_id in self._response_ids
            self._response_ids.add(response_id)

    def _is_done(self, slot: Slot) -> bool:
        return self._kinds.get(slot, "failed_call") != "failed_call"

    def missing(self, seed: int | None) -> list[Call]:
        """The calls still to make, prompt by prompt."""
        return [
            Call(
                prompt=prompt,
                temperature=temperature,
                run=run,
                # One seed for every run would ask for the same reply each time.
                seed=None if seed is None else int(digest([seed, *slot]), 16) % 2**31,
                attempt=self._attempts[slot] + 1,
            )
            for prompt in self._prompts.values()
            for temperature in self._temperatures
            for run in range(1, self._runs + 1)
            if not self._is_done(slot := (prompt.id, temperature, run))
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
        self, call: Call, reply: Reply, seconds: float, backend: dict[str, Any], hide: Redactor
    ) -> dict[str, Any]:
        """The file's row for a call that has just ended."""
        prompt, failure = call.prompt, None
        if reply.failure is not None:
            reason = hide.message(reply.failure.reason)[:_LONGEST_REASON]
            failure = {"kind": reply.failure.kind, "reason": reason}
        optional = {"seed": call.seed, "response_id": reply.response_id, "backend": backend or None}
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
        if self._failures:
            reasons = Counter(self._failures.values())
            yield (
                f"the call failed in {_runs(len(self._failures))}, counted as invalid until the "
                f"same command tries again{'; most often' if len(reasons) > 1 else ''}: "
                f"{reasons.most_common(1)[0][0]}"
            )


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"
