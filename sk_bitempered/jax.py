"""The bi-tempered loss for JAX. This needs the `jax` extra."""

from functools import partial
from typing import Any

from ._extras import needs_extra
from ._validation import check_t1, check_t2
from .loss._formulas import expected_loss_and_gradient, loss_and_gradient
from .loss._library import Library
from .loss._unrolled import UnrolledSoftmax, times_jacobian

with needs_extra("jax"):
    import jax
    import jax.numpy as jnp
    from jax import Array
    from jax.custom_derivatives import SymbolicZero
    from jax.typing import ArrayLike

__all__ = ["bi_tempered_loss", "tempered_softmax"]


def bi_tempered_loss(
    logits: ArrayLike, labels: ArrayLike, t1: float, t2: float
) -> Array:
    """Compute the bi-tempered logistic loss of each row.

    At ``t1 = t2 = 1`` it is optax's softmax cross entropy. It works under `jit`, `grad`
    and `vmap`. Second derivatives raise an error.

    Parameters
    ----------
    logits : array of shape (..., n_classes)
        Those of ``-inf`` mask a class. Half precision is computed in float32.
    labels : array of shape (...) or (..., n_classes)
        Class indices, or rows of probabilities, which give the expected loss over the
        classes. An index out of range gives a loss of NaN, and no gradient.
    t1 : float
        From 0 to 1, and static under `jit`. Below 1 the loss is bounded.
    t2 : float
        From 1 to 10, and static too. Above 1 the softmax has a heavy tail.

    Returns
    -------
    Array of shape (...)
        One loss a row, in float32 or float64.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> from sk_bitempered.jax import bi_tempered_loss
    >>> logits = jnp.array([[0.0, -5.0], [0.0, -50.0]])
    >>> [f"{x:.2f}" for x in bi_tempered_loss(logits, jnp.array([1, 1]), 0.5, 1.5)]
    ['1.37', '1.92']
    """
    return _losses(jnp.asarray(logits), jnp.asarray(labels), check_t1(t1), check_t2(t2))


def tempered_softmax(logits: ArrayLike, t: float) -> Array:
    """Compute the probabilities that a network trained at ``t2 = t`` stands for.

    Parameters
    ----------
    logits : array of shape (..., n_classes)
        Those of ``-inf`` get probability 0.
    t : float
        From 1 to 10, and static under `jit`. At 1 this is :func:`jax.nn.softmax`.

    Returns
    -------
    Array of shape (..., n_classes)
        Probabilities, in float32 or float64. They can be differentiated any number of
        times.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> from sk_bitempered.jax import tempered_softmax
    >>> [f"{p:.4f}" for p in tempered_softmax(jnp.array([4.0, -3.0, -6.0]), 4)]
    ['0.4124', '0.3050', '0.2827']
    """
    return _jitted_softmax(_as_floats(jnp.asarray(logits)), check_t2(t, "t"))


def _subtract_at_labels(block: Array, labels: Array, values: Any) -> Array:
    classes = jax.lax.broadcasted_iota(int, block.shape, block.ndim - 1)
    return jnp.where(classes == labels, block - values, block)


# Blocks have their classes last, and results by row keep that axis.
_JAX = Library(
    jnp,
    total=partial(jnp.sum, axis=-1, keepdims=True),
    largest=partial(jnp.max, axis=-1, keepdims=True),
    at_least=jnp.maximum,
    at_labels=partial(jnp.take_along_axis, axis=-1),
    subtract_at_labels=_subtract_at_labels,
)


@partial(jax.jit, static_argnums=(2, 3))
def _losses(logits: Array, labels: Array, t1: float, t2: float) -> Array:
    logits = _as_floats(logits)
    if labels.shape == logits.shape:
        return _loss(logits, labels.astype(logits.dtype), t1, t2)
    if labels.shape != logits.shape[:-1]:
        raise ValueError(
            f"labels must hold class indices in shape {logits.shape[:-1]}, or "
            f"probabilities in shape {logits.shape}; got shape {labels.shape}."
        )
    if jnp.issubdtype(labels.dtype, jnp.inexact):
        raise TypeError(f"Class indices must be integers, got {labels.dtype}.")
    labels = labels.astype(int)
    is_valid = (labels >= 0) & (labels < logits.shape[-1])
    indices = jnp.where(is_valid, labels, 0)[..., None]
    return jnp.where(is_valid, _loss(logits, indices, t1, t2), jnp.nan)


@partial(jax.custom_jvp, nondiff_argnums=(2, 3))
def _loss_and_gradients(logits: Array, y: Array, t1: float, t2: float) -> Any:
    p = UnrolledSoftmax(logits, logits.shape[-1], t2, _JAX)
    formula = (
        expected_loss_and_gradient if y.dtype == logits.dtype else loss_and_gradient
    )
    losses, *gradients = formula(p, y, t1)
    return losses[..., 0], gradients


@_loss_and_gradients.defjvp
def _refuse_second_derivatives(*_: Any) -> Any:
    raise NotImplementedError("The bi-tempered loss has no second derivative in JAX.")


@partial(jax.custom_jvp, nondiff_argnums=(2, 3))
def _loss(logits: Array, y: Array, t1: float, t2: float) -> Array:
    return _loss_and_gradients(logits, y, t1, t2)[0]


@partial(_loss.defjvp, symbolic_zeros=True)
def _loss_jvp(t1: float, t2: float, primals: Any, tangents: Any) -> tuple[Array, Any]:
    losses, gradients = _loss_and_gradients(primals[0], primals[1], t1, t2)
    # Class indices have no gradient, so they drop out of the pairs.
    return losses, sum(
        (gradient * tangent).sum(axis=-1)
        for gradient, tangent in zip(gradients, tangents, strict=False)
        if not isinstance(tangent, SymbolicZero)
    )


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def _softmax(logits: Array, t: float) -> Array:
    return UnrolledSoftmax(logits, logits.shape[-1], t, _JAX).probabilities()


@_softmax.defjvp
def _softmax_jvp(t: float, primals: Any, tangents: Any) -> tuple[Array, Array]:
    p = _softmax(primals[0], t)
    return p, times_jacobian(p, tangents[0], t, _JAX)


_jitted_softmax = jax.jit(_softmax, static_argnums=1)


def _as_floats(logits: Array) -> Array:
    if not jnp.issubdtype(logits.dtype, jnp.floating):
        raise TypeError(f"logits must be floating-point numbers, got {logits.dtype}.")
    if logits.ndim == 0:
        raise ValueError("logits need an axis of classes, got a single number.")
    return logits if logits.dtype == jnp.float64 else logits.astype(jnp.float32)
