import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import special

from sk_bitempered.loss import (
    exp_t,
    log_t,
    tempered_log_softmax,
    tempered_normalizer,
    tempered_sigmoid,
    tempered_softmax,
)

TEMPERATURES = [0.05, 0.5, 0.9, 1 - 1e-12, 1, 1 + 1e-12, 1.0001, 1.2, 1.37, 2, 4, 10]
ROWS = [[0.0, 0.3], [-1000.0, 1000.0], [-0.5, 0.1, 2.0], [1000.0, 999.0, -1000.0, 0.0]]


@pytest.mark.parametrize("t", TEMPERATURES)
def test_log_and_exp_match_the_oracle(t):
    x = [0.01, 0.5, 1.0, 1.1]
    assert_allclose(log_t(x, t), oracle.floats([oracle.log_t(v, t) for v in x]), 1e-12)
    x = [-1000.0, -3.0, 0.0, 0.1]
    assert_allclose(exp_t(x, t), oracle.floats([oracle.exp_t(v, t) for v in x]), 1e-11)


@pytest.mark.parametrize("row", ROWS)
@pytest.mark.parametrize("t", TEMPERATURES)
def test_softmax_matches_the_oracle(row, t):
    exact = oracle.softmax(row, t)
    assert_allclose(tempered_softmax(row, t), oracle.floats(exact), rtol=0, atol=1e-12)
    shift = float(oracle.normalizer(row, t))
    assert_allclose(tempered_normalizer(row, t), shift, rtol=1e-12, atol=1e-12)
    if t >= 1:
        logs = oracle.floats([oracle.log_t(p, 1) for p in exact])
        assert_allclose(tempered_log_softmax(row, t), logs, rtol=1e-12, atol=1e-12)


def test_known_values():
    assert_allclose(
        tempered_softmax([[10] + [0] * 9], 2)[0], [0.31622777] + [0.07597469] * 9, 1e-7
    )
    assert_allclose(
        tempered_softmax([[4, -3, -6]], 4)[0], [0.41235244, 0.30495036, 0.2826972], 1e-7
    )
    assert tempered_softmax([-5, 0.1, 2], 0.5)[0] == 0


@pytest.mark.parametrize("n_classes", [1, 2, 3, 10, 1000])
@pytest.mark.parametrize("t", [0.01, 0.3, 0.99, 1, 1.01, 1.5, 4, 10, 30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_sum_to_one(n_classes, t, dtype):
    random = np.random.default_rng(0)
    spreads = np.logspace(-6, 8, 60)[:, None]
    rows = (random.normal(size=(60, n_classes)) * spreads).astype(dtype)
    probabilities = tempered_softmax(rows, t)
    assert probabilities.dtype == dtype
    assert probabilities.min() >= 0
    # The log-probabilities are not rescaled, so they show whether λ has converged.
    totals = np.exp(tempered_log_softmax(rows, t)).sum(axis=1)
    assert_allclose(totals, 1, atol=1e-4 if dtype == np.float32 else 1e-11)


@pytest.mark.parametrize("n_classes", [2, 10, 1000])
@pytest.mark.parametrize("t", [1, 1 + 1e-12, 1.2, 2, 4])
def test_the_two_normalisers_agree(n_classes, t):
    rows = 10 * np.random.default_rng(0).normal(size=(20, n_classes))
    textbook = tempered_normalizer(rows, t, method="fixed_point")
    assert_allclose(tempered_normalizer(rows, t), textbook, rtol=1e-11)


def test_temperature_one_is_the_usual_softmax():
    rows = 5 * np.random.default_rng(0).normal(size=(4, 3000, 5))
    assert_allclose(tempered_softmax(rows, 1), special.softmax(rows, axis=-1))
    assert_allclose(tempered_normalizer(rows, 1), special.logsumexp(rows, axis=-1))
    assert_allclose(tempered_sigmoid(rows, 1), special.expit(rows))


@pytest.mark.parametrize(
    "function",
    [log_t, exp_t, tempered_sigmoid, tempered_log_softmax, tempered_normalizer],
)
def test_float32_is_kept_and_input_is_not_written(function):
    rows = np.array([[0.1, 0.5], [1, 0.2]], np.float32)
    rows.flags.writeable = False
    assert function(rows, np.float64(1.5)).dtype == np.float32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tempered_softmax([0, np.nan], 2), "NaN"),
        (lambda: tempered_softmax([0, 1], 0), "t must be in the range"),
        (lambda: tempered_softmax([0, 1], np.nan), "t must be in the range"),
        (lambda: tempered_softmax(1.0, 2), "last axis"),
        (lambda: tempered_softmax([0, 1], 5000), "too high"),
        (lambda: tempered_normalizer([0, 1], 2, method="newton"), "method"),
        (lambda: tempered_normalizer([0, 1], 0.5, method="fixed_point"), "fixed_point"),
        (lambda: log_t(-1, 0.5), "negative"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
