"""DeBERTa-v3's classifier as an ONNX graph, built from its safetensors file without torch.

The model is that of He et al., "DeBERTa" (2021) and "DeBERTaV3" (2023). It adds two terms to
attention: each query against the key of a relative position, and each key against its query.
Three things make this graph quicker than a general implementation: the positions' keys and
queries are projected once, beforehand; a batch uses only the positions that its length reaches;
and the last layer computes only the first token, which is all that the classifier reads.
A tuned judge's adapter is merged into the weights, and its layers' products run on integers; see
`quantised`.
"""

import hashlib
import json
import math
import os
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub.constants import HF_ASSETS_CACHE
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from sted.models import quantised
from sted.models.runtime import Session

Tensors = dict[str, np.ndarray]

_TYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "U8": "u1"}
_HEADS_TOGETHER = 4
_WORDS = "deberta.embeddings.word_embeddings.weight"
# Each setting that changes the computation: its value in DeBERTa-v3, and its value if absent.
_ARCHITECTURE = {
    "model_type": ("deberta-v2", None),
    "relative_attention": (True, False),
    "share_att_key": (True, False),
    "position_biased_input": (False, True),
    "norm_rel_ebd": ("layer_norm", "none"),
    "type_vocab_size": (0, 0),
    "conv_kernel_size": (0, 0),
    "hidden_act": ("gelu", "gelu"),
    "pooler_hidden_act": ("gelu", "gelu"),
}


def is_deberta_v3(config: dict[str, Any]) -> bool:
    """Whether the graph computes what transformers would for this configuration."""
    terms = config.get("pos_att_type") or []
    return (
        all(config.get(key, absent) == value for key, (value, absent) in _ARCHITECTURE.items())
        and set(terms.split("|") if isinstance(terms, str) else terms) == {"c2p", "p2c"}
        and config.get("position_buckets", -1) > 0
        and config.get("max_relative_positions", -1) < 1
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
    )


class Deberta:
    """The loaded classifier. With an adapter it is a tuned judge, and runs on integers."""

    def __init__(self, config: dict[str, Any], weights_file: Path, adapter: Path | None) -> None:
        tensors = _map_tensors(weights_file)
        # The word table is most of the file, and a run touches few of its rows.
        self._words = tensors[_WORDS]
        self._config = config
        built = _tuned(config, tensors, adapter) if adapter else _Graph(config, tensors, {}).build()
        self._session = Session(built.pop("graph").tobytes(), built, cpu_only=bool(adapter))

    def logits(self, rows: Sequence[Sequence[tuple[int, int]]]) -> np.ndarray:
        """The (n, outputs) logits for rows of token ids with their roles."""
        return self._session.map(self._forward, rows)

    def _forward(self, tokens: np.ndarray) -> np.ndarray:
        batch, length, _ = tokens.shape
        places = np.arange(length, dtype=np.int32)
        rows = position_rows(self._config, length)[np.subtract.outer(places, places) + length - 1]
        first, end = int(rows.min()), int(rows.max()) + 1
        offsets = places * (end - first) - first
        inputs = {
            "words": self._words[tokens[..., 0].ravel()].astype(np.float32, copy=False),
            "roles": tokens[..., 1].ravel(),
            "batch": np.array([batch], np.int64),
            "first_row": np.array([first], np.int64),
            "end_row": np.array([end], np.int64),
            # Where the term for query i and key j lies in a flattened (token, position) table.
            "by_query": (rows + offsets[:, None]).ravel(),
            "by_key": (rows + offsets[None, :]).ravel(),
        }
        return self._session.run(inputs)


def _tuned(config: dict[str, Any], tensors: Tensors, adapter: Path) -> Tensors:
    """The graph and weights of a tuned judge. They take seconds to build, so a file keeps them."""
    parts = (adapter, Path(__file__), Path(quantised.__file__))
    digest = hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()[:16]
    folder = Path(HF_ASSETS_CACHE, "sted", adapter.stem)
    for path in folder.glob(f"{digest}-*.safetensors"):
        with suppress(OSError, ValueError):
            if path.stem.endswith(_checksum(kept := _map_tensors(path))):
                return kept
    built = _Graph(config, tensors, load_file(adapter)).build()
    with suppress(OSError, SafetensorError):  # without the file, only the next start is slower
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        save_file(built, unfinished := folder / f"{os.getpid()}.part")
        unfinished.replace(folder / f"{digest}-{_checksum(built)}.safetensors")
    return built


def _checksum(tensors: Tensors) -> str:
    return f"{sum(zlib.crc32(each.data) for each in tensors.values()):x}"


def _map_tensors(path: Path) -> Tensors:
    """Views of the file's tensors. The safetensors library would copy each one."""
    data = np.memmap(path, mode="r").view(np.ndarray)
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if entry.get("dtype") in _TYPES:
            begin, end = entry["data_offsets"]
            values = data[start + begin : start + end].view(_TYPES[entry["dtype"]])
            tensors[name] = values.reshape(entry["shape"])
    return tensors


def position_rows(config: dict[str, Any], length: int) -> np.ndarray:
    """The position table's row for each offset within `length`: exact nearby, then logarithmic."""
    window, buckets = config["max_position_embeddings"], config["position_buckets"]
    near = buckets // 2
    offset = np.arange(1 - length, length)
    distance = np.abs(offset)
    farness = np.log(np.maximum(distance, near) / near) / np.log((window - 1) / near)
    bucket = np.where(distance <= near, distance, np.ceil(farness * (near - 1)) + near)
    return np.clip(np.sign(offset) * bucket + buckets, 0, 2 * buckets - 1).astype(np.int32)


class _Graph:
    """Writes the nodes. A value is its name; states have the shape (batch * length, width)."""

    def __init__(self, config: dict[str, Any], tensors: Tensors, adapter: Tensors) -> None:
        import onnx

        self._onnx = onnx
        self._tensors = tensors | adapter
        self._layers = config["num_hidden_layers"]
        self._width = config["hidden_size"]
        self._heads = config["num_attention_heads"]
        self._head_width = self._width // self._heads
        self._together = math.gcd(self._heads, _HEADS_TOGETHER)
        self._epsilon = config.get("layer_norm_eps", 1e-7)
        self._nodes: list[Any] = []
        self._dense = self._integer_linear if adapter else self._linear
        self._quantised: dict[str, tuple[str, str]] = {}
        self._weights: Tensors = {}

    def build(self) -> Tensors:
        """The weights by their names in the graph, and the serialised model as `graph`."""
        states = self._norm("words", "deberta.embeddings.LayerNorm")
        each_head = self._op("Concat", "batch", self._ints(self._together, 1), axis=0)
        lookups = [self._op("Expand", name, each_head) for name in ("by_query", "by_key")]
        for layer in range(self._layers - 1):
            states = self._with_roles(layer, states)
            states = self._layer(layer, states, states, lookups)

        states = self._with_roles(self._layers - 1, states)
        by_text = self._reshape_batch(states, -1, self._width)
        first = self._op("Slice", by_text, self._ints(0), self._ints(1), self._ints(1))
        length = self._op("Shape", by_text, start=1, end=2)
        lookups = [self._op("Slice", at, self._ints(0), length, self._ints(2)) for at in lookups]
        first = self._reshape(first, -1, self._width)
        first = self._layer(self._layers - 1, first, states, lookups)
        pooled = self._op("Gelu", self._linear(first, "pooler.dense"))
        graph = self._serialise(self._linear(pooled, "classifier"))
        return self._weights | {"graph": np.frombuffer(graph, np.uint8)}

    def _with_roles(self, number: int, states: str) -> str:
        name = f"deberta.encoder.layer.{number}.roles"
        if name not in self._tensors:
            return states
        return self._op("Add", states, self._op("Gather", self._weight(name), "roles"))

    def _layer(self, number: int, asking: str, states: str, at: list[str]) -> str:
        """The new states of the tokens in `asking`, which attend to all of `states`."""
        layer = f"deberta.encoder.layer.{number}"
        attended = self._attention(f"{layer}.attention.self", asking, states, at)
        attended = self._dense(attended, f"{layer}.attention.output.dense")
        asking = self._norm(
            self._op("Add", attended, asking), f"{layer}.attention.output.LayerNorm"
        )
        inner = self._op("Gelu", self._dense(asking, f"{layer}.intermediate.dense"))
        outer = self._dense(inner, f"{layer}.output.dense")
        return self._norm(self._op("Add", outer, asking), f"{layer}.output.LayerNorm")

    def _attention(self, name: str, asking: str, states: str, at: list[str]) -> str:
        # Every one of the three terms has a query in it, so the queries carry the scale.
        scale = 1 / math.sqrt(3 * self._head_width)
        projected = [
            self._reshape_batch(self._dense(*each), -1, self._heads, self._head_width)
            for each in (
                (asking, f"{name}.query_proj", scale),
                (states, f"{name}.key_proj"),
                (states, f"{name}.value_proj"),
            )
        ]
        tables = (
            self._positions(f"{name}.key_proj", 1.0),
            self._positions(f"{name}.query_proj", scale),
        )
        mixed = []
        # A few heads at a time, so that their scores stay in the processor's cache.
        for first in range(0, self._heads, self._together):
            heads = slice(first, first + self._together)
            queries, keys, values = (self._some_heads(each, heads) for each in projected)
            scores = self._op("MatMul", queries, self._op("Transpose", keys, perm=[0, 1, 3, 2]))
            terms = map(self._position_term, (queries, keys), [x[heads] for x in tables], at)
            relative = self._op("Reshape", self._op("Add", *terms), self._op("Shape", scores))
            shares = self._op("Softmax", self._op("Add", scores, relative), axis=-1)
            mixed.append(self._op("MatMul", shares, values))
        joined = self._op("Transpose", self._op("Concat", *mixed, axis=1), perm=[0, 2, 1, 3])
        return self._reshape(joined, -1, self._width)

    def _positions(self, name: str, scale: float) -> np.ndarray:
        """The relative positions, projected: shape (heads, head width, positions)."""
        rows = self._floats("deberta.encoder.rel_embeddings.weight")
        rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(
            rows.var(1, keepdims=True) + self._epsilon
        )
        rows *= self._floats("deberta.encoder.LayerNorm.weight")
        rows += self._floats("deberta.encoder.LayerNorm.bias")
        projected = scale * (rows @ self._floats(f"{name}.weight").T + self._floats(f"{name}.bias"))
        return projected.T.reshape(self._heads, self._head_width, -1)

    def _position_term(self, tokens: str, positions: np.ndarray, lookup: str) -> str:
        table = self._weight(f"positions_{len(self._weights)}", positions)
        table = self._op("Slice", table, "first_row", "end_row", self._ints(2))
        products = self._reshape(self._op("MatMul", tokens, table), 0, 0, -1)
        return self._op("GatherElements", products, lookup, axis=2)

    def _some_heads(self, states: str, heads: slice) -> str:
        bounds = map(self._ints, (heads.start, heads.stop, 2))
        return self._op("Transpose", self._op("Slice", states, *bounds), perm=[0, 2, 1, 3])

    def _linear(self, states: str, name: str, scale: float = 1.0) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("Gemm", states, weight, bias, transB=1, alpha=scale, beta=scale)

    def _integer_linear(self, states: str, name: str, scale: float = 1.0) -> str:
        matrix = self._floats(f"{name}.weight")
        if f"{name}.up" in self._tensors:
            matrix = matrix + self._floats(f"{name}.up") @ self._floats(f"{name}.down")
        names = f"{name}.integers", f"{name}.scales"
        weight, scales = map(self._weight, names, quantised.quantise(matrix))
        if states not in self._quantised:
            self._quantised[states] = self._quantise(states, matrix.shape[1])
        integers, largest = self._quantised[states]
        step = self._constant(np.float32(scale / quantised.LARGEST_STATE))
        zero = self._constant(np.uint8(128))
        product = self._op(
            "MatMulIntegerToFloat", integers, weight, step, scales, zero, domain="com.microsoft"
        )
        bias = self._op("Mul", self._weight(f"{name}.bias"), self._constant(np.float32(scale)))
        return self._op("Add", self._op("Mul", product, largest), bias)

    def _quantise(self, states: str, width: int) -> tuple[str, str]:
        """Each token's turned state as bytes, and the size of its largest channel."""
        blocks = self._reshape(states, -1, len(quantised.ROTATION))
        turned = self._op("MatMul", blocks, self._constant(quantised.ROTATION))
        turned = self._reshape(turned, -1, width)
        largest = self._op("ReduceMax", self._op("Abs", turned), self._ints(1))
        step = self._constant(np.float32(1 / quantised.LARGEST_STATE))
        shares = self._op("Div", turned, largest)
        return self._op("QuantizeLinear", shares, step, self._constant(np.uint8(128))), largest

    def _norm(self, states: str, name: str) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("LayerNormalization", states, weight, bias, epsilon=self._epsilon)

    def _reshape(self, value: str, *shape: int) -> str:
        return self._op("Reshape", value, self._ints(*shape))

    def _reshape_batch(self, value: str, *shape: int) -> str:
        return self._op("Reshape", value, self._op("Concat", "batch", self._ints(*shape), axis=0))

    def _ints(self, *values: int) -> str:
        return self._op("Constant", value_ints=values)

    def _constant(self, value: Any) -> str:
        return self._op("Constant", value=self._onnx.numpy_helper.from_array(np.asarray(value)))

    def _floats(self, name: str) -> np.ndarray:
        return np.require(self._tensors[name], np.float32, "A")

    def _weight(self, name: str, values: np.ndarray | None = None) -> str:
        self._weights[name] = self._floats(name) if values is None else np.ascontiguousarray(values)
        return name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _serialise(self, output: str) -> bytes:
        helper, tensor = self._onnx.helper, self._onnx.TensorProto
        declare = helper.make_tensor_value_info
        inputs = [
            declare("words", tensor.FLOAT, ["tokens", self._width]),
            declare("roles", tensor.INT64, ["tokens"]),
            *(declare(name, tensor.INT64, [1]) for name in ("batch", "first_row", "end_row")),
            *(declare(name, tensor.INT32, ["cells"]) for name in ("by_query", "by_key")),
        ]
        placeholders = [
            tensor(
                name=name,
                data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
                dims=values.shape,
                data_location=tensor.EXTERNAL,
                external_data=[{"key": "location", "value": "memory"}],
            )
            for name, values in self._weights.items()
        ]
        outputs = [declare(output, tensor.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, placeholders)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString()
