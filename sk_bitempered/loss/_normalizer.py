"""Solve for the λ that makes exp_t(a - λ) sum to 1.

Arrays here are blocks of shape (classes, rows), so that sums over classes run along
contiguous memory. They hold *gaps*: each row's largest activation minus the others.
λ is measured from that largest activation.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LARGEST_MULTIPLIED_POWER = 20
# Closer to t = 1 than this, log1p and expm1 are needed. Elsewhere log and exp lose
# about a digit, and are up to 7 times as fast.
_NEAR_ONE = 0.099
_TABLE_END = 36  # exp(-36) is the float64 rounding error
_TABLE_NODES_PER_UNIT = 512


class Softmax(NamedTuple):
    """The tempered softmax of a block, with the by-products that the loss reuses."""

    t: float
    gaps: NDArray
    normalizer: NDArray
    probabilities: NDArray
    rates: NDArray | None  # p^(t-1) = d log p / d(a - λ); None where t = 1

    def log_probabilities(self, at: NDArray | None = None) -> NDArray:
        """Return log p, finite even where p underflows; `at` picks flat positions."""
        gaps = self.gaps if at is None else self.gaps.take(at)
        return log_exp_t(gaps + self.normalizer, self.t, sign=-1.0)

    def power(self, exponent: float) -> NDArray:
        """Return p^exponent as a new array."""
        if exponent == 1:
            return self.probabilities.copy()
        whole = _whole_power(exponent, self.t)
        if whole and self.rates is not None:
            return _multiply_out(self.rates, whole, np.empty_like(self.rates))
        logs = self.log_probabilities()
        logs *= exponent
        return np.exp(logs, out=logs)


def sum_classes(block: NDArray) -> NDArray:
    """Sum over the classes, as a product: BLAS does it twice as fast as `sum`."""
    return _ones(len(block), block.dtype).dot(block)


@lru_cache(maxsize=16)
def _ones(length: int, dtype: np.dtype) -> NDArray:
    return np.ones(length, dtype)


def log_exp_t(x: NDArray, t: float, sign: float = 1.0) -> NDArray:
    """Overwrite x with log(exp_t(sign · x))."""
    if t == 1:
        x *= sign
        return x
    x *= sign * (1 - t)
    if t > 1 and sign < 0:  # the hot path: x ≥ 0, so there is nothing to cut off
        _log1p(x, t)
    else:
        with np.errstate(divide="ignore"):
            _log1p(np.maximum(x, -1, out=x), t)
    x *= 1 / (1 - t)
    return x


def log_t_exp(logs: NDArray, t: float) -> NDArray:
    """Return log_t(exp(logs))."""
    if t == 1:
        return logs
    scaled = (1 - t) * logs
    rise = np.expm1(scaled) if abs(1 - t) < _NEAR_ONE else np.exp(scaled) - 1
    rise *= 1 / (1 - t)
    return rise


def _log1p(x: NDArray, t: float) -> NDArray:
    """Overwrite x with log(1 + x), exact enough to be divided by 1 - t."""
    if abs(1 - t) < _NEAR_ONE:
        return np.log1p(x, out=x)
    x += 1
    return np.log(x, out=x)


def solve_softmax(gaps: NDArray, t: float) -> Softmax:
    """Return the tempered softmax of a block, converged to rounding error."""
    if t == 1:
        probabilities = np.negative(gaps)
        np.exp(probabilities, out=probabilities)
        total = sum_classes(probabilities)
        probabilities *= 1 / total
        return Softmax(t, gaps, np.log(total), probabilities, None)
    if len(gaps) == 2 and t > 1:
        return _iterate(gaps, t, _two_class_start(gaps, t))
    return _iterate(gaps, t, np.zeros(gaps.shape[1], gaps.dtype))


def fixed_point_normalizer(gaps: NDArray, t: float) -> NDArray:
    """Return λ by the textbook iteration, which converges linearly for t ≥ 1."""
    # log Z rises monotonically, so it has converged once rounding stops it rising.
    log_total = np.zeros(gaps.shape[1], gaps.dtype)
    while True:
        shrunk = gaps * np.exp((1 - t) * log_total)
        risen = np.log(np.exp(log_exp_t(shrunk, t, sign=-1.0)).sum(axis=0))
        if not (risen > log_total).any():
            return -log_t_exp(-log_total, t)
        np.maximum(log_total, risen, out=log_total)


def _iterate(gaps: NDArray, t: float, normalizer: NDArray) -> Softmax:
    """Solve f^(1-t) = 1 for f(λ) = Σ p, an equation that is nearly linear in λ."""
    epsilon = float(np.finfo(gaps.dtype).eps)
    whole = _whole_power(1.0, t)
    probabilities, rates = np.empty_like(gaps), np.empty_like(gaps)
    previous_error = np.inf
    while True:
        if whole:
            np.add(gaps, normalizer + whole, out=rates)
            np.divide(whole, rates, out=rates)
            _multiply_out(rates, whole, probabilities)
        else:
            _fill_by_logs(np.add(gaps, normalizer, out=rates), t, probabilities)
        total = sum_classes(probabilities)
        error = np.maximum.reduce(np.abs(total - 1))
        stalled = previous_error <= error < epsilon**0.5
        if stalled or not error > 64 * epsilon:
            return Softmax(t, gaps, normalizer, probabilities, rates)
        previous_error = error

        probabilities *= rates
        slope = sum_classes(probabilities)
        mean_rate = slope / total
        step = log_t_exp(np.log(total, out=total), 2 - t)
        step /= mean_rate
        if t > 1 and error > epsilon**0.5:
            # Halley's correction, capped so that it at most doubles Newton's step.
            probabilities *= rates
            bend = sum_classes(probabilities)
            bend /= slope
            bend -= mean_rate
            bend *= step
            bend *= -t / 2
            bend += 1
            step /= np.maximum(bend, 0.5, out=bend)
        normalizer += step
        np.abs(normalizer, out=normalizer)  # an overshoot must not leave the domain


def _fill_by_logs(depths: NDArray, t: float, probabilities: NDArray) -> None:
    """Fill in p = exp_t(-depth), and overwrite each depth λ - a with p^(t-1)."""
    probabilities[...] = depths
    np.exp(log_exp_t(probabilities, t, sign=-1.0), out=probabilities)
    depths *= t - 1
    depths += 1
    if t > 1:
        np.divide(1, depths, out=depths)
    else:
        np.divide(1, np.maximum(depths, 0, out=depths), out=depths, where=depths > 0)


def _whole_power(exponent: float, t: float) -> int:
    """Return the small whole n with p^exponent = (p^(t-1))^n, or 0 if there is none.

    Usual temperatures have one, and a few products are far cheaper than log and exp.
    """
    if t <= 1:
        return 0
    power = exponent / (t - 1)
    whole = round(power)
    is_whole = abs(power - whole) < 4e-15 * power
    return whole if is_whole and whole <= _LARGEST_MULTIPLIED_POWER else 0


def _multiply_out(base: NDArray, power: int, out: NDArray) -> NDArray:
    """Raise to a whole power by repeated squaring."""
    if power == 1:
        out[...] = base
    result = base
    for bit in bin(power)[3:]:
        result = np.square(result, out=out)
        if bit == "1":
            out *= base
    return out


def _two_class_start(gaps: NDArray, t: float) -> NDArray:
    """Interpolate λ, which for two classes is a function of one gap.

    This is only where the iteration starts, but it usually needs no step from here.
    """
    position = gaps[0] + gaps[1]
    position *= t - 1
    _log1p(position, t)
    position *= _TABLE_NODES_PER_UNIT / (t - 1)
    np.fmin(position, _TABLE_END * _TABLE_NODES_PER_UNIT, out=position)
    nodes = position.astype(np.intp)
    position -= nodes
    cubics = _two_class_table(t, gaps.dtype).take(nodes, axis=0, mode="clip").T
    normalizer = cubics[0] * position
    for coefficient in cubics[1:3]:
        normalizer += coefficient
        normalizer *= position
    normalizer += cubics[3]
    return normalizer


@lru_cache(maxsize=8)
def _two_class_table(t: float, dtype: np.dtype) -> NDArray:
    """Tabulate λ as Hermite cubics, at even steps of -log exp_t(-gap)."""
    nodes = np.arange(_TABLE_END * _TABLE_NODES_PER_UNIT + 2) / _TABLE_NODES_PER_UNIT
    gap = np.expm1(np.minimum((t - 1) * nodes, 700)) / (t - 1)
    exact = _iterate(np.stack([np.zeros_like(gap), gap]), t, np.zeros_like(gap))
    top, other = exact.probabilities * exact.rates
    slopes = -other / (top + other) * (1 + (t - 1) * gap) / _TABLE_NODES_PER_UNIT
    rise, left, right = np.diff(exact.normalizer), slopes[:-1], slopes[1:]
    cubics = [left + right - 2 * rise, 3 * rise - 2 * left - right, left]
    return np.stack([*cubics, exact.normalizer[:-1]], axis=1).astype(dtype)
