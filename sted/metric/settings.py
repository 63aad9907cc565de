"""Everything that moves a number, apart from the rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from sted.errors import InputError
from sted.metric.decision import Settler
from sted.metric.signatures import name_of
from sted.models.names import DEFAULT_EMBEDDER, DEFAULT_JUDGE, LEXICAL, judges_named
from sted.version import __version__


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How two values are compared.

    Attributes:
        embedder: A model's name or folder, `bedrock:MODEL`, `openai:MODEL` or `lexical`.
        judge: An entailment model's name or folder; None for no judge; or a function that takes
            two texts and returns the chance, from 0 to 1, that they state the same facts.
        strict: A renamed key or a retyped value is `broken`.
        typed_values: Read strings as numbers, dates, identifiers and code. Off only for ablations.
        formulas: `paper` scores as the STED paper does.
        w: The paper's weight of structure against content.
        theta: The structural similarity at or below which the paper ignores content.
        alpha: The exponent of the paper's `stability_score`.
        settlers: What has the last word on the models' verdicts, such as a person's decisions.
    """

    embedder: str = DEFAULT_EMBEDDER
    judge: str | Callable[[str, str], float] | None = DEFAULT_JUDGE
    strict: bool = False
    typed_values: bool = True
    formulas: Literal["default", "paper"] = "default"
    w: float = 0.5
    theta: float = 0.3
    alpha: float = 20.0
    settlers: tuple[Settler, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.embedder, str) or not self.embedder:
            raise InputError(f"embedder must be a model's name or folder, not {self.embedder!r}")
        if not (self.judge is None or isinstance(self.judge, str) or callable(self.judge)):
            raise InputError(f"judge must be a name, a function or None, not {self.judge!r}")
        if not (isinstance(self.settlers, list | tuple) and all(map(callable, self.settlers))):
            raise InputError(f"settlers must be a list of functions, not {self.settlers!r}")
        object.__setattr__(self, "settlers", tuple(self.settlers))
        if self.formulas not in ("default", "paper"):
            raise InputError(f"formulas must be 'default' or 'paper', not {self.formulas!r}")
        for name in ("w", "theta"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {getattr(self, name)!r}")
        if not self.alpha > 0:
            raise InputError(f"alpha must be above 0, not {self.alpha!r}")

    @classmethod
    def fast(cls, **changes: Any) -> "Settings":
        """No judge: prose is decided by its words and its embedding."""
        changes.setdefault("judge", None)
        return cls(**changes)

    @classmethod
    def lexical(cls, **changes: Any) -> "Settings":
        """No model and no network: prose is decided by its words alone."""
        return cls.fast(**{"embedder": LEXICAL, **changes})

    @classmethod
    def paper(cls, **changes: Any) -> "Settings":
        """The published STED formulas."""
        return cls.fast(**{"formulas": "paper", **changes})

    @property
    def signature(self) -> str:
        """The version, the models and every setting that is in force."""
        parts = [f"sted:{__version__}", f"formulas:{self.formulas}", f"embedder:{self.embedder}"]
        if self.formulas == "paper":
            parts += [f"w:{self.w:g}", f"theta:{self.theta:g}"]
        else:
            judge = judges_named(self.judge) if isinstance(self.judge, str) else self.judge
            parts += [f"judge:{name_of(judge)}", f"typed:{_yes(self.typed_values)}"]
        parts += [f"settler:{name_of(settler)}" for settler in self.settlers]
        return "|".join([*parts, f"strict:{_yes(self.strict)}", f"alpha:{self.alpha:g}"])


def as_settings(settings: Settings | None) -> Settings:
    if settings is None:
        return Settings()
    if not isinstance(settings, Settings):
        raise InputError(f"settings must be a sted.Settings, not {settings!r}")
    return settings


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
