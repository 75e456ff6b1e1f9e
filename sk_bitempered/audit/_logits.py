"""Logits and probabilities of the classes, as arrays of shape (classes, rows)."""

import numpy as np
from numpy.typing import NDArray

_LOWEST_LOGIT = -60  # below, float32 turns subnormal in products, which is slow
_LARGEST_LOGIT = 40  # keeps an optimiser's trial steps finite


def bounded_exp(logits: NDArray) -> NDArray:
    """Return the exponential, of logits that are held within a safe range."""
    return np.exp(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))


def softmax_and_normalizer(logits: NDArray) -> tuple[NDArray, NDArray]:
    """Return the probabilities, and each row's log Σ exp."""
    largest = logits.max(axis=0)
    terms = logits - largest
    np.exp(np.maximum(terms, _LOWEST_LOGIT, out=terms), out=terms)
    sums = terms.sum(axis=0)
    terms /= sums
    return terms, largest + np.log(sums)


def odds_and_rest(logits: NDArray, classes: NDArray) -> tuple[NDArray, NDArray]:
    """Return the log-odds of one class a row, and the probabilities of the others."""
    at_class, others = (classes, np.arange(len(classes))), logits.copy()
    others[at_class] = -np.inf
    rest, of_others = softmax_and_normalizer(others)
    return logits[at_class] - of_others, rest


def pin(logits: NDArray, known: NDArray) -> NDArray:
    """Rule out the other classes where `known` is not -1, in place."""
    if len(rows := np.flatnonzero(known >= 0)):
        kept = logits[known[rows], rows]
        logits[:, rows] = -np.inf
        logits[known[rows], rows] = kept
    return logits


def one_hot(classes: NDArray, n_classes: int) -> NDArray:
    """Return True at each row's class; -1 is none."""
    return np.arange(n_classes)[:, None] == classes
