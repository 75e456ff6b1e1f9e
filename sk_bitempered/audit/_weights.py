"""The one rule from an audit's posterior to the weights that a model trains with."""

from math import exp

import numpy as np
from numpy.typing import NDArray

from ._findings import Findings
from ._logits import one_hot

# A wrong label costs a model more than a right one gains it. So a class of a row trains
# by its probability, after this much is taken off its log-odds.
CAUTION = 1.0


def class_weights(findings: Findings, caution: float = CAUTION) -> NDArray:
    """Return how far to train on each class of each row, as (classes, rows)."""
    observed, table = findings.observed, _cautious(findings.posterior, caution)
    if not observed.annotations.has_several_answers():
        # Another class than the label would teach only imitation of the predictors. So
        # it counts by what reviews add, unless it has no labels but trusted ones.
        is_open = observed.known < 0
        has_labels = (
            np.bincount(observed.vote, observed.weight * is_open, len(table)) > 0
        )
        imitation = _cautious(findings.unreviewed, caution)
        imitation *= has_labels[:, None] & ~one_hot(observed.vote, len(table))
        imitation *= findings.known < 0
        table -= np.minimum(table, imitation, out=imitation)
    return _at_their_sizes(table, findings)


def label_weights(findings: Findings, labels: NDArray) -> NDArray:
    """Return how far to train on each row, for a model of these labels alone."""
    table = _cautious(findings.posterior, CAUTION)
    table *= one_hot(labels, len(table))
    return _at_their_sizes(table, findings).sum(axis=0, dtype=float)


def _cautious(posterior: NDArray, caution: float) -> NDArray:
    table = posterior * (1 - exp(caution))
    table += exp(caution)
    return np.divide(posterior, table, out=table).clip(max=1, out=table)


def _at_their_sizes(table: NDArray, findings: Findings) -> NDArray:
    """Scale each class back, in place: doubt must not shift the classes' rates.

    A class's size is that of its labels, after the flagged rows have moved.
    """
    (vote, weight, *_), p = findings.observed, findings.posterior
    is_open = findings.known < 0
    weight = (weight * is_open).astype(p.dtype)
    moved = weight * (findings.of_vote(p) < 0.5)
    sizes = np.bincount(vote, weight - moved, len(p)) + p @ moved
    factors = (sizes + 1) / (table @ weight + 1)
    np.multiply(table, factors[:, None], out=table, where=is_open)
    table[:, is_open & (weight == 0)] = 0
    return table
