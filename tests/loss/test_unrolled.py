import numpy as np
import pytest
from numpy.testing import assert_allclose

from sk_bitempered.loss import _unrolled as unrolled
from sk_bitempered.loss._library import NUMPY


def hard_rows(n_classes, t, n_rows=1000):
    """Return groups of equal logits, at gaps of every size that matters, and sizes."""
    random, shape = np.random.default_rng(1), (min(n_classes - 1, 7), n_rows)
    shares = n_classes ** random.random(shape)
    shares[:-1] *= random.random(shape)[:-1] < random.random(n_rows)
    counts = np.floor(np.sort(shares, axis=0) / shares.sum(axis=0) * (n_classes - 1))
    counts[-1] += n_classes - 1 - counts.sum(axis=0)
    gaps = np.exp(random.uniform(-3, (t - 1) * np.log(n_classes) + 6, shape))
    gaps[:, ::2].sort(axis=0)
    return np.vstack([np.zeros(n_rows), -gaps]), np.vstack([np.ones(n_rows), counts])


def top_probability(logits, counts, t):
    """Bisect on the logarithm of max p."""
    low, high = -np.log(counts.sum(axis=0)), np.zeros(logits.shape[1])
    for _ in range(60):
        middle = (low + high) / 2
        p = (np.exp((1 - t) * middle) + (1 - t) * logits) ** (1 / (1 - t))
        is_over = (counts * p).sum(axis=0) > 1
        low, high = np.where(is_over, low, middle), np.where(is_over, middle, high)
    return np.exp(low)


@pytest.mark.parametrize("n_classes", [2, 5, 60, 2000, 50_000, 10**6])
@pytest.mark.parametrize("t", [1.02, 1.1, 1.2, 1.37, 1.8, 2, 3.3, 5, 8, 10])
def test_the_count_of_steps_is_enough_on_the_hardest_rows(n_classes, t, monkeypatch):
    logits, counts = hard_rows(n_classes, t)
    library = NUMPY._replace(total=lambda block: (counts * block).sum(axis=0))
    exact, count_steps = top_probability(logits, counts, t), unrolled.count_steps
    for bits, error in (64, 1e-10), (32, 2e-6):
        steps = count_steps(n_classes, t, bits)
        monkeypatch.setattr(unrolled, "count_steps", lambda *_, steps=steps: steps)
        found = unrolled.UnrolledSoftmax(logits, n_classes, t, library).probabilities()
        assert_allclose(found[0], exact, rtol=error)
