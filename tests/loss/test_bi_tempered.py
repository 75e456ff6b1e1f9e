import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from sk_bitempered.loss import bi_tempered_loss, bi_tempered_loss_and_gradient

PAIRS = [
    (0.5, 1),
    (1, 1.5),
    (1, 1),
    (0, 1),
    (0.5, 0.8),
    (0.2, 1.2),
    (0.2, 4),
    (0.73, 1.37),
    (1 - 1e-12, 1 + 1e-12),
    (0.5, 1 - 1e-12),
]
CASES = [
    ([0.0, -1.3], [0, 1]),
    ([1000.0, -1000.0], [0, 1]),
    ([-0.5, 0.1, 2.0], [1, 0, 0]),
    ([-0.5, 0.1, 2.0], [0.25, 0.25, 0.5]),
    ([1000.0, -1000.0, 999.0], [0, 0.5, 0.5]),
]


@pytest.mark.parametrize(("row", "y"), CASES)
@pytest.mark.parametrize(("t1", "t2"), PAIRS)
def test_loss_and_gradient_match_the_oracle(row, y, t1, t2):
    exact = float(oracle.loss(row, y, t1, t2))
    exact_gradient = oracle.floats(oracle.gradient(row, y, t1, t2))
    for target in [y, y.index(1)] if 1 in y else [y]:
        losses, gradient = bi_tempered_loss_and_gradient([row], [target], t1, t2)
        assert_allclose(losses, exact, rtol=0, atol=1e-11)
        assert_allclose(gradient[0], exact_gradient, rtol=0, atol=1e-11)


def test_known_values():
    row = [[-0.5, 0.1, 2]]
    near_one = bi_tempered_loss([[0, 1]], [1], 1 - 1e-13, 1 + 1e-13)
    assert_allclose(near_one, 0.313262, atol=1e-6)
    soft = bi_tempered_loss(row, [[0.2, 0.3, 0.5]], 0.5, 1.5)
    assert_allclose(soft, 0.0230, atol=1e-4)
    smoothed = bi_tempered_loss(row, [0], 0.5, 1.5, label_smoothing=0.1)
    assert_allclose(smoothed, 0.7665, atol=1e-4)
    assert_allclose(smoothed, bi_tempered_loss(row, [[0.9, 0.05, 0.05]], 0.5, 1.5))


def test_underflowing_probabilities_give_finite_results():
    losses, gradient = bi_tempered_loss_and_gradient([[0, 800]] * 2, [0, 1], 1, 1.0001)
    assert np.isfinite(losses).all()
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize("spread", [1, 1000])
def test_indices_equal_one_hot_labels_with_as_many_rows_as_classes(spread):
    rows, y = spread * np.random.default_rng(0).uniform(-1, 1, (4, 4)), [2, 0, 3, 3]
    by_index = bi_tempered_loss_and_gradient(rows, y, 0.5, 1.5)
    one_hot = bi_tempered_loss_and_gradient(rows, np.eye(4)[y], 0.5, 1.5)
    for one, other in zip(by_index, one_hot, strict=True):
        assert np.isfinite(one).all()
        assert_allclose(one, other, atol=1e-12)


def test_scores_are_two_class_rows():
    scores, y = np.array([-3.0, 0.0, 0.4]), [1, 0, 1]
    losses, slopes = bi_tempered_loss_and_gradient(scores, y, 0.2, 1.2)
    rows = np.column_stack([np.zeros(3), scores])
    expected_losses, gradient = bi_tempered_loss_and_gradient(rows, y, 0.2, 1.2)
    assert_allclose(losses, expected_losses)
    assert_allclose(slopes, gradient[:, 1])


def test_many_blocks_in_any_precision_and_thread_count():
    random = np.random.default_rng(0)
    rows, y = random.normal(size=(2, 30_000, 7)), random.integers(7, size=(2, 30_000))
    losses, gradient = bi_tempered_loss_and_gradient(rows, y, 0.2, 1.2)
    assert_allclose(losses[1, -3:], bi_tempered_loss(rows[1, -3:], y[1, -3:], 0.2, 1.2))
    with threadpool_limits(1):
        assert_array_equal(losses, bi_tempered_loss(rows, y, 0.2, 1.2))
    single = bi_tempered_loss_and_gradient(rows.astype(np.float32), y, 0.2, 1.2)
    assert single[0].dtype == single[1].dtype == np.float32
    assert_allclose(single[1], gradient, atol=1e-5)


@pytest.mark.parametrize(
    ("y", "t1", "t2", "message"),
    [
        ([[-1, 2]], 0.5, 1.5, "probabilities"),
        ([[0.5, 0.6]], 0.5, 1.5, "probabilities"),
        ([2], 0.5, 1.5, "out of range"),
        ([-1], 0.5, 1.5, "out of range"),
        ([0.5], 0.5, 1.5, "whole numbers"),
        ([0, 1, 0], 0.5, 1.5, "shape"),
        ([0], 0.8, 0.8, "t1 < t2"),
        ([0], 1.1, 1.5, "t1"),
    ],
)
def test_bad_input_is_named(y, t1, t2, message):
    with pytest.raises(ValueError, match=message):
        bi_tempered_loss([[0.0, 1.0]], y, t1, t2)
