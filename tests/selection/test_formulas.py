"""The formulas behind C="auto" in docs/maths.md, against plain versions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.special import expit, log_expit
from support import gaussians

from sk_bitempered import BiTemperedClassifier
from sk_bitempered._selection import HeldOut, Path, standard_scale
from sk_bitempered._selection.automatic import Choice
from sk_bitempered._selection.sample import draw_sample
from sk_bitempered._solver import DEFAULT_LOSS, Settings, Trainer
from sk_bitempered._validation import LocalSet, weigh
from sk_bitempered.loss._core import Loss

X, Y = gaussians(300, [1, 1], 2, n_features=4)
SETTINGS = Settings(DEFAULT_LOSS, 0.1, 0.0, 1e-4, 100)


def problem_of(X, weight=None):
    data = LocalSet(X, Y, weight, np.arange(2))
    return Trainer(data, weigh(data, None), True).problem


@pytest.mark.parametrize("r", [0, 0.3, 1])
def test_the_steps_of_the_path(r):
    folds, v = draw_sample(problem_of(X, np.full(300, 5.0))).folds, X.var(axis=0)
    path = Path(folds, SETTINGS._replace(l1_ratio=r))
    for i in 0, 3:
        C = (1 - r) * 4**i / (4 * v.sum()) + r * 2**i / (2 * np.sqrt(300 * v.max()))
        assert_allclose(path.C(i), C / 5)


def test_a_standard_unit_goes_by_the_rows_that_deviate():
    sizes = np.array([1.0, 10, 0.1, 3])
    rare = np.sign(X) * sizes
    rare *= np.arange(300)[:, None] % np.array([3, 5, 7, 9]) == 0
    assert_allclose(standard_scale(problem_of(rare)), sizes / sizes.prod() ** 0.25)
    assert standard_scale(problem_of(rare / sizes * [1, 1.9, 1, 1])) is None


def test_a_mix_of_penalties_is_that_for_unit_variance():
    standard = X / X.std(axis=0)
    model = BiTemperedClassifier(l1_ratio=0.25).fit(10 * standard, Y)
    # In these units the coefficients are a tenth, so the ridge must be ten times more.
    assert_allclose(model.l1_ratio_ / (1 - model.l1_ratio_), 0.25 / 0.75 / 10)


def test_the_regression_is_that_of_a_model_s_scores_on_the_folds():
    shifted = X + 100
    folds = draw_sample(problem_of(shifted)).folds
    fits, model = folds.fit(SETTINGS, None), np.array([[1, -2, 0.5, 0, 50.0]])
    origin = folds.origin(DEFAULT_LOSS)[0, folds.fold]
    theirs = folds.scores(fits.parameters, SETTINGS)[0] - origin
    ours = shifted[folds.problem.rows.subset.rows[folds.rows]] @ model[0, :4]
    slope = np.linalg.lstsq(theirs[:, None], ours + model[0, 4] - origin)[0][0]
    products, offset = folds.regression(fits)
    assert_allclose(np.vdot(products, model) - offset, slope, rtol=1e-5)


@pytest.mark.parametrize(("slope", "expected"), [(0.8, 3), (1.5, 2), (5, 1.5)])
def test_further_rows_lower_the_score_scale_by_the_slope(slope, expected):
    # With a quarter of the rows in the sample, m - 1 falls to a quarter at most.
    choice = Choice(SETTINGS, 3.0, 0.25, (np.ones(2), 1.0))
    assert choice.final_score_scale(np.array([1, slope])) == expected


def test_the_corrected_fit_s_scale_is_a_posterior_mean():
    scores, y = X[:40, 1] - X[:40, 0], Y[:40]
    held_out = HeldOut(y, np.ones(40), np.zeros(40, int), 2, 40, may_shrink=True)

    def likelihood(log_m):
        return np.exp(log_expit(np.exp(log_m) * scores * (2 * y - 1)).sum() + 15)

    ends = -np.log(4), np.log(4)
    mean = quad(lambda t: t * likelihood(t), *ends)[0] / quad(likelihood, *ends)[0]
    found = held_out.criterion(Loss(1, 1), scores[None], np.zeros((1, 1)))[1]
    assert_allclose(found, np.exp(mean), rtol=0.005)  # a step of the grid of m


@pytest.mark.parametrize("mean", [0.011, 0.03])
def test_the_corrected_fit_s_rates_end_within_their_sampling_error(mean):
    held_out = HeldOut(Y, np.full(300, 1e4), np.zeros(300, int), 2, 300)
    scores = np.full((1, 300), np.log(mean / (1 - mean)))
    shift = held_out.toward_rates(Loss(1, 1), scores, np.array([9801.0, 99]))
    most = 0.01 * np.exp(1.645 / np.sqrt(99 + 1))
    # The common class's own bound, of 1.7%, can move the rare one by as much.
    assert_allclose(expit(scores + shift), min(mean, most), rtol=0.017)


@pytest.mark.parametrize("seed", range(3))
def test_a_class_that_X_says_little_about_keeps_its_rate(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(4000, 250))
    y = random.logistic(size=4000) < X.sum(axis=1) * 2.2 / 250**0.5 - 6
    model = BiTemperedClassifier().fit(X, y)
    error = 1 / np.sqrt(y.sum())
    new = model.predict_proba(random.normal(size=X.shape))[:, 1]
    assert_allclose(new.mean(), y.mean(), rtol=error)
    # The optimum itself is beyond that sampling error.
    plain = BiTemperedClassifier(C=model.C_).fit(X, y).predict_proba(X)[:, 1]
    assert plain.mean() > (1 + error) * y.mean()


def test_the_cap_on_a_class_s_rate_allows_for_label_smoothing():
    X, y = gaussians(2000, [19, 1], 1)
    model = BiTemperedClassifier(1, 1, label_smoothing=0.1).fit(X, y)
    smoothed = 0.9 * y.mean() + 0.1 * (1 - y.mean())
    assert_allclose(model.predict_proba(X)[:, 1].mean(), smoothed, rtol=0.01)
