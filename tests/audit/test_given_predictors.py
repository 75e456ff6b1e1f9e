"""Audits by the user's own probabilities and models."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, pairwise_distances
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import SEARCHES, gaussians, spoil

from sk_bitempered import (
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
    find_label_issues,
)

NAMES = np.array(["ant", "bee", "cat"])
X, TRUE = gaussians(600, [1, 1, 1], 6)
y = spoil(TRUE, 0.15)
P = cross_val_predict(LogisticRegression(), X, y, cv=KFold(5), method="predict_proba")


@pytest.mark.parametrize(
    "table",
    [
        P,
        P.tolist(),
        pd.DataFrame(P),
        pd.DataFrame(P[:, [1, 2, 0]], columns=NAMES[[1, 2, 0]]),
        pl.DataFrame(P, list(NAMES)),
    ],
    ids=["array", "lists", "unnamed", "rotated", "polars"],
)
def test_probabilities_audit_as_the_model_that_gave_them(table):
    issues = find_label_issues(None, NAMES[y], pred_probs=table)
    by_model = find_label_issues(
        X, NAMES[y], estimator=LogisticRegression(), cv=KFold(5)
    )
    assert_allclose(issues.label_quality, by_model.label_quality, atol=1e-6)
    # The classes hardly overlap, so nearly all wrong labels can be found.
    assert f1_score(y != TRUE, issues.is_issue) > 0.95
    assert issues.judge_scores["pred_probs"] == pytest.approx(
        np.mean(P.argmax(axis=1) == y)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pred_probs": 2 * P}, "pred_probs must be probabilities"),
        ({"pred_probs": P[:, 0]}, "a column for each class"),
        ({"pred_probs": P[1:]}, "pred_probs has shape"),
        ({"pred_probs": np.eye(4)[y]}, "4 columns, for 3 classes"),
        ({"pred_probs": pd.DataFrame(P, columns=["ant", "bee", "dog"])}, r"\['cat'\]"),
        ({"pred_probs": P, "estimator": LogisticRegression()}, "not both"),
        ({"pred_probs": P, "sample_weight": 0 * y}, "weight of zero"),
        ({"pred_probs": P[:, [1, 2, 0]]}, r"in the order \['bee', 'cat', 'ant'\]"),
        ({"pred_probs": P[:, [0, 2, 1]]}, r"in the order \['ant', 'cat', 'bee'\]"),
        ({}, "X may be None only"),
    ],
)
def test_bad_probabilities_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        find_label_issues(None, NAMES[y], **options)


@pytest.mark.parametrize("n_rows", [1, 5, 100])
def test_a_fitted_judge_audits_a_batch_that_lacks_a_class(n_rows):
    judge = FrozenEstimator(LogisticRegression().fit(X, NAMES[TRUE]))
    batch, true = gaussians(n_rows, [1, 1, 0], 8, seed=1)
    batch[0] = 6 * np.eye(10)[2]
    issues = find_label_issues(batch, NAMES[true], estimator=judge)
    assert np.flatnonzero(issues.is_issue).tolist() == [0]
    assert issues.suggested_label[0] == "cat"


def test_probabilities_rounded_to_bfloat16_audit_alike():
    rounded = ((np.float32(P).view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
    exact, found = (find_label_issues(None, y, pred_probs=p) for p in (P, rounded))
    assert_allclose(found.label_quality, exact.label_quality, atol=0.02)


def test_a_fitted_model_refuses_a_label_that_it_lacks():
    model = FrozenEstimator(LogisticRegression().fit(X, y))
    with pytest.raises(ValueError, match=r"labels \[3\].* lack"):
        find_label_issues(X, np.where(y == 0, 3, y), estimator=model)


def test_a_judge_of_precomputed_distances():
    plain = find_label_issues(X, y, estimator=KNeighborsClassifier(15), cv=KFold(5))
    judge = KNeighborsClassifier(15, metric="precomputed")
    issues = find_label_issues(pairwise_distances(X), y, estimator=judge, cv=KFold(5))
    assert_allclose(issues.label_quality, plain.label_quality)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_and_weights_reach_a_search_in_a_pipeline(routing, monkeypatch):
    seen, fit = [], BiTemperedClassifierCV.fit

    def record(self, X, y, sample_weight=None, **params):
        seen.append((len(set(params["groups"])), sample_weight.max()))
        return fit(self, X, y, sample_weight, **params)

    monkeypatch.setattr(BiTemperedClassifierCV, "fit", record)
    judge, groups = make_pipeline(StandardScaler(), SEARCHES[0]()), np.arange(600) % 10
    with config_context(enable_metadata_routing=routing):
        find_label_issues(X, y, estimator=judge, groups=groups, sample_weight=2)
    assert seen == [(8, 2)] * 5


def test_a_class_without_weight_passes_as_it_is():
    issues = find_label_issues(None, y, pred_probs=P, sample_weight=y != 1)
    assert not issues.is_issue[y == 1].any()
    assert 1 not in issues.suggested_label[y != 1]
    assert_array_equal(issues.noise_matrix[1], [0, 1, 0])


@pytest.mark.parametrize("audit", [find_label_issues, NoiseCorrectedClassifier().fit])
@pytest.mark.parametrize("name", ["y", "trusted", "sample_weight"])
def test_an_index_in_another_order_is_refused(audit, name):
    arguments = {
        "y": pd.Series(y),
        "trusted": pd.Series(y < 0),
        "sample_weight": pd.Series(1 + y),
    }
    arguments[name] = arguments[name][::-1]
    with pytest.raises(
        ValueError, match=f"index of {name} is that of X in another order"
    ):
        audit(pd.DataFrame(X), **arguments)


@pytest.mark.parametrize(
    "rows", [["some text"] * 600, pd.DataFrame({"town": NAMES[y], "x": y})]
)
def test_text_without_a_pipeline_is_shown_the_way(rows):
    with pytest.raises(ValueError, match=r"TfidfVectorizer.*estimator"):
        find_label_issues(rows, y)
