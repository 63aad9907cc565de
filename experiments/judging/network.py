"""DeBERTa-v3 in torch, frozen, with the low-rank adapters that `train` fits.

It computes what `sted.models.deberta` does. On a CPU it trains about twice as fast as the general
implementation, since it projects the positions once and keeps only the first token at the end.
"""

import json
import math
from collections.abc import Sequence
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

from sted.models.deberta import position_rows
from sted.models.names import PINNED_REVISIONS
from sted.models.pairs import ROLES
from sted.models.quantised import ROTATION

_MATRICES = (
    *("attention.self.value_proj", "attention.output.dense", "intermediate.dense", "output.dense"),
    *("attention.self.query_proj", "attention.self.key_proj"),
)
_ROTATION = torch.from_numpy(ROTATION)
_LABELS = ("entailment", "neutral", "contradiction")  # become same, detail and conflict


class Network:
    """`adapter` holds all that is trained, under the names that `sted.models.deberta` reads.

    Args:
        matrices: How many of each layer's `_MATRICES` get an adapter.
    """

    def __init__(self, model: str, frozen_layers: int, rank: int = 8, matrices: int = 4) -> None:
        def path(file: str) -> str:
            return hf_hub_download(model, file, revision=PINNED_REVISIONS.get(model))

        with open(path("config.json"), encoding="utf-8") as file:
            config = json.load(file)
        self.tokenizer_file = path("tokenizer.json")
        self._weights = {k: v.float() for k, v in load_file(path("model.safetensors")).items()}
        self._layers = [f"deberta.encoder.layer.{n}" for n in range(config["num_hidden_layers"])]
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._config = config
        self.adapter: dict[str, torch.Tensor] = {}
        self._products: dict[str, tuple[_Product, _Product]] = {}
        table = self._weights["deberta.encoder.rel_embeddings.weight"]
        table = self._norm(table, "deberta.encoder.LayerNorm")
        self._positions = {
            name: self._split_heads(self._linear(table, name)[None])[0]
            for layer in self._layers
            for name in (f"{layer}.attention.self.query_proj", f"{layer}.attention.self.key_proj")
        }
        for name in (f"{layer}.{part}" for layer in self._layers for part in _MATRICES):
            weight = self._weights.pop(f"{name}.weight")
            self._products[name] = _Product(weight), _Product(weight.T)
        for layer in self._layers[frozen_layers:]:
            self.adapter[f"{layer}.roles"] = torch.zeros(ROLES, config["hidden_size"])
            for part in _MATRICES[:matrices]:
                outputs, inputs = self._products[f"{layer}.{part}"][0].shape
                self.adapter[f"{layer}.{part}.down"] = torch.randn(rank, inputs) / math.sqrt(inputs)
                self.adapter[f"{layer}.{part}.up"] = torch.zeros(outputs, rank)
        order = [{k.lower(): v for k, v in config["label2id"].items()}[name] for name in _LABELS]
        for name in ("classifier.weight", "classifier.bias"):
            head = self._weights[name][order]
            # The fourth output, the same answer, begins as entailment against contradiction.
            self.adapter[name] = torch.cat([head, (head[:1] - head[2:]) / 2])
        self.adapter["pointer"] = torch.zeros(config["hidden_size"])
        for tensor in self.adapter.values():
            tensor.requires_grad_()

    def logits(
        self, rows: Sequence[Sequence[tuple[int, int]]]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """For rows of token ids with their roles: the (n, 4) logits, and where a conflict lies.

        The second has a logit for each token, of which the first stands for no conflict.
        """
        length = max(map(len, rows))
        padded = torch.tensor([[*row, *[(0, 0)] * (length - len(row))] for row in rows])
        ids, roles = padded.unbind(-1)
        is_padding = torch.arange(length) >= torch.tensor(list(map(len, rows)))[:, None]
        mask = is_padding[:, None, None].float() * -1e4
        states = self._weights["deberta.embeddings.word_embeddings.weight"][ids]
        states = self._norm(states, "deberta.embeddings.LayerNorm")
        roles = functional.one_hot(roles, ROLES).float()
        for layer in self._layers:
            if f"{layer}.roles" in self.adapter:
                states = states + roles @ self.adapter[f"{layer}.roles"]
            if layer == self._layers[-1]:
                places = states @ self.adapter["pointer"] + mask[:, 0, 0]
            asking = states[:, :1] if layer == self._layers[-1] else states
            attended = self._attention(f"{layer}.attention.self", asking, states, mask)
            attended = self._linear(attended, f"{layer}.attention.output.dense")
            states = self._norm(attended + asking, f"{layer}.attention.output.LayerNorm")
            inner = functional.gelu(self._linear(states, f"{layer}.intermediate.dense"))
            outer = self._linear(inner, f"{layer}.output.dense")
            states = self._norm(outer + states, f"{layer}.output.LayerNorm")
        pooled = functional.gelu(self._linear(states[:, 0], "pooler.dense"))
        weight, bias = self.adapter["classifier.weight"], self.adapter["classifier.bias"]
        return functional.linear(pooled, weight, bias), places

    def _attention(
        self, name: str, asking: torch.Tensor, states: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        queries = self._split_heads(self._linear(asking, f"{name}.query_proj"))
        keys = self._split_heads(self._linear(states, f"{name}.key_proj"))
        values = self._split_heads(self._linear(states, f"{name}.value_proj"))
        length = states.shape[1]
        rows = torch.from_numpy(position_rows(self._config, length)[: length + asking.shape[1] - 1])
        by_query = _by_offset(queries, self._positions[f"{name}.key_proj"][:, rows.flip(0)])
        by_key = _by_offset(keys, self._positions[f"{name}.query_proj"][:, rows])
        scores = (queries @ keys.mT).add_(by_query).add_(by_key.mT)
        shares = torch.add(mask, scores, alpha=1 / math.sqrt(3 * keys.shape[-1])).softmax(-1)
        return (shares @ values).transpose(1, 2).flatten(2)

    def _split_heads(self, states: torch.Tensor) -> torch.Tensor:
        return states.unflatten(-1, (self._heads, -1)).transpose(1, 2)

    def _linear(self, states: torch.Tensor, name: str) -> torch.Tensor:
        bias = self._weights[f"{name}.bias"]
        if name not in self._products:
            return functional.linear(states, self._weights[f"{name}.weight"], bias)
        rows = states.flatten(0, -2)
        result = _Frozen.apply(rows, *self._products[name]).add_(bias)
        if f"{name}.up" in self.adapter:
            result.addmm_(rows @ self.adapter[f"{name}.down"].T, self.adapter[f"{name}.up"].T)
        return result.unflatten(0, states.shape[:-1])

    def _norm(self, states: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, self._epsilon)


class _Product:
    """Multiplies rows by a fixed matrix in integers, four times as fast as in floats.

    Both are first turned by one rotation, for the reason that `sted.models.quantised` gives.
    """

    def __init__(self, weight: torch.Tensor) -> None:
        self.shape = weight.shape
        turned, scales = _turned(weight)
        integers = turned.round_().to(torch.int8)
        self._integers = torch.ops.onednn.qlinear_prepack(integers, None)
        self._scales = scales.flatten()

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        turned, scales = _turned(rows)
        integers = turned.add_(128.5).to(torch.uint8)
        weight = self._integers, self._scales, torch.zeros(1, dtype=torch.int64)
        plain_floats: Any = None, 1.0, 0, torch.float32, "none", [], ""
        product = torch.ops.onednn.qlinear_pointwise(integers, 1.0, 128, *weight, *plain_floats)
        return product.mul_(scales)


def _turned(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The rotated rows, each scaled to lie within 127, and their scales."""
    turned = (rows.reshape(-1, len(_ROTATION)) @ _ROTATION).view(rows.shape)
    scales = torch.maximum(turned.amax(1, True), -turned.amin(1, True)) / 127 + 1e-30
    return turned.mul_(1 / scales), scales


class _Frozen(torch.autograd.Function):
    """A layer whose weights need no gradient: one product forwards, and one backwards."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, ahead: _Product, back: _Product) -> torch.Tensor:
        context.back = back
        return ahead(rows)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.back(gradients[0]), None, None


def _by_offset(tokens: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """Each token against each position; row i is shifted, so that column j is token j's."""
    batch, heads, length, width = tokens.shape
    products = tokens.transpose(0, 1).reshape(heads, -1, width) @ positions.mT
    offsets = positions.shape[1]
    shape = (batch, heads, length, offsets - length + 1)
    strides = (length * offsets, batch * length * offsets, offsets - 1, 1)
    return products.as_strided(shape, strides, length - 1)
