"""The criterion and the folds, against the public loss and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar

from sk_bitempered._selection import deal, deal_counts
from sk_bitempered._selection.criterion import HeldOut
from sk_bitempered.loss import bi_tempered_loss, tempered_softmax
from sk_bitempered.loss._core import Loss


@pytest.mark.parametrize(("t1", "t2"), [(1, 1), (0.6, 1.1), (0.2, 2)])
@pytest.mark.parametrize("shrinkage", [0.5, 1.5, 3, 10])
def test_the_criterion_is_the_least_loss_over_the_stretches(t1, t2, shrinkage):
    random, unit = np.random.default_rng(0), 3 ** (t2 - 1)
    origin, steps = np.array([1, 0, -1.0]), random.normal(0, 2, (500, 3))
    y = random.multinomial(1, tempered_softmax(unit * (origin + steps), t2)).argmax(1)
    weight, steps = random.random(500), steps / shrinkage

    def mean_loss(m):
        losses = bi_tempered_loss(unit * (origin + m * steps), y, t1, t2)
        return 3 ** (1 - t1) * np.average(losses, weights=weight)

    best = minimize_scalar(mean_loss, bounds=(1, 4))
    held_out = HeldOut(y, weight, np.zeros(500, int), 3, np.inf)
    found, m, _ = held_out.criterion(Loss(t1, t2), (origin + steps).T, origin[:, None])
    assert_allclose(found, best.fun, rtol=2e-3)
    assert_allclose(m, best.x, rtol=0.02)


def test_folds_are_stratified_and_keep_units_whole():
    units, y = np.arange(100).repeat(3), np.repeat([0, 1], [240, 60])
    splits = deal(units, y, y >= 0, 5).splits
    for train, test in splits:
        assert np.bincount(y[test]).tolist() == [48, 12]
        assert not set(units[train]) & set(units[test])
    for split, renamed in zip(
        splits, deal(units, 1 - y, y >= 0, 5).splits, strict=True
    ):
        assert_array_equal(split[1], renamed[1])


def test_counts_are_dealt_one_observation_at_a_time():
    counts = np.full(2000, 100.0)
    held_out = deal_counts(np.arange(2000), np.zeros(2000, int), counts, 5).held_out
    assert_allclose(held_out.sum(axis=0), 1)
    assert_allclose((100 * held_out).var(), 100 * 0.2 * 0.8, rtol=0.05)
