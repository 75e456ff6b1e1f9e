"""The formulas of docs/maths.md. Every fit and every public function runs on them.

What takes a namespace `xp`, a `Library` or a `TemperedSoftmax` works on the arrays of
any library. The rest serves the solver, on NumPy blocks of shape (classes, rows).
Nothing here checks its input, or writes to it unless its name says so.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ._library import NUMPY, Array, Library, total

# Closer to t = 1 than this, log1p and expm1 are needed. Elsewhere log and exp lose
# about a digit, and are up to 7 times as fast.
NEAR_ONE = 0.099
# Up to this exponent, repeated squaring is cheaper than a log and an exp.
_LARGEST_WHOLE_POWER = 20


def log_t(x: Array, t: float, xp: Any = np) -> Array:
    """Return (x^(1-t) - 1) / (1 - t)."""
    return log_t_of_exp(xp.log(x), t, xp)


def exp_t(x: Array, t: float, xp: Any = np) -> Array:
    """Return [1 + (1 - t) x]₊^(1/(1-t))."""
    return xp.exp(log_of_exp_t(x, t, xp))


def log_t_of_exp(x: Array, t: float, xp: Any = np) -> Array:
    """Return log_t(exp(x)), which stays exact where exp(x) would underflow."""
    if t == 1:
        return x
    if abs(1 - t) < NEAR_ONE:
        return xp.expm1((1 - t) * x) / (1 - t)
    return (xp.exp((1 - t) * x) - 1) / (1 - t)


def log_of_exp_t(x: Array, t: float, xp: Any = np) -> Array:
    """Return log(exp_t(x)) for x ≤ 0, or any x if t ≤ 1; t < 1 is for NumPy only."""
    if t == 1:
        return x
    if t < 1:
        with np.errstate(divide="ignore"):
            return np.log1p(np.maximum((1 - t) * x, -1)) / (1 - t)
    if t - 1 < NEAR_ONE:
        return xp.log1p((1 - t) * x) / (1 - t)
    return xp.log(1 + (1 - t) * x) / (1 - t)


def step_overwriting_p(
    shortfall: Array,
    f: Array,
    p: Array,
    rates: Array,
    bend_factor: float,
    library: Library,
) -> Array:
    """Return Halley's step toward the λ at which f = Σ p makes f^(1-t) equal 1.

    For a step in λ, `shortfall` is (f^(t-1) - 1) / (t - 1), `rates` is p^(t-1), and
    `bend_factor` is t / 2; with 0 it is Newton's step. A factor that `p` and `f` share
    cancels.
    """
    p *= rates
    slope = library.total(p)
    mean_rate = slope / f
    step = shortfall / mean_rate
    if not bend_factor:
        return step
    p *= rates
    bend = library.total(p) / slope - mean_rate
    # The correction is capped, so that it at most doubles Newton's step.
    return step / library.at_least(-bend_factor * bend * step + 1, 0.5)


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


class TemperedSoftmax(Protocol):
    """What the loss asks of p = exp_t(a - λ), however λ was found."""

    @property
    def t(self) -> float:
        """The temperature."""

    @property
    def library(self) -> Library:
        """The library of the arrays."""

    def log(self, at: Array = None) -> Array:
        """Return log p, finite even where p underflows; `at` picks the labels."""

    def power(self, exponent: float) -> Array:
        """Return p^exponent, as a new array."""

    def chain_overwriting(self, residuals: Array) -> Array:
        """Return ∂L/∂a, given the residuals p · ∂L/∂p."""


class Softmax(NamedTuple):
    """The tempered softmax of a NumPy block, with a and λ measured from max a."""

    t: float
    activations: NDArray
    normalizer: NDArray
    probabilities: NDArray
    rates: NDArray | None  # p^(t-1), which is d log p / d(a - λ); None where t = 1
    library: Library = NUMPY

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

    def chain_overwriting(self, residuals: NDArray) -> NDArray:
        """Return ∂L/∂a, given the residuals p · ∂L/∂p."""
        if self.rates is not None:
            residuals *= self.rates
        escort = self.times_rates(self.probabilities)
        return subtract_escort(residuals, escort, total(escort), NUMPY)


def subtract_escort(g: Array, escort: Array, mass: Array, library: Library) -> Array:
    """Subtract e Σ g from g, where e = escort / mass ∝ p^t is the gradient of λ."""
    g -= escort * (library.total(g) / mass)
    return g


def loss_and_gradient(p: TemperedSoftmax, c: Array, t1: float) -> tuple[Array, Array]:
    """Return each row's loss L for its class c, and ∂L/∂a."""
    powers, log_p = p.power(2 - t1), p.log(at=c)
    losses = class_losses(p.library, powers, log_p, t1)
    # (p - y) p^(1-t1) differs from p^(2-t1) only at the label.
    at_label = _label_power(p.library.xp, log_p, t1)
    return losses, _gradient(p, p.library.subtract_at_labels(powers, c, at_label), t1)


def expected_loss_and_gradient(
    p: TemperedSoftmax, y: Array, t1: float
) -> tuple[Array, Array, Array]:
    """Return Σ y_c L_c over the classes c, its gradient in a, and its gradient in y.

    At t1 = 1 it is the cross entropy. It is linear in y, which may hold class weights.
    """
    library, powers, log_p = p.library, p.power(2 - t1), p.log()
    by_class = class_losses(library, powers, log_p, t1)
    # Only at t1 = 1 can a loss be infinite, and then it must not be multiplied by 0.
    counted = library.xp.where(y == 0, 0, by_class) if t1 == 1 else by_class
    powers *= library.total(y)
    powers -= y if t1 == 1 else y * _label_power(library.xp, log_p, t1)
    return library.total(y * counted), _gradient(p, powers, t1), by_class


def least_expected_loss(y: NDArray, t1: float) -> NDArray:
    """Return Σ y_c L_c at p = y. The Bregman divergence is the excess over this."""
    return total(y * log_t(np.where(y > 0, y, 1), t1)) / (t1 - 2)


def class_losses(library: Library, powers: Array, log_p: Array, t1: float) -> Array:
    """Return L_c = (Σ p^(2-t1) - 1) / (2 - t1) - log_t1 p_c."""
    return (library.total(powers) - 1) / (2 - t1) - log_t_of_exp(log_p, t1, library.xp)


def _label_power(xp: Any, log_p: Array, t1: float) -> Array:
    """Return p^(1-t1), which at t1 = 1 is 1 even where p is 0."""
    return xp.ones_like(log_p) if t1 == 1 else xp.exp((1 - t1) * log_p)


def _gradient(p: TemperedSoftmax, residuals: Array, t1: float) -> Array:
    # At t1 = t2 = 1 the residuals are p - y, whose sum is zero already.
    return residuals if t1 == p.t == 1 else p.chain_overwriting(residuals)


def gauss_newton(p: Softmax, t1: float) -> tuple[NDArray, NDArray, NDArray]:
    """Return h, e and v of each row's curvature, diag(h) - v·eᵀ - e·vᵀ."""
    h = p.times_rates(p.times_rates(p.power(2 - t1)))  # p^(2·t2-t1)
    escort = p.times_rates(p.probabilities)
    e = escort * (1 / total(escort))
    return h, e, h - e * (total(h) / 2)


def smooth_labels(y: NDArray, share: float, like: NDArray) -> NDArray:
    """Return a block of probabilities, with `share` spread over the other classes."""
    k = len(like)
    y = (np.arange(k)[:, None] == y if y.ndim == 1 else y).astype(like.dtype, order="C")
    return (1 - share) * y + share / (k - 1) * (1 - y) if share else y


def activation_unit(n_classes: int, t2: float) -> float:
    """Return k^(t2-1): the activation that moves a uniform p as 1 does at t2 = 1."""
    return float(n_classes) ** (t2 - 1)


def power_of_rate(exponent: float, t: float) -> int:
    """Return the small whole n with p^exponent = (p^(t-1))^n, or 0 if there is none."""
    if t <= 1:
        return 0
    power = exponent / (t - 1)
    whole = round(power)
    is_whole = abs(power - whole) < 1e-14 * power
    return whole if is_whole and 0 < whole <= _LARGEST_WHOLE_POWER else 0


def whole_power(base: Array, exponent: int) -> Array:
    """Return base^exponent as a new array, by repeated squaring."""
    if exponent <= 2:
        return base * (base if exponent == 2 else 1)
    if exponent % 2:
        result = whole_power(base, exponent - 1)
        result *= base
    else:
        result = whole_power(base, exponent // 2)
        result *= result
    return result
