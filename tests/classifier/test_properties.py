"""Invariances, on seeded random problems."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from support import at_its_choice

from sk_bitempered import BiTemperedClassifier


@st.composite
def problems(draw):
    """Draw data, a function from data to probabilities, and a random generator."""
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n_classes, n_features = draw(st.integers(2, 5)), draw(st.integers(1, 12))
    y = np.arange(draw(st.integers(15, 120))) % n_classes
    X = random.normal(size=(n_classes, n_features))[y]
    X += random.normal(size=X.shape)
    X *= random.random(X.shape) < 0.7
    model = BiTemperedClassifier(
        t1=draw(st.floats(0, 1)),
        t2=draw(st.floats(1, 2)),
        C=draw(st.sampled_from([0.01, 0.3, 3, "auto"])),
        l1_ratio=draw(st.sampled_from([0, 0.5])),
        tol=1e-8,
    )
    return X, y, model, random


def probabilities(model, X, y, weight=None):
    return model.fit(X, y, weight).predict_proba(X)


@given(problems(), st.integers(-12, 12))
def test_probabilities_are_finite_and_sum_to_one(problem, exponent):
    X, y, model, _ = problem
    found = model.fit(X, y).predict_proba(X * 10.0**exponent)
    assert ((found >= 0) & (found <= 1)).all()
    # predict_proba divides by its sum; the logarithms show what the normaliser found.
    unscaled = np.exp(model.predict_log_proba(X * 10.0**exponent))
    assert_allclose(unscaled.sum(axis=1), 1, atol=1e-12)
    assert_allclose(found, unscaled, atol=1e-12)


@given(problems())
def test_row_order_does_not_matter(problem):
    X, y, model, random = problem
    order = random.permutation(len(y))
    expected = probabilities(model, X, y)[order]
    assert_allclose(probabilities(model, X[order], y[order]), expected, atol=1e-5)


@given(problems())
def test_class_names_do_not_matter(problem):
    X, y, model, random = problem
    names = random.permutation(y.max() + 1)
    renamed = probabilities(model, X, names[y].astype(str))
    assert_allclose(renamed[:, names], probabilities(model, X, y), atol=1e-5)


@given(problems(), st.floats(-1e6, 1e6))
def test_shifting_a_column_does_not_matter(problem, shift):
    X, y, model, _ = problem
    shifted = X + shift * (np.arange(X.shape[1]) == 0)
    expected = probabilities(model, X, y)
    if model.l1_ratio:  # the rough fits of a lasso's folds do depend on the offsets
        model = at_its_choice(model)
    assert_allclose(probabilities(model, shifted, y), expected, atol=1e-5)


@given(problems())
def test_weights_equal_repeats(problem):
    X, y, model, random = problem
    repeats = random.integers(0, 4, len(y)) + (np.arange(len(y)) < 5)
    repeated = model.fit(X.repeat(repeats, 0), y.repeat(repeats)).predict_proba(X)
    assert_allclose(probabilities(model, X, y, repeats), repeated, atol=1e-5)


@given(problems())
def test_sparse_equals_dense(problem):
    X, y, model, _ = problem
    expected = probabilities(model, X, y)
    assert_allclose(probabilities(model, sparse.csr_array(X), y), expected, atol=1e-5)
