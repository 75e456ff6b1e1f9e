"""What the losses for PyTorch and for JAX have in common."""

import doctest
import subprocess
import sys
from functools import cache

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sk_bitempered import BiTemperedClassifier, loss


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.module = pytest.importorskip("sk_bitempered.torch")

    def loss(self, logits, y, t1, t2):
        logits = self.torch.tensor(logits, requires_grad=True)
        losses = self.module.bi_tempered_loss(
            logits, self.torch.tensor(y), t1, t2, reduction="none"
        )
        losses.sum().backward()
        return losses.detach().numpy(), logits.grad.numpy()

    def softmax(self, logits, t):
        return self.module.tempered_softmax(self.torch.tensor(logits), t).numpy()


class Jax:
    def __init__(self):
        self.jax = pytest.importorskip("jax")
        self.module = pytest.importorskip("sk_bitempered.jax")

    def loss(self, logits, y, t1, t2):
        with self.jax.enable_x64(logits.dtype == np.float64):
            losses, back = self.jax.vjp(
                lambda a: self.module.bi_tempered_loss(a, y, t1, t2), logits
            )
            return np.asarray(losses), np.asarray(back(np.ones_like(losses))[0])

    def softmax(self, logits, t):
        with self.jax.enable_x64(logits.dtype == np.float64):
            return np.asarray(self.module.tempered_softmax(logits, t))


@pytest.fixture(params=[Torch, Jax])
def framework(request):
    return request.param()


@cache
def grouped_rows(n_classes, t1, t2):
    """Return rows from flat to peaked, each with class 0 as its label."""
    counts = np.diff(np.unique(np.geomspace(1, n_classes, 4).astype(int)), prepend=0)
    counts, random = counts.tolist(), np.random.default_rng(0)
    rows = random.normal(size=(4, len(counts))) * np.array([[0.1], [1], [3], [3]])
    rows[3, 0] = rows[3].min() - (20 if t2 < 1.1 else 1e4)  # a badly wrong label
    rows = rows.astype(np.float32)
    exact = [oracle.gradient_by_groups(r, counts, 0, t1, t2) for r in rows.tolist()]
    return rows.repeat(counts, axis=1), oracle.floats(exact).repeat(counts, axis=1)


@pytest.mark.parametrize("n_classes", [2, 50_000])
@pytest.mark.parametrize(
    ("t1", "t2"),
    [(0.5, 1), (1 - 1e-7, 1 + 1e-7), (0.6, 1.1), (0, 1.37), (0.2, 4), (1, 10)],
)
def test_gradients_match_the_oracle_row_by_row(framework, n_classes, t1, t2):
    rows, exact = grouped_rows(n_classes, t1, t2)
    for dtype, error in (np.float32, 2e-5), (np.float64, 1e-10):
        gradient = framework.loss(rows.astype(dtype), np.zeros(4, int), t1, t2)[1]
        assert gradient.dtype == dtype
        # At t2 = 10 and 50,000 classes, the gradient is below the range of float32.
        allowed = error * np.abs(exact).max(axis=1) + np.finfo(dtype).tiny
        assert (np.abs(gradient - exact).max(axis=1) < allowed).all()


@pytest.mark.parametrize(("t1", "t2"), [(1, 1), (0.95, 1.05), (0.8, 1.2), (1, 3)])
def test_values_match_the_oracle_and_probabilities_give_their_mean(framework, t1, t2):
    row, y = [-0.5, 0.1, 2.0], np.array([0.25, 0, 0.75])
    exact = oracle.floats([oracle.loss(row, c, t1, t2) for c in np.eye(3).tolist()])
    losses, _ = framework.loss(np.array([row] * 3), np.arange(3), t1, t2)
    assert_allclose(losses, exact, rtol=1e-12)
    mean, gradient = framework.loss(np.array([row]), y[None], t1, t2)
    assert_allclose(mean, exact @ y, rtol=1e-12)
    exact_gradient = oracle.floats(oracle.gradient(row, y.tolist(), t1, t2))
    assert_allclose(gradient[0], exact_gradient, atol=1e-12)


@pytest.mark.parametrize(("t1", "t2"), [(1, 1), (0.5, 1.01), (1, 1.5), (0.2, 4)])
def test_minus_infinity_masks_a_class(framework, t1, t2):
    rows = np.random.default_rng(0).normal(size=(3, 3)).astype(np.float32)
    masked, y = np.insert(rows, 0, -np.inf, axis=1), np.arange(3)
    expected = loss.bi_tempered_loss_and_gradient(rows, y, t1, t2)
    for labels in y + 1, np.eye(4, dtype=np.float32)[y + 1]:
        losses, gradient = framework.loss(masked, labels, t1, t2)
        assert_allclose(losses, expected[0], atol=1e-5)
        assert_allclose(gradient[:, 1:], expected[1], atol=1e-6)
        assert_array_equal(gradient[:, 0], 0)
    p = framework.softmax(masked, t2)
    assert_allclose(p[:, 1:], loss.tempered_softmax(rows, t2), atol=1e-6)
    assert_array_equal(p[:, 0], 0)


@pytest.mark.parametrize(("t1", "t2"), [(1, 1), (0.5, 1.01), (1, 1.2), (0.2, 10)])
def test_large_logits_give_the_finite_loss(framework, t1, t2):
    rows = np.float32([[1, -1, 0], [1, 1, -1]]) * np.float32([[[1e4]], [[1e30]]])
    rows, y = rows.reshape(4, 3), np.array([1, 0, 1, 2])
    losses, gradient = framework.loss(rows, y, t1, t2)
    expected = loss.bi_tempered_loss_and_gradient(rows.astype(float), y, t1, t2)
    assert_allclose(losses, expected[0], rtol=1e-5)
    assert_allclose(gradient, expected[1], atol=1e-7)


@pytest.mark.parametrize(
    ("t1", "t2"), [(-0.1, 2), (1.1, 2), (0.5, 0.9), (0.5, 11), (np.nan, 2), (1, "2")]
)
def test_bad_temperatures_get_the_estimator_s_errors(framework, t1, t2):
    with pytest.raises((ValueError, TypeError)) as expected:
        BiTemperedClassifier(t1, t2).fit(np.eye(2), [0, 1])
    with pytest.raises(expected.type) as found:
        framework.loss(np.eye(2), np.arange(2), t1, t2)
    assert str(found.value) == str(expected.value)


def test_the_docstrings_examples(framework):
    failed, attempted = doctest.testmod(framework.module)
    assert attempted > failed == 0


def test_the_package_imports_neither():
    program = "import sys, sk_bitempered; print({'torch', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"
