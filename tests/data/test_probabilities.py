"""Rounded probabilities are taken, and made to sum to 1 again."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sk_bitempered._validation import check_probabilities
from sk_bitempered.loss import bi_tempered_loss


def to_bfloat16(values):
    """Keep 8 significant bits, in float32, as a network's output is handed over."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.round(fraction * 256) / 256, exponent).astype(np.float32)


@pytest.mark.parametrize("rounded", [to_bfloat16, np.float16])
@pytest.mark.parametrize("n_classes", [2, 3, 10, 1000])
def test_a_softmax_in_half_precision_is_renormalised(rounded, n_classes):
    scores = np.random.default_rng(0).normal(0, 2, (100_000 // n_classes, n_classes))
    terms = rounded(np.exp(scores - scores.max(axis=1, keepdims=True))).astype(float)
    given = rounded(terms / rounded(terms.sum(axis=1, keepdims=True)))
    given.flags.writeable = False
    sums = given.sum(axis=1, keepdims=True, dtype=float)
    assert np.abs(sums - 1).max() > 1e-4
    assert_allclose(check_probabilities(given, "y"), given / sums, rtol=1e-6)


def test_float16_may_lose_the_tail_of_very_many_classes():
    row = np.append(0.98, np.full(1_000_000, 2e-8)).astype(np.float16)
    assert check_probabilities(row[None], "y")[0, 0] == 1


@pytest.mark.parametrize("total", [0.99, 1.01])
def test_more_than_rounding_is_refused(total):
    with pytest.raises(ValueError, match=f"Row 1 sums to {total}"):
        check_probabilities([[0.5, 0.5], [0.5, total - 0.5]], "y")


def test_the_loss_sees_renormalised_rows():
    scores, exact = np.array([[-0.5, 0.1, 2]]), np.array([[0.2, 0.3, 0.5]])
    assert_allclose(
        bi_tempered_loss(scores, 1.005 * exact, 0.5, 1.5),
        bi_tempered_loss(scores, exact, 0.5, 1.5),
    )
