"""What `sted.sample` returns."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Sampled:
    """How far a runs file has come.

    The counts from `answered` to `failed` cover the runs asked for, old and new.

    Attributes:
        path: The runs file.
        model: The model's name in that file.
        n_prompts: Prompts asked, each with all its wordings.
        total_runs: Runs asked for: wordings × temperatures × runs.
        reused: Runs that the file already held.
        calls: Calls made, not counting an SDK's retries; in a dry run, those that would be made.
        answered: Runs with a whole reply, which may or may not be JSON.
        cut_off: Runs that reached a token limit.
        refused: Runs that the model or a filter declined.
        malformed: Runs whose reply can't be an answer, such as a value that holds NaN.
        failed: Runs with no reply. The same call tries again those that the model never saw.
        input_tokens: Tokens of the calls made now, where the provider counts them.
        output_tokens: The same, of the replies.
    """

    path: Path
    model: str
    dry_run: bool
    n_prompts: int
    total_runs: int
    reused: int
    calls: int
    answered: int
    cut_off: int
    refused: int
    malformed: int
    failed: int
    input_tokens: int | None
    output_tokens: int | None
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The attributes as JSON values."""
        return dataclasses.asdict(self) | {"path": str(self.path), "warnings": list(self.warnings)}

    def summary(self) -> str:
        """The counts in words, without the warnings."""
        calls = f"{self.calls:,} call{'' if self.calls == 1 else 's'} to {self.model}"
        reused = f"{self.reused:,} of {self.total_runs:,} runs were already in {self.path}"
        if self.dry_run:
            return f"Would make {calls}; {reused}."
        lines = [f"Made {calls}{f'; {reused}' if self.reused else ''}."]
        if self.input_tokens is not None and self.output_tokens is not None:
            lines.append(f"Tokens: {self.input_tokens:,} in, {self.output_tokens:,} out.")
        counts = {
            "cut off": self.cut_off,
            "refused": self.refused,
            "malformed": self.malformed,
            "failed": self.failed,
        }
        rest = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        lines.append(f"{self.total_runs:,} runs in {self.path}: {self.answered:,} answered{rest}.")
        return "\n".join(lines)
