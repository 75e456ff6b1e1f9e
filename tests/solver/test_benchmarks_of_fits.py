"""The benchmarks of few rows and of speed measure what they say."""

import numpy as np
import pandas as pd
import pytest
from few_rows import COLUMNS, draw, summarise
from sklearn.linear_model import LogisticRegression
from speed_peers import distance
from support import make_data

from sk_bitempered import BiTemperedClassifier


def test_a_draw_has_so_many_rows_of_each_class_that_has_them():
    y = np.repeat([0, 1, 2], [20, 3, 9])
    assert np.bincount(y[draw(y, 8, seed=0)]).tolist() == [8, 3, 8]


def test_the_worst_gap_is_that_of_a_set_s_mean():
    ours = [("a", 0.5, 0.9, 0.4), ("a", 0.6, 0.9, 0.6), ("b", 0.9, 0.1, 0.93)]
    tuned = [("a", 0.5, 1.0, 0.5), ("b", 0.92, 1.0, 0.82)]
    rows = [
        (name, 8, method, *figures)
        for method, found in {"ours": ours, "tuned": tuned}.items()
        for name, *figures in found
    ]
    found = summarise(pd.DataFrame(rows, columns=COLUMNS)).loc[8].tolist()
    assert found == pytest.approx([72.5, 71, "-2.0 (b)", 50, 4, 5])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_distance_is_that_from_a_converged_fit(n_classes):
    X, y = make_data(n_classes)
    short, exact = (LogisticRegression(max_iter=n, tol=0).fit(X, y) for n in (2, 999))
    errors = np.abs(short.predict_proba(X) - exact.predict_proba(X)).max(axis=1)
    twin = BiTemperedClassifier(1, 1, C=1)
    excess, error = distance(X, y, short.coef_, short.intercept_, twin)
    assert excess > 0.001
    assert error == pytest.approx(np.quantile(errors, 0.99), abs=1e-3)
