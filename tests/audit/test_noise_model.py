import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax

from sk_bitempered._audit.audit import audit_labels
from sk_bitempered._audit.noise import NoiseCost


def test_the_gradient_is_that_of_the_cost():
    random = np.random.default_rng(0)
    probabilities, y = random.dirichlet(np.ones(3), 50), np.arange(50) % 3
    cost = NoiseCost(probabilities, y, random.random(50), random.random(50) < 0.2)
    at = random.normal(size=cost.centre.shape)
    assert_allclose(cost(at)[1], approx_fprime(at, lambda v: cost(v)[0]), atol=1e-6)


def test_a_rare_class_does_not_take_over_a_noisy_region():
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    true = (x < -1).astype(int)
    y = np.where((x > 0.5) & (random.random(len(x)) < 0.3), 2, true)
    probabilities = softmax(np.column_stack([0 * x, -4 * (x + 1), 0.5 * x - 3]), axis=1)
    weight, trusted = np.ones(len(x)), np.zeros(len(x), bool)
    corrections = audit_labels(
        probabilities, y, np.arange(3), weight, trusted
    ).corrections
    in_region = np.bincount(y[x > 0.5], corrections[x > 0.5])
    assert in_region[2] < 2.1 * np.sum(y == 2)
