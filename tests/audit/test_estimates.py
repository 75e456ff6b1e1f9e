"""How good a model or a labeller is, by class, where it is sure, and on new rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics import precision_recall_fscore_support
from support import gaussians, spoil

from sk_bitempered import NoiseCorrectedClassifier, find_label_issues

X, TRUE = gaussians(900, [5, 3, 1], 3)
y = spoil(TRUE, 0.25)
P = softmax(X[:, :3], axis=1)
PREDICTED = spoil(TRUE, 0.3, 5)


def audit(reviewed=None, **options):
    return find_label_issues(None, y, pred_probs=P, reviewed=reviewed, **options)


def drawn(seed, n=150):
    rows = np.random.default_rng(seed).permutation(900)[:n]
    return pd.DataFrame({"reviewed_label": TRUE[rows], "is_random": True}, rows)


def true_report(weight=None):
    precision, recall, _, sizes = precision_recall_fscore_support(
        TRUE, PREDICTED, sample_weight=weight, average=None
    )
    return np.column_stack([sizes / sizes.sum(), precision, recall])


def test_with_every_row_reviewed_the_report_is_scikit_learn_s():
    weight = 1 + np.arange(900) % 3
    report = audit(dict(enumerate(TRUE)), sample_weight=weight).estimate_report(
        PREDICTED
    )
    assert list(report)[:4] == ["share", "share_low", "share_high", "precision"]
    assert_allclose(report, true_report(weight).repeat(3, axis=1))


def test_the_intervals_cover_with_a_sample_that_the_user_drew():
    where, covered = P.max(axis=1) > 0.7, []
    truths = [
        *true_report().ravel(),
        np.mean((PREDICTED == TRUE)[where]),
        np.mean(y != TRUE),
    ]
    for seed in range(40):
        issues = audit(drawn(seed))
        found = [
            *issues.estimate_report(PREDICTED).to_numpy().reshape(-1, 3),
            issues.estimate_accuracy(PREDICTED, where=where),
            (issues.noise_rate, *issues.noise_rate_interval),
        ]
        _, low, high = np.transpose(found)
        # A plain sample of 200 rows gives a width of at most 0.14.
        assert high[-1] - low[-1] < 0.15
        covered.append((low <= truths) & (truths <= high))
    assert 0.93 < np.mean(covered) < 0.995  # 440 trials have a standard error of 0.01


def test_rows_that_are_not_marked_random_give_no_interval():
    low, high = audit(drawn(0).assign(is_random=False)).noise_rate_interval
    # Every row that was not reviewed could be right or wrong.
    assert high - low > 0.6


def test_without_reviews_the_report_claims_nothing():
    report = audit().estimate_report(np.minimum(y, 1))
    assert (report.filter(like="low").fillna(0) == 0).all(axis=None)
    assert (report["share_high"] > 0.999).all()
    assert report.loc[2].filter(like="precision").isna().all()


@pytest.mark.parametrize(
    ("where", "message"),
    [(y, "mask of True"), (y < 0, "no row"), (y[1:] > 0, "where has shape")],
)
def test_a_bad_mask_is_named(where, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit().estimate_accuracy(PREDICTED, where=where)


def reviewed_model(seed):
    """Return a model that could learn its reviews by heart, and its true accuracy."""
    (rows, true), test = (gaussians(600, [1, 1], 2, 300, 2 * seed + i) for i in (0, 1))
    given = 1 * (rows[:, 1] - rows[:, 0] + 2 * rows[:, 2] > 0)
    sample = pd.DataFrame({"reviewed_label": true[:150], "is_random": True})
    model = NoiseCorrectedClassifier().fit(rows, given, reviewed=sample)
    return model, rows, model.score(*test)


def test_a_review_does_not_vouch_for_itself():
    errors = []
    for seed in range(8):
        model, _, accuracy = reviewed_model(seed)
        estimate, low, high = model.estimate_accuracy()
        errors.append(estimate - accuracy)
        assert low - 0.03 < accuracy < high + 0.03 < low + 0.22  # the test set errs too
    assert abs(np.mean(errors)) < 0.03  # twice its standard error


def test_the_model_s_own_predictions_are_refused_and_its_estimate_is_stored():
    model, rows, _ = reviewed_model(0)
    stored = pickle.loads(pickle.dumps(model))
    assert stored.estimate_accuracy() == model.estimate_accuracy()
    for judge in (
        stored.label_issues_.estimate_accuracy,
        stored.label_issues_.estimate_report,
    ):
        with pytest.raises(ValueError, match=r"own estimate_accuracy\(\)"):
            judge(model.predict(rows))


def test_without_random_reviews_a_model_has_no_estimate():
    model = NoiseCorrectedClassifier().fit(X, y)
    suspects = model.label_issues_.to_frame().index[:20]
    for reviewed in None, {row: TRUE[row] for row in suspects}:
        with pytest.raises(ValueError, match="drawn at random"):
            model.fit(X, y, reviewed=reviewed).estimate_accuracy()
