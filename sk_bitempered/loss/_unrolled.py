"""The tempered softmax in a fixed number of steps, for PyTorch, JAX and ONNX.

Nothing here branches on the data. All is measured against a row's most probable class,
because λ grows as k^(t-1) and p^t shrinks as k^(-t), beyond the range of float32.
With n = 1 / (t - 1), a measured from max a, and the offset c = n + λ:

    rates = c / (c - a) = (p / max p)^(t-1),    Z = Σ rates^n = 1 / max p.
"""

from math import ceil, log, sqrt
from typing import Any

from ._formulas import (
    NEAR_ONE,
    log_of_exp_t,
    power_of_rate,
    step_overwriting_p,
    subtract_escort,
    whole_power,
)
from ._library import Array, Library


class UnrolledSoftmax:
    """The tempered softmax of logits, for t ≥ 1. A logit of -inf has probability 0."""

    def __init__(
        self, logits: Array, n_classes: int, t: float, library: Library
    ) -> None:
        self.t, self.library, xp = t, library, library.xp
        top = library.largest(logits)
        a = logits - top
        if t > 1:
            offset = _solve_offset(
                a, xp.full_like(top, 1 / (t - 1)), n_classes, t, library
            )
            self._rates = offset / (offset - a)
        # Near t = 1, a high power of the rates would magnify their rounding error.
        self._log_ratios = None
        if t - 1 < NEAR_ONE:
            scaled = a if t == 1 else a / (offset * (t - 1))
            self._log_ratios = log_of_exp_t(scaled, t, xp)
            self._ratios = xp.exp(self._log_ratios)
        else:
            self._ratios = _power(self._rates, 1.0, t, xp)
        self._Z = library.total(self._ratios)

    def probabilities(self) -> Array:
        """Return p."""
        return self._ratios / self._Z

    def log(self, at: Array = None) -> Array:
        """Return log p, finite even where p underflows; `at` picks the labels."""
        xp, is_logged = self.library.xp, self._log_ratios is not None
        block = self._log_ratios if is_logged else self._rates
        if at is not None:
            block = self.library.at_labels(block, at)
        return (block if is_logged else xp.log(block) / (self.t - 1)) - xp.log(self._Z)

    def power(self, exponent: float) -> Array:
        """Return p^exponent, as a new array."""
        if exponent == 1:
            return self.probabilities()
        if self._log_ratios is None:
            result = _power(self._rates, exponent, self.t, self.library.xp)
        else:
            result = self.library.xp.exp(exponent * self._log_ratios)
        result *= self._Z**-exponent
        return result

    def chain_overwriting(self, residuals: Array) -> Array:
        """Return ∂L/∂a, given the residuals p · ∂L/∂p."""
        escort, mass = self._ratios, self._Z
        if self.t > 1:
            residuals *= self._rates
            escort = escort * self._rates
            mass = self.library.total(escort)
        gradient = _balance(residuals, escort, mass, self.library)
        if self.t > 1:
            gradient *= self._Z ** (1 - self.t)
        return gradient


def times_jacobian(p: Array, v: Array, t: float, library: Library) -> Array:
    """Return the product of v with the softmax's Jacobian, which is symmetric."""
    top = library.largest(p)
    escort = (p / top) ** t
    return _balance(escort * v, escort, library.total(escort), library) * top**t


def count_steps(n_classes: int, t: float, bits: int) -> int:
    """Return how many of Halley's steps find λ to rounding error, on any logits.

    The count grows with the logarithm of λ's range. It is the envelope of the hardest
    rows, on which tests/loss/test_unrolled.py checks it. Convergence is cubic, so one
    more step takes float32's precision to float64's.
    """
    log_range = (t - 1) * log(n_classes)
    for_float32 = max(2, ceil(2 * sqrt(log_range) + log_range / 16))
    return for_float32 if bits <= 32 else for_float32 + 1


def _solve_offset(
    a: Array, offset: Array, n_classes: int, t: float, library: Library
) -> Array:
    """Solve c = n Z^(t-1), which says that max p = exp_t(-λ), from λ = 0."""
    xp, n, limits = library.xp, 1 / (t - 1), library.xp.finfo(a.dtype)
    # An offset this large dwarfs the logits, so it need not grow and overflow.
    most = float(limits.max) * float(limits.eps)
    for _ in range(count_steps(n_classes, t, limits.bits)):
        rates = offset / (offset - a)
        ratios = _power(rates, 1.0, t, xp)
        Z = library.total(ratios)
        # In units of the offset, the step's shortfall is f^(t-1) - 1.
        shortfall = (xp.clip(Z ** (t - 1) * n, n, most) - offset) / offset
        step = step_overwriting_p(shortfall, Z, ratios, rates, n * t / 2, library)
        offset = xp.clip(offset + offset * step, n, most)
    return offset


def _power(rates: Array, exponent: float, t: float, xp: Any) -> Array:
    """Return (p / max p)^exponent, as a new array."""
    if whole := power_of_rate(exponent, t):
        return whole_power(rates, whole)
    logarithm = xp.log(rates)
    logarithm *= exponent / (t - 1)
    return xp.exp(logarithm)


def _balance(g: Array, escort: Array, mass: Array, library: Library) -> Array:
    """Overwrite g with g - e Σ g.

    Where one class holds nearly all of e, its entry cancels to rounding error, which
    can exceed the other entries. That error is the new Σ g, so a repeat removes it.
    """
    g = subtract_escort(g, escort, mass, library)
    return subtract_escort(g, escort, mass, library)
