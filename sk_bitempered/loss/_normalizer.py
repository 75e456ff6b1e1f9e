"""Solve for the λ that makes exp_t(a - λ) sum to 1, in a handful of passes."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ._formulas import (
    Softmax,
    exp_t,
    log_of_exp_t,
    log_t,
    power_of_rate,
    step_overwriting_p,
    whole_power,
)
from ._library import NUMPY, total

_TABLE_END = 36  # exp(-36) is the float64 rounding error
_TABLE_NODES_PER_UNIT = 512  # at which cubics are exact to that error


def softmax(activations: NDArray, t: float) -> Softmax:
    """Return the tempered softmax of a block, converged to rounding error.

    A block of height 1 holds the scores s of two-class rows (0, s).
    """
    a = _below_maximum(activations)
    if t == 1:
        probabilities = np.exp(a)
        sums = total(probabilities)
        probabilities *= 1 / sums
        return Softmax(t, a, np.log(sums), probabilities, None)
    if len(a) == 2 and t > 1:
        return _halley(a, t, _two_class_start(a[0] + a[1], t))
    return _halley(a, t, np.zeros(a.shape[1], a.dtype))


def _below_maximum(activations: NDArray) -> NDArray:
    if len(activations) > 1:
        return np.subtract(activations, np.maximum.reduce(activations), order="C")
    a = np.empty((2, activations.shape[1]), activations.dtype)
    np.minimum(activations[0], 0, out=a[1])
    np.subtract(a[1], activations[0], out=a[0])
    return a


def _halley(a: NDArray, t: float, normalizer: NDArray) -> Softmax:
    """Solve f^(1-t) = 1 for f(λ) = Σ p, an equation that is nearly linear in λ."""
    epsilon = float(np.finfo(a.dtype).eps)
    previous_error = np.inf
    while True:
        p, rates = _exp_t_and_rates(a, normalizer, t)
        f = total(p)
        error = np.maximum.reduce(np.abs(f - 1))
        is_stalled = previous_error <= error < epsilon**0.5
        if is_stalled or not error > 64 * epsilon:
            return Softmax(t, a, normalizer, p, rates)
        previous_error = error

        newton_will_do = t < 1 or (t - 1) * error**2 <= 64 * epsilon
        bend_factor = 0 if newton_will_do else t / 2
        step = step_overwriting_p(log_t(f, 2 - t), f, p, rates, bend_factor, NUMPY)
        normalizer = np.abs(normalizer + step)  # no overshoot may leave the domain


def _exp_t_and_rates(a: NDArray, normalizer: NDArray, t: float) -> tuple[NDArray, ...]:
    """Return p = exp_t(a - λ) and p^(t-1), which is 1 / (1 + (1 - t)(a - λ))."""
    if whole := power_of_rate(1.0, t):
        rates = (normalizer + whole) - a
        np.divide(whole, rates, out=rates)
        return whole_power(rates, whole), rates
    x = a - normalizer
    base = 1 + (1 - t) * x
    if t > 1:
        return exp_t(x, t), 1 / base
    return exp_t(x, t), np.divide(1, base, out=np.zeros_like(base), where=base > 0)


def _two_class_start(lower: NDArray, t: float) -> NDArray:
    """Interpolate λ, which for two classes is a function of the lower activation.

    This is only where the iteration starts, but it usually needs no step from here.
    """
    position = -_TABLE_NODES_PER_UNIT * log_of_exp_t(lower, t)
    np.fmin(position, _TABLE_END * _TABLE_NODES_PER_UNIT, out=position)
    nodes = position.astype(np.intp)
    position -= np.floor(position)
    cubics = _two_class_table(t, lower.dtype).take(nodes, axis=0, mode="clip").T
    normalizer = cubics[0] * position
    for coefficient in cubics[1:3]:
        normalizer += coefficient
        normalizer *= position
    return normalizer + cubics[3]


@lru_cache(maxsize=8)
def _two_class_table(t: float, dtype: np.dtype) -> NDArray:
    """Tabulate λ as Hermite cubics, at even steps of -log exp_t(-gap)."""
    nodes = np.arange(_TABLE_END * _TABLE_NODES_PER_UNIT + 2) / _TABLE_NODES_PER_UNIT
    gap = np.expm1(np.minimum((t - 1) * nodes, 700)) / (t - 1)
    exact = _halley(np.stack([np.zeros_like(gap), -gap]), t, np.zeros_like(gap))
    top, other = exact.times_rates(exact.probabilities)
    slopes = -other / (top + other) * (1 + (t - 1) * gap) / _TABLE_NODES_PER_UNIT
    rise, left, right = np.diff(exact.normalizer), slopes[:-1], slopes[1:]
    cubics = [left + right - 2 * rise, 3 * rise - 2 * left - right, left]
    return np.stack([*cubics, exact.normalizer[:-1]], axis=1).astype(dtype)
