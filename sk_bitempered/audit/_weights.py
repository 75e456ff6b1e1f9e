"""The one rule from an audit's posterior to the weights that a model trains with."""

from math import exp

import numpy as np
from numpy.typing import NDArray

from ._findings import Findings
from ._logits import one_hot

# A wrong label costs a model more than a right one gains it. So a class of a row trains
# by its probability, after this much is taken off its log-odds.
LOG_ODDS_OFFSET = 1.0


def training_weights(findings: Findings, offset: float = LOG_ODDS_OFFSET) -> NDArray:
    """Return how far to train on each class of each row, as (classes, rows)."""
    labels, table = findings.labels, _shifted(findings.posterior, offset)
    if not labels.annotations.has_several_answers():
        # Training on another class than the label would only copy the predictors. So it
        # counts by what reviews have added, unless all its labels are trusted ones.
        is_open = labels.known < 0
        has_labels = np.bincount(labels.vote, labels.weight * is_open, len(table)) > 0
        predicted = _shifted(findings.unreviewed, offset)
        predicted *= has_labels[:, None] & ~one_hot(labels.vote, len(table))
        predicted *= findings.known < 0
        table -= np.minimum(table, predicted, out=predicted)
    return _at_their_sizes(table, findings)


def label_weights(findings: Findings, given: NDArray) -> NDArray:
    """Return how far to train on each row, for a model of these labels alone."""
    table = _shifted(findings.posterior, LOG_ODDS_OFFSET)
    table *= one_hot(given, len(table))
    return _at_their_sizes(table, findings).sum(axis=0, dtype=float)


def _shifted(posterior: NDArray, offset: float) -> NDArray:
    table = posterior * (1 - exp(offset))
    table += exp(offset)
    return np.divide(posterior, table, out=table).clip(max=1, out=table)


def _at_their_sizes(table: NDArray, findings: Findings) -> NDArray:
    """Scale each class back, in place, so that the weights keep the classes' rates.

    A class's size is that of its labels, after the flagged rows have moved.
    """
    vote, p = findings.labels.vote, findings.posterior
    is_open = findings.known < 0
    weight = (findings.labels.weight * is_open).astype(p.dtype)
    moved = weight * (findings.at_vote(p) < 0.5)
    sizes = np.bincount(vote, weight - moved, len(p)) + p @ moved
    factors = (sizes + 1) / (table @ weight + 1)
    np.multiply(table, factors[:, None], out=table, where=is_open)
    table[:, is_open & (weight == 0)] = 0
    return table
