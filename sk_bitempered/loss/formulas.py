"""The formulas of docs/maths.md. Every fit and every public function runs on them.

Arrays are blocks of shape (classes, rows), so that sums over the classes run along
contiguous memory. Nothing here checks its input, or writes to it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Closer to t = 1 than this, log1p and expm1 are needed. Elsewhere log and exp lose
# about a digit, and are up to 7 times as fast.
_NEAR_ONE = 0.099
# Up to this exponent, repeated squaring is cheaper than a log and an exp.
_LARGEST_WHOLE_POWER = 20


def log_t(x: NDArray, t: float) -> NDArray:
    """Return (x^(1-t) - 1) / (1 - t)."""
    return log_t_of_exp(np.log(x), t)


def exp_t(x: NDArray, t: float) -> NDArray:
    """Return [1 + (1 - t) x]₊^(1/(1-t))."""
    return np.exp(log_of_exp_t(x, t))


def log_t_of_exp(x: NDArray, t: float) -> NDArray:
    """Return log_t(exp(x)), which stays exact where exp(x) would underflow."""
    if t == 1:
        return x
    if abs(1 - t) < _NEAR_ONE:
        return np.expm1((1 - t) * x) / (1 - t)
    return (np.exp((1 - t) * x) - 1) / (1 - t)


def log_of_exp_t(x: NDArray, t: float) -> NDArray:
    """Return log(exp_t(x)) for x ≤ 0, or for any x if t ≤ 1."""
    if t == 1:
        return x
    if t < 1:
        with np.errstate(divide="ignore"):
            return np.log1p(np.maximum((1 - t) * x, -1)) / (1 - t)
    if t - 1 < _NEAR_ONE:
        return np.log1p((1 - t) * x) / (1 - t)
    return np.log(1 + (1 - t) * x) / (1 - t)


def fixed_point_normalizer(a: NDArray, t: float) -> NDArray:
    """Return the λ with Σ exp_t(a - λ) = 1, by Murphy's Algorithm 10.2, for t ≥ 1.

    Z rises to its limit, so it has converged once rounding stops it rising.
    Fits find the same λ in fewer passes: see normalizer.py.
    """
    mu = a.max(axis=0)
    Z = np.ones_like(mu)
    while True:
        risen = exp_t(Z ** (1 - t) * (a - mu), t).sum(axis=0)
        if not (risen > Z).any():
            return mu - log_t(1 / Z, t)
        Z = np.maximum(Z, risen)


class Softmax(NamedTuple):
    """The tempered softmax p = exp_t(a - λ), with a and λ measured from max a."""

    t: float
    activations: NDArray
    normalizer: NDArray
    probabilities: NDArray
    rates: NDArray | None  # p^(t-1), which is d log p / d(a - λ); None where t = 1

    def log(self, at: NDArray | None = None) -> NDArray:
        """Return log p, finite even where p underflows; `at` picks flat positions."""
        a = self.activations if at is None else self.activations.take(at)
        return log_of_exp_t(a - self.normalizer, self.t)

    def rescaled(self) -> NDArray:
        """Return p over its sum, so that rounding leaves no entry above 1."""
        return self.probabilities / total(self.probabilities)

    def power(self, exponent: float) -> NDArray:
        """Return p^exponent, as a new array."""
        if exponent == 1:
            return self.probabilities.copy()
        if self.rates is not None and (whole := power_of_rate(exponent - 1, self.t)):
            return whole_power(self.rates, whole) * self.probabilities
        if self.rates is not None and (whole := power_of_rate(exponent, self.t)):
            return whole_power(self.rates, whole)
        return np.exp(exponent * self.log())

    def times_rates(self, block: NDArray) -> NDArray:
        """Return block · p^(t-1)."""
        return block if self.rates is None else block * self.rates


def loss_and_gradient(p: Softmax, y: NDArray, t1: float) -> tuple[NDArray, NDArray]:
    """Return each row's loss L, and ∂L/∂a; y is class indices or probabilities."""
    powers = p.power(2 - t1)
    if y.ndim == 1:
        c = np.multiply(y, len(y), dtype=np.intp) + np.arange(len(y))  # flat positions
        log_p = p.log(at=c)
        losses = (total(powers) - 1) / (2 - t1) - log_t_of_exp(log_p, t1)
        residuals = powers  # (p - y) p^(1-t1) differs from it only at the label
        residuals.ravel()[c] -= np.exp((1 - t1) * log_p)
    else:
        log_p, log_y = p.log(), np.log(np.where(y > 0, y, 1))
        losses = total(
            y * (log_t_of_exp(log_y, t1) - log_t_of_exp(log_p, t1))
            - (y * np.exp((1 - t1) * log_y) - powers) / (2 - t1)
        )
        residuals = powers - y * np.exp((1 - t1) * log_p)
    if t1 == p.t == 1:
        return losses, residuals  # p - y, whose sum is zero

    g = p.times_rates(residuals)  # (p - y) p^(t2-t1)
    escort = p.times_rates(p.probabilities)  # e ∝ p^t2
    return losses, g - escort * (total(g) / total(escort))


def gauss_newton(p: Softmax, t1: float) -> tuple[NDArray, NDArray, NDArray]:
    """Return h, e and v of each row's curvature, diag(h) - v·eᵀ - e·vᵀ."""
    h = p.times_rates(p.times_rates(p.power(2 - t1)))  # p^(2·t2-t1)
    escort = p.times_rates(p.probabilities)
    e = escort * (1 / total(escort))
    return h, e, h - e * (total(h) / 2)


def gradient_variance(p: Softmax, h: NDArray, e: NDArray, t1: float) -> NDArray:
    """Return each row's expected ‖∂L/∂a‖², were its label drawn from p."""
    shrink = p.power(1 - t1)
    pulls = p.times_rates(p.probabilities * shrink)  # p^(1+t2-t1)
    mean = pulls - e * total(pulls)
    return total(h * shrink * (1 - 2 * e + total(e * e)) - mean * mean)


def smooth_labels(y: NDArray, share: float, like: NDArray) -> NDArray:
    """Return a block of probabilities, with `share` spread over the other classes."""
    k = len(like)
    y = (np.arange(k)[:, None] == y if y.ndim == 1 else y).astype(like.dtype, order="C")
    return (1 - share) * y + share / (k - 1) * (1 - y) if share else y


def activation_unit(n_classes: int, t2: float) -> float:
    """Return k^(t2-1): the activation that moves a uniform p as 1 does at t2 = 1."""
    return float(n_classes) ** (t2 - 1)


def total(block: NDArray) -> NDArray:
    """Sum over the classes, as a product: BLAS does it twice as fast as `sum`."""
    return _ones(len(block), block.dtype).dot(block)


@lru_cache(maxsize=16)
def _ones(length: int, dtype: np.dtype) -> NDArray:
    return np.ones(length, dtype)


@lru_cache(maxsize=64)
def power_of_rate(exponent: float, t: float) -> int:
    """Return the small whole n with p^exponent = (p^(t-1))^n, or 0 if there is none."""
    if t <= 1:
        return 0
    power = exponent / (t - 1)
    whole = round(power)
    is_whole = abs(power - whole) < 1e-14 * power
    return whole if is_whole and 0 < whole <= _LARGEST_WHOLE_POWER else 0


def whole_power(base: NDArray, exponent: int) -> NDArray:
    """Return base^exponent as a new array, by repeated squaring."""
    result = base.copy() if exponent == 1 else base
    for bit in bin(exponent)[3:]:
        result = np.square(result, out=None if result is base else result)
        if bit == "1":
            result *= base
    return result
