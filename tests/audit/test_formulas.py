"""The audit's formulas in docs/maths.md, against plain versions and other libraries."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, log_softmax, logit, logsumexp, softmax
from scipy.stats import beta, gmean
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from support import gaussians, spoil

from sk_bitempered import find_label_issues
from sk_bitempered.audit._annotators import EFFECTIVE_TRIALS
from sk_bitempered.audit._labels import audit_labels, check_given_labels, sum_by
from sk_bitempered.audit._noise import calibration
from sk_bitempered.audit._noise.fit import fit_single_labels
from sk_bitempered.audit._noise.objective import NoiseObjective
from sk_bitempered.audit._predictors import Standardised, given_predictions, has_skill
from sk_bitempered.audit._predictors.geometric import class_means, neighbours
from sk_bitempered.audit._predictors.scores import gather
from sk_bitempered.audit._review import update
from sk_bitempered.audit._review.model import ReviewModel, review_inputs

N, K = 240, 3
ROWS = np.arange(N)
X, TRUE = gaussians(N, [3, 2, 1], 4, n_features=5)
Y = spoil(TRUE, 0.1)
SPACE = Standardised(X, np.ones(N))
SPLITS = list(KFold(3).split(X))


def labels_of(y, answers=None, **options):
    return audit_labels(*check_given_labels(y, answers, None), **options)


def predictions_of(labels):
    scores = np.array([X.T[:K], 3 * X.T[:K] + X.T[2:]])
    return gather(["first", "last"], scores, labels)


def test_the_standardised_columns():
    values = X[:201] * (X[:201, :1] > 0.5) ** np.arange(5).clip(max=1)
    centred = values - np.median(values, axis=0)
    for column, found in zip(
        centred.T, Standardised(values, np.ones(201)).rows(slice(None)).T, strict=True
    ):
        deviations = np.abs(column[column != 0])
        # For a normal variable, the geometric mean of |x| is 0.52984 of its deviation.
        spread, idf = gmean(deviations) / 0.52984, 1 - np.log(len(deviations) / 201)
        assert_allclose(found, idf * np.arcsinh(column / (3 * spread)), rtol=1e-4)


def test_the_components_are_near_the_principal_ones():
    wide = np.random.default_rng(0).normal(size=(N, 200))
    wide += np.outer(2 * X[:, 4], np.ones(200))
    space = Standardised(wide, np.ones(N))
    centred = space.rows(slice(None)) - space.rows(slice(None)).mean(axis=0)
    best, found = (np.linalg.svdvals(a) for a in (centred, space.components))
    assert len(found) == 64
    assert_allclose(found[0], best[0], rtol=1e-6)  # it leads by far, so it converges


def test_the_class_means_score_by_squared_distance():
    points = SPACE.rows(slice(None))
    found = class_means(SPACE, sum_by(Y, K).tocsc(), SPLITS)
    for train, test in SPLITS:
        centre = points[train].mean(axis=0, keepdims=True)
        means = [
            np.vstack([points[train][Y[train] == c], centre]).mean(axis=0)
            for c in range(K)
        ]
        expected = -cdist(means, points[test], "sqeuclidean") / 2
        assert_allclose(np.diff(found[:, test], axis=0), np.diff(expected, axis=0))


def test_the_neighbours_vote_by_rank():
    points = SPACE.rows(slice(None)) - SPACE.rows(slice(None)).mean(axis=0)
    length = np.sqrt(np.mean(np.sum(points**2, axis=1)))
    points = np.column_stack([points, np.full(N, length)])
    found = neighbours(SPACE, Y, np.ones(N), K, SPLITS)
    for train, test in SPLITS:
        n_near = int(np.ceil(len(train) / (2 * K)))  # fewer than 30 here
        nearest = cdist(points[test], points[train], "cosine").argsort()[:, :n_near]
        weights = 1 / np.sqrt(np.arange(1, n_near + 1))
        votes = [np.bincount(Y[train][row], weights, K) for row in nearest]
        assert_allclose(found[:, test].T, votes)


def test_informedness_is_the_best_adjusted_balanced_accuracy():
    predictions = predictions_of(labels_of(Y))
    each = [
        balanced_accuracy_score(Y, scores.argmax(axis=0), adjusted=True)
        for scores in predictions.scores
    ]
    assert_allclose(predictions.informedness, max(each))


@pytest.mark.parametrize(("z", "expected"), [(2.25, False), (2.4, True)])
def test_skill_is_a_one_sided_test_at_the_level_of_one_percent(z, expected):
    # A score of ±1 that is right on a share q of n rows has z = (2q - 1) √(n / 2).
    n = 20_000
    y = np.arange(n) % 2
    is_right = np.arange(n) // 2 < (1 + z / np.sqrt(n / 2)) * n / 4
    score = np.where(is_right, 1.0, -1.0) * (2 * y - 1)
    assert has_skill(np.array([[-score, score]]), labels_of(y)) == expected


def test_a_certain_predictor_scores_by_its_confusion_matrix():
    labels = labels_of(Y)
    found = given_predictions("estimator", np.eye(K)[TRUE].T, labels, False).scores[0]
    counts = np.eye(K)[Y].T @ np.eye(K)[TRUE] + np.eye(K) / 2
    shares = (counts / counts.sum(axis=0))[:, TRUE]
    expected = np.log((shares + 1e-6) / labels.frequencies[:, None])
    assert_allclose(found, expected - expected.mean(axis=0), rtol=1e-6)


def plain_cost(variables, scores, labels, has_noise=True):
    """Return the negative log-posterior for one label a row, and the posterior."""
    m, f = len(scores), labels.frequencies
    log_weights, biases, ability, label_bias, confusion = np.split(
        variables, np.cumsum([m, K, 1, K])
    )
    logits = np.tensordot(np.exp(log_weights) / m, scores, 1)
    prior = log_softmax(logits + (biases + np.log(f))[:, None], axis=0)
    cost = np.sum((variables / 2.5) ** 2) / 2
    if not has_noise:
        return cost - prior[labels.vote, ROWS].sum(), None
    eta = np.where(np.eye(K), np.log(19 * (K - 1)) + ability, confusion.reshape(K, K))
    T = softmax(eta + label_bias[:, None], axis=0)  # [label, true]
    joint = prior + np.log(T[labels.vote].T)
    posterior = softmax(joint, axis=0)
    excess = np.log(posterior.mean(axis=1) / (2 * f)).clip(min=0)
    cost += np.bincount(labels.vote) / f @ excess**2
    cost -= np.log(np.diag(T) * f / (T @ f)).sum() / 2
    return cost - logsumexp(joint, axis=0).sum(), posterior


@pytest.mark.parametrize("bias", [0, 10])  # a large one passes the bound on a size
def test_the_noise_model_s_cost(bias):
    labels = labels_of(Y)
    scores = predictions_of(labels).scores
    objective = NoiseObjective(scores, labels, np.ones(1))
    at = np.random.default_rng(0).normal(size=objective.start().shape)
    objective.split(at).biases[2] += bias
    objective.split(at).ability[...] -= bias
    cost, posterior = plain_cost(at, scores, labels)
    assert (posterior[2].mean() > 2 * labels.frequencies[2]) == (bias > 0)
    assert_allclose(objective(at)[0], cost)


def test_the_probability_of_noise_is_schwarz_s_weight():
    labels = labels_of(spoil(TRUE, 0.03))
    scores = predictions_of(labels).scores
    start = np.zeros(2 + K + 1 + K + K * K)
    noisy, clean = (
        minimize(lambda v, n=n: plain_cost(v, scores, labels, n)[0], start).fun
        for n in (True, False)
    )
    found = logit(fit_single_labels(scores, labels, 1)[1])
    # Each fit stops at a relative change of 1e-6, a few hundredths from its minimum.
    assert_allclose(found, clean - noisy - np.log(N) / 2, atol=0.1)


def test_the_calibration_of_one_label_a_row():
    labels = labels_of(Y, trusted=Y == 2)
    predictions, f = predictions_of(labels), labels.frequencies
    objective = NoiseObjective(predictions.scores, labels, np.ones(1))
    at = objective.start()
    P = plain_cost(at, predictions.scores, labels)[1]
    found = calibration.from_labels(predictions, labels, objective.model(at), 0.8)

    z, d = logit(P[Y, ROWS]).clip(-12, 12), 1 - P[Y, ROWS]
    s = 1 / (1 + np.bincount(Y)[Y] * predictions.informedness**2)
    e, joint = 1 - np.sqrt(s), P @ np.eye(K)[Y] + np.eye(K)  # [true, label]
    leads = (np.diag(joint) - (joint * (1 - np.eye(K))).max(axis=1)) / joint.sum(axis=1)
    u = (d @ d / (1 + d.sum())) ** 4 * leads.min() ** 0.25

    def margin(scores):
        logits = scores + np.log(f)[:, None]
        rival = np.where(np.eye(K)[Y].T, -np.inf, logits).max(axis=0)
        return np.arcsinh(logits[Y, ROWS] - rival)

    inputs = [
        1,
        e * margin(X.T[:K]),
        e * margin(3 * X.T[:K] + X.T[2:]),
        e * z,
        e * u * np.arcsinh(z),
        (1 - u) * np.log(K * f[Y]),
        s,
        0.8 * z * (Y != 2) * P[2] / d,
    ]
    for value, expected in zip(found.inputs, inputs, strict=False):
        assert_allclose(
            value, expected, rtol=1e-4, atol=1e-12
        )  # d above is not clipped
    total = sum(c * x for c, x in zip(calibration.COEFFICIENTS, inputs, strict=False))
    assert_allclose(found.calibrated()[Y, ROWS], expit(total), rtol=1e-4)
    assert_allclose(found.p_wrong, expit(-z) * 0.8 * (1 - s) ** 2)


def test_the_calibration_of_several_answers_a_row():
    answers = np.column_stack([spoil(TRUE, 0.3, seed) for seed in range(1, 5)])
    labels, scores = labels_of(None, answers), X.T[None, :K]
    objective = NoiseObjective(scores, labels, np.ones(4))
    model = objective.model(objective.start())
    found = calibration.from_answers(scores, labels, model)

    P = softmax(model.joint_logits(scores, labels.annotations), axis=0)
    z, votes = logit(P.max(axis=0)).clip(max=12), np.eye(K)[answers].sum(axis=1)
    n_for, n_most = votes[ROWS, P.argmax(axis=0)], votes.max(axis=1)
    overall = (np.sum(n_most - 1) + 0.5) / (np.sum(4 - n_most) + 0.5)
    expected = z, *(np.arcsinh(z) * np.log1p(r) for r in (n_for / (5 - n_for), overall))
    assert_allclose(found.inputs[-3:], expected, rtol=1e-6)


def test_the_ridge_scores_are_those_of_refitting_without_each_row():
    rows, target = ROWS[:30], np.eye(K)[TRUE[:30]] - 1 / K
    points = SPACE.rows(slice(None))
    ridges = [
        Ridge(np.sum(points[rows] ** 2) / 30 * factor, fit_intercept=False)
        for factor in np.logspace(-1, 2, 7)
    ]
    fits = [
        cross_val_predict(r, points[rows], target, cv=LeaveOneOut()) for r in ridges
    ]
    best = np.argmin([np.sum((fit - target) ** 2) for fit in fits])
    expected = ridges[best].fit(points[rows], target).predict(points)
    expected[rows] = fits[best]
    assert_allclose(update._ridge_scores(SPACE, rows, target.T).T, expected)


def test_the_review_model_s_posterior():
    random = np.random.default_rng(0)
    answers = np.column_stack([Y, spoil(TRUE, 0.3, 5)])
    p, scores = random.dirichlet(np.ones(K), N).T, X.T[:K]
    inputs = review_inputs(p, [scores], labels_of(None, answers).annotations)
    model = ReviewModel(inputs, TRUE, ROWS < 50)
    model.variables = random.normal(size=model.variables.shape)
    (u, v, w), table, by_annotator, _ = np.split(model.variables, [3, 12, 14])

    said = np.eye(K)[answers].T  # (classes, annotators, rows)
    share = said.mean(axis=1)
    logits = np.log(p + 0.03 / K) + 0.5 * w * scores + table.reshape(K, K) @ share
    logits += (u * (1 - p) + v * p) * share + by_annotator @ said
    assert_allclose(model.posterior(inputs), softmax(logits, axis=0))


@pytest.mark.parametrize(("n", "share"), [(15, 1 / 2), (30, 4 / 5)])
def test_few_reviews_count_in_part(n, share, monkeypatch):
    monkeypatch.setattr(ReviewModel, "posterior", lambda _, rows: 0 * rows.offsets)
    labels, before = labels_of(Y), softmax(X.T[:K], axis=0)
    answers = np.where(n > ROWS, TRUE, -1)
    after = update.reviewed_posterior(
        before, predictions_of(labels), labels, answers, ROWS, ROWS[:n]
    )
    assert_allclose(after, (1 - share) * before)


def test_an_annotator_s_interval_counts_a_bounded_number_of_trials():
    answers = np.column_stack([spoil(TRUE, 0.3, seed) for seed in range(1, 4)])
    table = find_label_issues(X, annotations=answers).by_annotator()
    # Undo the one answer of average accuracy that each annotator is given.
    share = ((N + 1) * table["accuracy"] - table["accuracy"].mean()) / N
    n = 1 / (1 / N + 1 / EFFECTIVE_TRIALS.checked)
    ends = beta.interval(0.95, share * n + 0.5, (1 - share) * n + 0.5)
    assert_allclose(table[["low", "high"]].T, ends, rtol=1e-5)
