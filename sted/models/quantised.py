"""Weights as small integers, which a CPU multiplies twice as fast as floats.

Each token's state has a scale of its own, so a result doesn't depend on its batch. A few channels
of a state are far larger than the rest, and would take up the whole range. So states and weights
are first turned by the same rotation, which spreads each channel over its block and leaves their
product as it was (Ashkboos et al., "QuaRot", 2024).
"""

from functools import reduce

import numpy as np

# Part of the key of every cached result, so it must change with anything below.
PRECISION = "int8 rotated"
# A block of channels is a square of this side. Turning its rows and then its columns by Hadamard's
# matrix takes an eighth of the work of turning it whole.
SIDE = 16
ROTATION = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 4) / SIDE**0.5).astype(np.float32)
LARGEST_STATE = 127
# One bit less: without VNNI, a CPU adds two products in 16 bits, which must not overflow.
_LARGEST_WEIGHT = 63


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An (outputs, inputs) matrix as (inputs, outputs) integers, and a scale for each output."""
    rows = weight.astype(np.float32).reshape(-1, SIDE) @ ROTATION
    turned = (ROTATION @ rows.reshape(-1, SIDE, SIDE)).reshape(weight.shape)
    scales = np.maximum(np.abs(turned).max(axis=1), 1e-12) / _LARGEST_WEIGHT
    turned /= scales[:, None]
    return np.ascontiguousarray(np.rint(turned, out=turned).astype(np.int8).T), scales
