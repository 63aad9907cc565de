"""DeBERTa-v3's classifier as an ONNX graph, built from its safetensors file without torch.

The model is that of He et al., "DeBERTa" (2021) and "DeBERTaV3" (2023). It adds two terms to
attention: each query against the key of a relative position, and each key against its query.
Three things make this graph quicker than a general implementation: the positions' keys and
queries are projected once, at loading; a batch uses only the positions that its length reaches;
and the last layer computes only the first token, which is all that the classifier reads.
The layers' own products may run on integers; see `quantised`.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sted.models import quantised
from sted.models.cache import recall
from sted.models.runtime import Session

_Shapes = dict[str, tuple[int, ...]]

_INTEGERS, _SCALES = " as integers", " scales"  # ends of the names of a quantised weight's parts
_FLOATS = {"F32": "<f4", "F16": "<f2"}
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
    """The loaded classifier."""

    def __init__(self, config: dict[str, Any], weights_file: Path, *, integers: bool) -> None:
        tensors = _map_tensors(weights_file)
        # The word table is most of the file, and a run touches few of its rows.
        self._words = tensors["deberta.embeddings.word_embeddings.weight"]
        self._position_rows = _position_rows(config)
        shapes = {name: array.shape for name, array in tensors.items()}
        graph, names = _cached_graph(config, shapes, integers)
        weights = {}
        for name in names:
            if name in tensors:
                weights[name] = np.require(tensors[name], np.float32, "A")
            elif name.endswith(_INTEGERS):
                whole = name.removesuffix(_INTEGERS)
                weights[name], weights[whole + _SCALES] = quantised.quantise(tensors[whole])
        self._session = Session(graph, weights, cpu_only=integers)

    def logits(self, rows: Sequence[Sequence[int]]) -> np.ndarray:
        """The (n, labels) logits for rows of token ids."""
        return self._session.map(self._forward, rows)

    def _forward(self, ids: np.ndarray) -> np.ndarray:
        batch, length = ids.shape
        rows = self._position_rows[:length, :length]
        first, end = int(rows.min()), int(rows.max()) + 1
        offsets = np.arange(length, dtype=np.int32) * (end - first) - first
        inputs = {
            "words": self._words[ids.ravel()].astype(np.float32, copy=False),
            "batch": np.array([batch], np.int64),
            "first_row": np.array([first], np.int64),
            "end_row": np.array([end], np.int64),
            # Where the term for query i and key j lies in a flattened (token, position) table.
            "by_query": (rows + offsets[:, None]).ravel(),
            "by_key": (rows + offsets[None, :]).ravel(),
        }
        return self._session.run(inputs)


def _cached_graph(
    config: dict[str, Any], shapes: _Shapes, integers: bool
) -> tuple[bytes, list[str]]:
    """The graph and the names of its weights. Importing onnx takes longer than loading those."""

    def build(_: list[str]) -> list[bytes]:
        graph = _Graph(config, shapes, integers)
        model = graph.build()
        return [json.dumps(list(graph.weights)).encode() + b"\n" + model]

    code = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    precision = quantised.PRECISION if integers else "float"
    [stored] = recall(f"graph {code} {precision}", [json.dumps([config, shapes])], build)
    names, _, model = stored.partition(b"\n")
    return model, json.loads(names)


def _map_tensors(path: Path) -> dict[str, np.ndarray]:
    """Views of the file's tensors. The safetensors library would copy each one."""
    data = np.memmap(path, mode="r").view(np.ndarray)
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if entry.get("dtype") in _FLOATS:
            begin, end = entry["data_offsets"]
            values = data[start + begin : start + end].view(_FLOATS[entry["dtype"]])
            tensors[name] = values.reshape(entry["shape"])
    return tensors


def _position_rows(config: dict[str, Any]) -> np.ndarray:
    """The position table's row for each query and key: exact nearby, logarithmic farther off."""
    window, buckets = config["max_position_embeddings"], config["position_buckets"]
    near = buckets // 2
    offset = np.subtract.outer(np.arange(window), np.arange(window))
    distance = np.abs(offset)
    farness = np.log(np.maximum(distance, near) / near) / np.log((window - 1) / near)
    bucket = np.where(distance <= near, distance, np.ceil(farness * (near - 1)) + near)
    return np.clip(np.sign(offset) * bucket + buckets, 0, 2 * buckets - 1).astype(np.int32)


class _Graph:
    """Writes the nodes. A value is its name; states have the shape (batch * length, width)."""

    def __init__(self, config: dict[str, Any], shapes: _Shapes, integers: bool) -> None:
        import onnx

        self._onnx = onnx
        self._shapes = shapes
        self._layers = config["num_hidden_layers"]
        self._width = config["hidden_size"]
        self._heads = config["num_attention_heads"]
        self._head_width = self._width // self._heads
        self._epsilon = config.get("layer_norm_eps", 1e-7)
        self._nodes: list[Any] = []
        self._dense = self._integer_linear if integers else self._linear
        self._quantised: dict[str, tuple[str, str]] = {}
        self.weights: _Shapes = {}

    def build(self) -> bytes:
        """The serialised model. It leaves out the tensors that `weights` lists."""
        states = self._norm("words", "deberta.embeddings.LayerNorm")
        table = self._weight("deberta.encoder.rel_embeddings.weight")
        positions = self._norm(table, "deberta.encoder.LayerNorm")
        each_head = self._op("Concat", "batch", self._ints(self._heads, 1), axis=0)
        lookups = [self._op("Expand", name, each_head) for name in ("by_query", "by_key")]
        for layer in range(self._layers - 1):
            states = self._layer(layer, states, states, positions, lookups)

        by_text = self._reshape_batch(states, -1, self._width)
        first = self._op("Slice", by_text, self._ints(0), self._ints(1), self._ints(1))
        length = self._op("Shape", by_text, start=1, end=2)
        lookups = [self._op("Slice", at, self._ints(0), length, self._ints(2)) for at in lookups]
        first = self._reshape(first, -1, self._width)
        first = self._layer(self._layers - 1, first, states, positions, lookups)
        pooled = self._op("Gelu", self._linear(first, "pooler.dense"))
        return self._serialise(self._linear(pooled, "classifier"))

    def _layer(self, number: int, asking: str, states: str, positions: str, at: list[str]) -> str:
        """The new states of the tokens in `asking`, which attend to all of `states`."""
        layer = f"deberta.encoder.layer.{number}"
        attended = self._attention(f"{layer}.attention.self", asking, states, positions, at)
        attended = self._dense(attended, f"{layer}.attention.output.dense")
        asking = self._norm(
            self._op("Add", attended, asking), f"{layer}.attention.output.LayerNorm"
        )
        inner = self._op("Gelu", self._dense(asking, f"{layer}.intermediate.dense"))
        outer = self._dense(inner, f"{layer}.output.dense")
        return self._norm(self._op("Add", outer, asking), f"{layer}.output.LayerNorm")

    def _attention(self, name: str, asking: str, states: str, positions: str, at: list[str]) -> str:
        # Every one of the three terms has a query in it, so the queries carry the scale.
        scale = 1 / math.sqrt(3 * self._head_width)
        queries = self._split_heads(self._dense(asking, f"{name}.query_proj", scale))
        keys = self._split_heads(self._dense(states, f"{name}.key_proj"))
        values = self._split_heads(self._dense(states, f"{name}.value_proj"))
        scores = self._op("MatMul", queries, self._op("Transpose", keys, perm=[0, 1, 3, 2]))
        by_query = self._position_term(queries, self._linear(positions, f"{name}.key_proj"), at[0])
        position_queries = self._linear(positions, f"{name}.query_proj", scale)
        by_key = self._position_term(keys, position_queries, at[1])
        relative = self._op("Reshape", self._op("Add", by_query, by_key), self._op("Shape", scores))
        shares = self._op("Softmax", self._op("Add", scores, relative), axis=-1)
        mixed = self._op("Transpose", self._op("MatMul", shares, values), perm=[0, 2, 1, 3])
        return self._reshape(mixed, -1, self._width)

    def _position_term(self, tokens: str, projected: str, lookup: str) -> str:
        # Up to the slice this is constant, so onnxruntime computes it once.
        table = self._reshape(projected, -1, self._heads, self._head_width)
        table = self._op("Transpose", table, perm=[1, 2, 0])
        table = self._op("Slice", table, "first_row", "end_row", self._ints(2))
        products = self._reshape(self._op("MatMul", tokens, table), 0, 0, -1)
        return self._op("GatherElements", products, lookup, axis=2)

    def _split_heads(self, states: str) -> str:
        split = self._reshape_batch(states, -1, self._heads, self._head_width)
        return self._op("Transpose", split, perm=[0, 2, 1, 3])

    def _linear(self, states: str, name: str, scale: float = 1.0) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("Gemm", states, weight, bias, transB=1, alpha=scale, beta=scale)

    def _integer_linear(self, states: str, name: str, scale: float = 1.0) -> str:
        outputs, inputs = self._shapes[f"{name}.weight"]
        weight, scales = f"{name}.weight{_INTEGERS}", f"{name}.weight{_SCALES}"
        self.weights |= {weight: (inputs, outputs), scales: (outputs,)}
        if states not in self._quantised:
            self._quantised[states] = self._quantise(states, inputs)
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
        side, rotation = quantised.SIDE, self._constant(quantised.ROTATION)
        rows = self._op("MatMul", self._reshape(states, -1, side), rotation)
        turned = self._op("MatMul", rotation, self._reshape(rows, -1, side, side))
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

    def _weight(self, name: str) -> str:
        self.weights[name] = self._shapes[name]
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
            *(declare(name, tensor.INT64, [1]) for name in ("batch", "first_row", "end_row")),
            *(declare(name, tensor.INT32, ["cells"]) for name in ("by_query", "by_key")),
        ]
        placeholders = [
            tensor(
                name=name,
                data_type=tensor.INT8 if name.endswith(_INTEGERS) else tensor.FLOAT,
                dims=shape,
                data_location=tensor.EXTERNAL,
                external_data=[{"key": "location", "value": "memory"}],
            )
            for name, shape in self.weights.items()
        ]
        outputs = [declare(output, tensor.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, placeholders)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString()
