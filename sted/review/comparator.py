"""Stickler's `LLMComparator`."""

import warnings
from typing import Any

from sted.accuracy.comparators import BaseComparator, as_text
from sted.errors import InputError
from sted.review.referee import Model, Pair, Referee

_SERVICES = ("bedrock:", "openai:", "local:")
_CODE = ("python:", "shell:")


class LLMComparator(BaseComparator):
    """1 where a generative model finds the same facts, else 0. Its answers are cached.

    Args:
        model: Any that `sted.sample` takes. A name with no provider is Bedrock's, as in Stickler.
        eval_guidelines: What else the model should go by.
    """

    def __init__(
        self, model: Model, eval_guidelines: str | None = None, threshold: float | None = None
    ) -> None:
        super().__init__(threshold)
        self.model, self.eval_guidelines = model, eval_guidelines
        if isinstance(model, str) and not model.startswith(_SERVICES + _CODE):
            model = f"bedrock:{model}"
        self._referee = Referee(model, guidelines=eval_guidelines or "")

    def compare(self, reference: Any, prediction: Any) -> float:
        pair = Pair(as_text(reference), as_text(prediction))
        if pair.left == pair.right:
            return 1.0
        (verdict,) = self._referee.verdicts([pair])
        if verdict in (None, "unsure"):
            message = f"{self._referee.name} gave no verdict on a pair, which counts as different"
            warnings.warn(message, stacklevel=2)
        return float(verdict == "same")

    @classmethod
    def _from_config(cls, arguments: dict[str, Any]) -> BaseComparator:
        if str(arguments.get("model")).startswith(_CODE):
            raise InputError("a config is data, so its LLMComparator can't name code to run")
        return cls(**arguments)
