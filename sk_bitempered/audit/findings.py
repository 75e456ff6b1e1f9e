"""From predictions and reviews to all that an audit finds, in the active classes."""

from math import exp
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import borrowed_cores
from .logits import one_hot
from .posterior import unreviewed_posteriors
from .predictors import Predictions
from .review import Reviews, check_plausible, random_sample, reviewed_posterior
from .rows import AuditedRows, Observed

# A wrong label costs a model more than a right one gains it. So a class of a row trains
# by its probability, after this much is taken off its log-odds.
_CAUTION = 2.0


class Findings(NamedTuple):
    """The tables are (classes, rows)."""

    posterior: NDArray  # calibrated, and with what the reviews teach
    unreviewed: NDArray  # the same before any review
    counted: NDArray  # what rates and sizes are counted from
    is_taught: NDArray  # whether a class of a row may be trained on
    known: NDArray  # the true class of a trusted or reviewed row, and else -1
    weight: NDArray  # as repeats; zero for a row without an answer

    def training_weights(self) -> NDArray:
        """Return how far to train on each class of each row."""
        p = self.posterior
        table = p / (p + (1 - p) * exp(_CAUTION)) * self.is_taught
        is_open = self.known < 0
        weight = (self.weight * is_open).astype(p.dtype)
        # A class gets back the root of what it has lost, against its labels' weight.
        sizes = (p * self.is_taught) @ (weight / ((p * self.is_taught).sum(0) + 1e-30))
        factors = np.sqrt((sizes + 1) / (table @ weight + 1))
        np.multiply(table, factors[:, None], out=table, where=is_open)
        return table


def find(predictions: Predictions, rows: AuditedRows, reviews: Reviews) -> Findings:
    """Fit the noise model, calibrate it, and learn from the reviews."""
    observed, answers = rows.observed, reviews.answers
    known = np.where(answers >= 0, answers, observed.known)
    with borrowed_cores():
        posterior, counted = unreviewed_posteriors(predictions, observed)
        _put_known(observed.known, unreviewed := posterior)
        if (answers >= 0).any():
            check_plausible(reviews, unreviewed, rows.given)
            posterior = reviewed_posterior(unreviewed, predictions, observed, answers)
    # A random sample shows all the noise, and not just that which the features reveal.
    if len(random_sample(answers >= 0, observed.weight > 0)):
        counted = posterior
    elif posterior is not unreviewed:  # picked rows show some of it
        counted = np.where(posterior.argmax(0) != observed.vote, posterior, counted)
    _put_known(known, posterior, counted)
    # Until some truth is known, a class that nobody named teaches only imitation.
    is_taught = np.broadcast_to(observed.weight > 0, posterior.shape)
    if (known < 0).all():
        is_taught = is_taught & _is_named(observed)
    return Findings(posterior, unreviewed, counted, is_taught, known, observed.weight)


def _is_named(observed: Observed) -> NDArray:
    rows, _, labels = observed.annotations.answers()
    is_named = np.zeros((observed.n_classes, len(observed.vote)), bool)
    is_named[labels, rows] = True
    return is_named


def _put_known(known: NDArray, *tables: NDArray) -> None:
    rows = np.flatnonzero(known >= 0)
    for table in tables:
        table[:, rows] = one_hot(known[rows], len(table))
