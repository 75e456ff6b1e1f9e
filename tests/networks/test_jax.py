from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

from sk_bitempered.loss import bi_tempered_loss_and_gradient

jax = pytest.importorskip("jax")

from jax.test_util import check_grads  # noqa: E402

from sk_bitempered.jax import bi_tempered_loss, tempered_softmax  # noqa: E402

LOSS = partial(bi_tempered_loss, t1=0.7, t2=1.3)
random = np.random.default_rng(0)
LOGITS = random.normal(size=(2, 3, 3)).astype(np.float32)
Y, SOFT = random.integers(3, size=(2, 3)), random.dirichlet([1, 1, 1], (2, 3))


def test_at_temperature_one_it_is_cross_entropy():
    expected = -(SOFT * log_softmax(LOGITS, axis=-1)).sum(axis=-1)
    assert_allclose(bi_tempered_loss(LOGITS, SOFT, 1, 1), expected, rtol=1e-6)


def test_under_jit_grad_and_vmap():
    by_row = jax.jit(jax.vmap(jax.vmap(jax.value_and_grad(LOSS))))
    expected = bi_tempered_loss_and_gradient(LOGITS, Y, 0.7, 1.3)
    for found, exact in zip(by_row(LOGITS, Y), expected, strict=True):
        assert_allclose(found, exact, atol=1e-6)


def test_derivatives_in_both_modes():
    with jax.enable_x64(True):
        logits = jax.numpy.asarray(LOGITS, float)
        check_grads(LOSS, (logits, SOFT), order=1)
        check_grads(partial(tempered_softmax, t=1.3), (logits,), order=2)


def test_second_derivatives_are_refused():
    for outer in jax.jacfwd, jax.jacrev:
        with pytest.raises(NotImplementedError, match="second derivative"):
            outer(jax.grad(LOSS))(LOGITS[0, 0], 1)


def test_an_index_out_of_range_gives_nan_and_no_gradient():
    losses, back = jax.vjp(lambda a: LOSS(a, np.array([-1, 3, 2])), LOGITS[0])
    assert_array_equal(np.isnan(losses), [True, True, False])
    assert_array_equal(back(np.ones(3, "f4"))[0].any(axis=1), [False, False, True])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_is_computed_in_float32(dtype):
    logits = jax.numpy.asarray(LOGITS, dtype)
    assert_allclose(LOSS(logits, Y), LOSS(logits.astype("float32"), Y), rtol=1e-6)
    assert jax.grad(lambda a: LOSS(a, Y).sum())(logits).dtype == dtype


@pytest.mark.parametrize(
    ("logits", "y", "message"),
    [(LOGITS, Y[0], "shape"), (LOGITS, 1.0 * Y, "integers"), (Y, Y, "floating")],
)
def test_bad_input_is_named(logits, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LOSS(logits, y)


@pytest.mark.parametrize("labels", [Y, SOFT])
def test_without_rank_promotion(labels):
    with jax.numpy_rank_promotion("raise"):
        losses = LOSS(LOGITS, labels)
        jax.grad(lambda logits: LOSS(logits, labels).sum())(LOGITS)
    assert_allclose(losses, LOSS(LOGITS, labels))
