"""Whether one text entails or contradicts another, by a model chosen by name."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sted.errors import InputError
from sted.extras import require
from sted.models import language
from sted.models.cache import recall
from sted.models.deberta import Deberta, is_deberta_v3
from sted.models.names import DEFAULT_JUDGE, MULTILINGUAL_JUDGE
from sted.models.quantised import PRECISION
from sted.models.runtime import torch_device
from sted.models.source import Source, folder_stamp
from sted.models.tokens import encodable, is_plain, keeps, load_tokenizer, uncut
from sted.models.usage import counting

__all__ = ["DEFAULT_JUDGE", "LABELS", "Judge", "load_judge"]

LABELS = ("entailment", "neutral", "contradiction")

_LONGEST_WINDOW = 512
_MULTILINGUAL_VOCABULARY = 200_000
_SURELY_SHORT = 500  # ASCII characters, each of which is at most one of the default's 509 tokens
_ADVICE = (
    "Use --fast (Settings.fast() in Python), which needs no judge, or --lexical "
    "(Settings.lexical()), which needs no model, or name a local folder that holds it as the judge."
)
_MULTILINGUAL_ADVICE = (
    "Run once with a network, or copy the Hugging Face cache of a machine that has."
)


class Judge:
    """An entailment model behind the caches. Get one from `load_judge`; threads may share it."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._source = source
        self._lock = threading.Lock()

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """An (n, 3) float32 array: entailment, neutral and contradiction for each pair.

        Args:
            pairs: Each a premise and a hypothesis. A pair too long for the model is cut, so ask
                `fits` first.

        Raises:
            ModelUnavailable: A pair is in no cache, and the model can't be loaded.
        """
        if not len(pairs):
            return np.empty((0, len(LABELS)), np.float32)
        packed = [f"{len(premise)}:{premise}{hypothesis}" for premise, hypothesis in pairs]
        with self._lock:
            rows = recall(f"judgement {self._identity}", packed, self._compute)
        return np.frombuffer(bytearray().join(rows), "<f4").reshape(len(rows), len(LABELS))

    def reads(self, text: str) -> bool:
        """False when `text` has unknown tokens."""
        if self.name == DEFAULT_JUDGE and is_plain(text):
            return True
        return self._hold("keeps", [text], lambda each: keeps(self._tokenizer, each))[0]

    def fits(self, premise: str, hypothesis: str) -> bool:
        """False when the pair is longer than the model's window."""
        text = f"{premise} {hypothesis}"
        if self.name == DEFAULT_JUDGE and len(text) <= _SURELY_SHORT and is_plain(text):
            return True
        return self._hold("fits whole", [text], lambda each: len(self._tokens(each)) < self._room)[
            0
        ]

    def knows(self, word: str) -> bool:
        """Whether `word` is whole in the model's vocabulary, as common words are."""
        return self._hold("knows", [word], self._is_whole)[0]

    def finds_english(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text seems to be English; only an English model can tell."""
        return self._hold(
            f"english {language.VERSION}",
            texts,
            lambda text: language.is_english(text, self._is_whole),
        )

    @cached_property
    def english_only(self) -> bool:
        """A vocabulary can spell other scripts letter by letter without its model knowing them."""
        if self._source.pinned:
            return self.name == DEFAULT_JUDGE
        with self._source.explaining_faults():
            return bool(self._config.get("vocab_size", 0) < _MULTILINGUAL_VOCABULARY)

    def _compute(self, packed: list[str]) -> list[bytes]:
        with counting(pairs=len(packed)), self._source.explaining_faults():
            columns = self._columns
            encodings = [self._encode(*_unpack(pair)) for pair in packed]
            if self._runs_on_onnx:
                logits = self._graph.logits([encoding.ids for encoding in encodings])
            else:
                logits = np.array([self._logits_from_torch(encoding) for encoding in encodings])
            if not np.isfinite(logits).all():
                raise self._source.unavailable("its output is not finite")
        odds = np.exp((logits - logits.max(axis=1, keepdims=True)).astype(np.float64))[:, columns]
        return [row.tobytes() for row in (odds / odds.sum(axis=1, keepdims=True)).astype("<f4")]

    def _hold(self, name: str, texts: Sequence[str], test: Callable[[str], bool]) -> list[bool]:
        """Cached, so that a warm run never loads the tokenizer."""

        def check(new: list[str]) -> list[bytes]:
            with counting(), self._source.explaining_faults():
                return [b"y" if test(each) else b"n" for each in new]

        with self._lock:
            return [row == b"y" for row in recall(f"judge {name} {self._identity}", texts, check)]

    def _is_whole(self, word: str) -> bool:
        return len(self._tokens(word)) == 1

    def _tokens(self, text: str) -> Any:
        return self._tokenizer.encode(encodable(text), add_special_tokens=False)

    def _encode(self, premise: str, hypothesis: str) -> Any:
        first, second = self._tokens(premise), self._tokens(hypothesis)
        if len(first) + len(second) > self._room:
            first = self._cut(premise, max(self._room // 2, self._room - len(second)))
            second = self._cut(hypothesis, self._room - len(first))
        return self._tokenizer.post_process(first, second)

    def _cut(self, text: str, most: int) -> Any:
        # The tokenizer's own truncation keeps the overflow, and pairs each part with every other.
        while len(tokens := self._tokens(text)) > most:
            text = text[: min(tokens.offsets[most][0], len(text) - 1)]
        return tokens

    def _logits_from_torch(self, encoding: Any) -> np.ndarray:
        # One pair at a time, because torch's last digits depend on the batch.
        torch, model = require("torch", "local"), self._torch_model
        inputs = {"input_ids": encoding.ids}
        if getattr(model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = encoding.type_ids
        tensors = {name: torch.tensor([row], device=model.device) for name, row in inputs.items()}
        with torch.inference_mode():
            return model(**tensors).logits[0].cpu().numpy()

    @cached_property
    def _identity(self) -> str:
        whole = f"{self.name}@{self._source.revision}"
        return f"{whole} {PRECISION}" if self._source.pinned else whole

    @cached_property
    def _config(self) -> dict[str, Any]:
        self._source.path("config.json")
        return self._source.settings("config.json")

    @cached_property
    def _columns(self) -> list[int]:
        """Where the model puts each of `LABELS`."""
        labels = {name.lower(): int(at) for at, name in self._config.get("id2label", {}).items()}
        if labels.keys() != set(LABELS):
            raise self._source.unavailable(
                f"a judge's config.json must have the labels {', '.join(LABELS)} in id2label, "
                f"and this one has {', '.join(labels) or 'none'}"
            )
        return [labels[name] for name in LABELS]

    @cached_property
    def _window(self) -> int:
        return min(self._config.get("max_position_embeddings", _LONGEST_WINDOW), _LONGEST_WINDOW)

    @cached_property
    def _room(self) -> int:
        """The tokens that the two texts of a pair may take together."""
        return self._window - self._tokenizer.num_special_tokens_to_add(True)

    @cached_property
    def _runs_on_onnx(self) -> bool:
        source = self._source
        if source.pinned:
            return True
        # The graph reads 16- and 32-bit floats, but numpy has no bfloat16.
        if not is_deberta_v3(self._config) or "bfloat16" in self._config.values():
            return False
        find = source.local if source.has_torch_files() else source.fetch
        return bool(find("tokenizer.json") and find("model.safetensors"))

    @cached_property
    def _tokenizer(self) -> Any:
        if self._runs_on_onnx:
            return load_tokenizer(self._source)
        name, options = self._source.library_arguments()
        tokenizer = require("transformers", "local").AutoTokenizer.from_pretrained(name, **options)
        return uncut(tokenizer.backend_tokenizer)

    @cached_property
    def _graph(self) -> Deberta:
        # Integers are shown to be safe only for the default judges.
        weights = self._source.path("model.safetensors")
        return Deberta(self._config, weights, integers=self._source.pinned)

    @cached_property
    def _torch_model(self) -> Any:
        name, options = self._source.library_arguments()
        loader = require("transformers", "local").AutoModelForSequenceClassification
        return loader.from_pretrained(name, **options).float().to(torch_device())


def _unpack(packed: str) -> tuple[str, str]:
    length, _, texts = packed.partition(":")
    return texts[: int(length)], texts[int(length) :]


def load_judge(name: str = DEFAULT_JUDGE) -> Judge:
    """The judge of that name. Nothing is loaded until it meets a pair that no cache holds.

    Args:
        name: A natural language inference model on the Hugging Face hub, or a local folder.
    """
    if not name.strip():
        raise InputError(f"the judge {name!r} names no model")
    return _judge(name, folder_stamp(name))


@lru_cache(maxsize=4)
def _judge(name: str, stamp: str | None) -> Judge:
    advice = _MULTILINGUAL_ADVICE if name == MULTILINGUAL_JUDGE else _ADVICE
    return Judge(Source(name, stamp, advice=advice))
