"""Data and comparisons that many tests share."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from sklearn.datasets import make_classification

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
)
from sk_bitempered.loss import bi_tempered_loss_and_gradient

SMALL_GRID = {"temperatures": [(1, 1), (0.2, 1.2)], "Cs": [0.1, 1.0], "cv": 3}
SEARCHES = [
    partial(BiTemperedClassifierCV, **SMALL_GRID),
    partial(NoiseCorrectedClassifier, **SMALL_GRID),
]
ESTIMATORS = [BiTemperedClassifier, *SEARCHES]


def name_of(factory):
    return getattr(factory, "func", factory).__name__


def make_data(n_classes=3, n_rows=200, n_features=6, seed=0, class_sep=1.0):
    """Return overlapping classes with 5% of labels drawn at random."""
    return make_classification(
        n_rows,
        n_features,
        n_informative=min(n_features, 5),
        n_redundant=0,
        n_classes=n_classes,
        n_clusters_per_class=1,
        flip_y=0.05,
        class_sep=class_sep,
        random_state=seed,
    )


def gaussians(n_rows, sizes, apart, n_features=10, seed=0):
    """Return unit Gaussians on the axes, whose centres are `apart` apart."""
    random = np.random.default_rng(seed)
    y = random.choice(len(sizes), n_rows, p=np.divide(sizes, sum(sizes)))
    centres = np.eye(len(sizes), n_features) * apart / 2**0.5
    return centres[y] + random.normal(size=(n_rows, n_features)), y


def risks(n_rows, slope, intercept=0, seed=0):
    """Return labels drawn from a logistic model of the first of five columns."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 5))
    return X, 1 * (random.logistic(size=n_rows) < slope * X[:, 0] + intercept)


def spoil(y, share, seed=1):
    """Give a share of the rows another class at random."""
    random, k = np.random.default_rng(seed), y.max() + 1
    is_hit = random.random(len(y)) < share
    return np.where(is_hit, (y + random.integers(1, k, len(y))) % k, y)


def assert_same_model(one, other, X, atol=1e-7):
    assert_allclose(one.predict_proba(X), other.predict_proba(X), atol=atol, rtol=0)


def assert_same_coefficients(one, other):
    """Compare fits to within `tol`, whatever intercepts their calibrations add."""
    assert_allclose(one.coef_, other.coef_, atol=3e-3 * np.abs(other.coef_).max())


def at_its_choice(model):
    """Return a classifier with all that a fit has chosen."""
    names = "t1", "t2", "C", "l1_ratio", "column_scale", "score_scale"
    chosen = {name: getattr(model, f"{name}_") for name in names}
    return BiTemperedClassifier(tol=model.tol, **chosen)


def data_term(model, X, y):
    """Return the documented objective's loss term, and its gradient by row."""
    k, t1, t2 = len(model.classes_), model.t1, model.t2
    losses, slopes = bi_tempered_loss_and_gradient(
        model.decision_function(X), y, t1, t2, label_smoothing=model.label_smoothing
    )
    factor = k ** (2 * t2 - t1 - 1)
    return factor * losses.sum(), factor * np.reshape(slopes, (len(y), -1))
