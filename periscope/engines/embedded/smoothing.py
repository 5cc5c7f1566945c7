"""Rescale a T5 decoder so that int8 keeps its scores, without changing what it computes.

At the first answer token a few channels are tens of times larger than the rest, whatever the input,
and rounding to their range erases the others. Each such channel is shrunk where it is made and
enlarged where it is used, as in SmoothQuant (Xiao et al. 2023). One pass of the start token, with
no input to attend to, shows which they are.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Weights = Callable[[str], Vector]

_ORDINARY = 2  # times the median channel; only larger ones are shrunk, by the root of their excess


def smoothed(weights: Weights, layers: int) -> Weights:
    """The same model, with flatter activations."""
    made: dict[str, Vector | float] = defaultdict(lambda: 1.0)
    used: dict[str, Vector | float] = defaultdict(lambda: 1.0)

    def flatten(values: Vector, maker: str, *users: str) -> Vector:
        scale = np.sqrt(np.maximum(np.abs(values) / (_ORDINARY * np.median(np.abs(values))), 1))
        made[f"{maker}.weight"] = 1 / scale
        used.update({f"{user}.weight": scale for user in users})
        return values

    def norm(name: str, *users: str) -> Vector:
        return flatten(weights(f"{name}.weight") * state / np.sqrt(np.mean(state**2)), name, *users)

    def times(name: str, values: Vector) -> Vector:
        return np.asarray(weights(f"{name}.weight") @ values)

    state = weights("shared.weight")[0].copy()
    for at in (f"decoder.block.{index}.layer" for index in range(layers)):
        q, k, v, o = (f"{at}.0.SelfAttention.{part}" for part in "qkvo")
        state += times(o, times(v, norm(f"{at}.0.layer_norm", q, k, v)))
        norm(f"{at}.1.layer_norm", f"{at}.1.EncDecAttention.q")
        gate, up, down = (f"{at}.2.DenseReluDense.{part}" for part in ("wi_0", "wi_1", "wo"))
        normed = norm(f"{at}.2.layer_norm", gate, up)
        gated = times(gate, normed)
        gelu = gated * (1 + np.tanh(0.7979 * (gated + 0.044715 * gated**3))) / 2
        state += times(down, gelu * times(up, normed))
    norm("decoder.final_layer_norm", "lm_head")
    return lambda name: weights(name) * made[name] * used[name]
