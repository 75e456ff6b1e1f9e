"""Scorers of the user's, and what the search itself reads off the rows held out."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import get_scorer_names
from support import gaussians, risks

from sk_bitempered import BiTemperedClassifierCV
from sk_bitempered._validation import LocalSet
from sk_bitempered.search import search_by


def search(**options):
    return BiTemperedClassifierCV(temperatures=[(1, 1)], Cs=[1], cv=2, **options)


@pytest.mark.parametrize(
    "scoring",
    [lambda model, X, y: np.mean(model.predict(X) == y), "adjusted_rand_score"],
)
def test_a_scorer_that_takes_no_weights_goes_without(scoring):
    X, y = gaussians(300, [1, 1], 8)
    weight = np.where(np.arange(300) < 100, 0, 2.0)
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        model = search(scoring=scoring).fit(X, np.where(weight > 0, y, 1 - y), weight)
    assert model.best_score_ == 1
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        assert model.score(X, y, weight) == 1


def test_a_scorer_s_own_type_error_is_not_swallowed():
    with pytest.raises(TypeError, match="has no len"):
        search(scoring=lambda *_, **__: len(1)).fit(*risks(50, 1), np.ones(50))


@pytest.mark.parametrize(
    "scoring",
    [
        name
        for name in get_scorer_names()
        if any(map(name.__contains__, ["brier", "log_loss", "f1", "precision", "auc"]))
        and not name.endswith("samples")
    ],
)
def test_no_score_depends_on_the_names_of_two_classes(scoring):
    X, y = gaussians(100, [2, 1], 2)
    expected = search(scoring=scoring).fit(X, y).best_score_
    for names in ["no", "yes"], [1, 2]:
        found = search(scoring=scoring).fit(X, np.array(names)[y]).best_score_
        assert_allclose(found, expected)


def run(X, y):
    data = LocalSet(X, y, None, np.arange(y.max() + 1))
    return search_by(BiTemperedClassifierCV(), X, data, {})


def test_a_search_gives_the_out_of_fold_probabilities_that_it_scored():
    X, y = gaussians(300, [1, 1, 1], 3)
    outcome, model = run(X, y), BiTemperedClassifierCV().fit(X, y)
    assert outcome.best.settings.C == model.C_
    assert_allclose(
        np.mean(outcome.out_of_fold().argmax(axis=1) == y), model.best_score_
    )


def test_the_import_loads_no_progress_bar():
    """In a notebook without widgets, that would warn."""
    program = "import sys, sk_bitempered; print('tqdm.auto' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"
