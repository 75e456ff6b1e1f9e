"""Generated data for the audit's calibration, of kinds that public sets lack."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.datasets import make_moons

N_ROWS = 2_000


class Generated(NamedTuple):
    name: str
    X: np.ndarray
    truth: np.ndarray
    given: np.ndarray


def flip(random: np.random.Generator, y: np.ndarray, share: Any) -> np.ndarray:
    k = y.max() + 1
    others = (y + random.integers(1, k, len(y))) % k
    return np.where(random.random(len(y)) < share, others, y)


def normal_classes(
    random: np.random.Generator, sizes: list[float], apart: float
) -> tuple[np.ndarray, np.ndarray]:
    y = random.choice(len(sizes), N_ROWS, p=np.divide(sizes, sum(sizes)))
    return random.normal(size=(N_ROWS, 10)) + np.eye(10)[y] * apart / 2**0.5, y


def generated_sets() -> Iterator[Generated]:
    random = np.random.default_rng(0)
    for k, apart in product((2, 3, 6), (1, 2.5, 4, 6)):
        X, y = normal_classes(random, [1] * k, apart)
        for share in 0, 0.1, 0.7 * (1 - 1 / k):
            yield Generated("normal", X, y, flip(random, y, share))
        yield Generated("one-sided", X, y, np.where(y == 0, flip(random, y, 0.35), y))

    for k, apart in product((2, 3, 4, 6), (0.3, 0.4, 0.5, 0.6, 0.7)):
        X, y = normal_classes(random, [1] * k, apart)
        yield Generated("faint", X[::2], y[::2], y[::2])

    for sizes, apart in product(([50, 1], [10, 1], [20, 5, 1]), (2.5, 4, 6)):
        X, y = normal_classes(random, sizes, apart)
        for share in 0, 0.03, 0.1:
            yield Generated("uneven", X, y, flip(random, y, share))

    for width, slope, intercept in product((8, 200), (1, 3), (0, -2, -4)):
        X = random.normal(size=(2 * N_ROWS, width))
        scores = X @ random.normal(size=width) * slope / width**0.5 + intercept
        y = 1 * (random.logistic(size=len(X)) < scores)
        yield Generated("overlap", X, y, y)
        if slope > 1:
            yield Generated("overlap", X, y, flip(random, y, 0.05))

    for base, lift, share in product((-4, -2.5), (2, 3), (0.1, 0.3)):  # one strong flag
        X = np.column_stack(
            [random.normal(size=(N_ROWS, 6)), random.random(N_ROWS) < share]
        )
        y = 1 * (random.logistic(size=N_ROWS) < base + lift * X[:, -1] + 0.4 * X[:, 0])
        yield Generated("overlap", X, y, y)
    for top, slope in product((0.2, 0.4), (2, 4)):  # a rate that levels off
        X = random.normal(size=(N_ROWS, 6))
        y = 1 * (random.random(N_ROWS) < top * expit(slope * X[:, 0] - 1))
        yield Generated("overlap", X, y, y)

    for share in 0, 0.1:
        for blur in 0.1, 0.25:
            X, y = make_moons(N_ROWS, noise=blur, random_state=0)
            yield Generated("curved", X, y, flip(random, y, share))
        for size in 50, 150, 500:  # a part of one class that lies beyond another
            X, y = normal_classes(random, [1, 1, 1], 5)
            X[:size], y[:size] = random.normal(size=(size, 10)) + 9 * np.eye(10)[0], 1
            yield Generated("curved", X, y, flip(random, y, share))

    for size, apart, missed in product((0.1, 0.4), (2, 3, 5), (0, 0.4, 0.8)):
        X, y = normal_classes(random, [1 - size, size], apart)
        yield Generated(
            "trusted positives", X, y, y * (random.random(N_ROWS) >= missed)
        )
