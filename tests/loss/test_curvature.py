"""The matrices and the table that the solver uses, against the loss itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sk_bitempered.loss import (
    bi_tempered_loss,
    bi_tempered_loss_and_gradient,
    tempered_softmax,
)
from sk_bitempered.loss._core import Loss
from sk_bitempered.loss._table import TABLE_ERROR, interpolate_loss

pytestmark = pytest.mark.parametrize(
    ("t1", "t2"), [(1, 1), (0.6, 1.1), (0.2, 2), (0.7, 1.37)]
)
A = np.array([0.3, -1.0, 2.0, 0.1])


def test_gauss_newton_is_the_hessian_where_the_label_is_the_prediction(t1, t2):
    y = np.tile(tempered_softmax(A, t2), (4, 1))
    up, down = (
        bi_tempered_loss_and_gradient(A + h * np.eye(4), y, t1, t2)[1]
        for h in (1e-5, -1e-5)
    )
    hessian, loss = (up - down) / 2e-5, Loss(t1, t2)
    assert_allclose(loss.class_curvature(A[:, None])[:, 0], np.diag(hessian), atol=1e-8)
    below = -hessian[np.tril_indices(4, -1)]
    assert_allclose(loss.pair_curvature(A[:, None])[:, 0], below, atol=1e-8)


def test_the_two_class_table_keeps_to_its_error(t1, t2):
    scores, y = 5 * np.random.default_rng(0).standard_cauchy(5000), np.arange(5000) % 2
    losses, slopes = interpolate_loss(Loss(t1, t2), scores[None], y)
    exact = bi_tempered_loss_and_gradient(scores, y, t1, t2)
    assert_allclose(losses, exact[0], rtol=TABLE_ERROR, atol=2 * TABLE_ERROR)
    assert_allclose(slopes[0], exact[1], atol=TABLE_ERROR)


def test_float16_labels_pass_as_probabilities(t1, t2):
    y = np.array([[0.85, 0.05, 0.05, 0.05]])
    half = bi_tempered_loss([A], y.astype(np.float16), t1, t2)
    assert_allclose(half, bi_tempered_loss([A], y, t1, t2), atol=1e-3)
