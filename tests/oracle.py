"""The formulas of docs/maths.md, slowly and plainly, at 60 digits."""

import mpmath
import numpy as np
from mpmath import mpf

mpmath.mp.dps = 60


def log_t(x, t):
    return mpmath.log(x) if t == 1 else (mpf(x) ** (1 - mpf(t)) - 1) / (1 - mpf(t))


def exp_t(x, t):
    if t == 1:
        return mpmath.exp(x)
    return max(1 + (1 - mpf(t)) * x, mpf(0)) ** (1 / (1 - mpf(t)))


def normalizer(row, t, counts=None):
    """Bisect, between the largest activation and where it has probability 1/k."""
    counts = counts or [1] * len(row)
    low = mpf(max(row))
    high = low - log_t(mpf(1) / sum(counts), t)
    for _ in range(190):
        middle = (low + high) / 2
        if mpmath.fdot(counts, [exp_t(a - middle, t) for a in row]) > 1:
            low = middle
        else:
            high = middle
    return low


def softmax(row, t):
    shift = normalizer(row, t)
    return [exp_t(a - shift, t) for a in row]


def loss(row, y, t1, t2):
    total = mpf(0)
    for p, share in zip(softmax(row, t2), map(mpf, y), strict=True):
        if share:
            total += share * (log_t(share, t1) - log_t(p, t1))
        total -= (share ** (2 - mpf(t1)) - p ** (2 - mpf(t1))) / (2 - mpf(t1))
    return total


def gradient(row, y, t1, t2):
    step = mpf(10) ** -18

    def moved(j, by):
        return loss([mpf(a) + by * (i == j) for i, a in enumerate(row)], y, t1, t2)

    return [(moved(j, step) - moved(j, -step)) / (2 * step) for j in range(len(row))]


def gradient_by_groups(row, counts, label, t1, t2):
    """Return the gradient where `counts[j]` classes have the activation `row[j]`.

    The group `label` is one class. The loss and Σ p are differentiated numerically,
    in the activations and in λ, and joined by the implicit function theorem.
    """
    t1, point = mpf(t1), [*map(mpf, row), normalizer(row, t2, counts)]

    def loss_and_sum(j, by):
        *a, shift = (x + by * (i == j) for i, x in enumerate(point))
        p = [exp_t(x - shift, t2) for x in a]
        powers = mpmath.fdot(counts, [x ** (2 - t1) for x in p])
        value = (powers - 1) / (2 - t1) - log_t(p[label], t1)
        return mpmath.matrix([value, mpmath.fdot(counts, p)])

    with mpmath.workdps(120):
        step = mpf(10) ** -25
        *in_a, in_shift = (
            (loss_and_sum(j, step) - loss_and_sum(j, -step)) / (2 * step)
            for j in range(len(point))
        )
        return [
            (slopes[0] - in_shift[0] * slopes[1] / in_shift[1]) / count
            for slopes, count in zip(in_a, counts, strict=True)
        ]


def floats(values):
    return np.array(values, dtype=float)
