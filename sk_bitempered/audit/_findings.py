"""From predictions and reviews to all that an audit finds, in the active classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import borrowed_cores
from ._labels import AuditLabels
from ._logits import one_hot
from ._noise import undo_swapped_classes, unreviewed_posteriors
from ._predictors import Predictions
from ._review import Reviews, check_plausible, random_sample, reviewed_posterior


class Findings(NamedTuple):
    """The tables are (classes, rows)."""

    posterior: NDArray  # calibrated, and with what the reviews teach
    unreviewed: NDArray  # the same before any review
    for_rates: NDArray  # the noise model's own, until a random sample is reviewed
    known: NDArray  # the true class of a trusted or reviewed row, and else -1
    sample: NDArray  # the rows that count as drawn at random for review
    predictions: Predictions
    labels: AuditLabels

    def at_vote(self, table: NDArray) -> NDArray:
        """Return a table's entry for the label that each row's predictors learnt."""
        return table[self.labels.vote, np.arange(table.shape[1])]

    def predicted(self) -> NDArray:
        """Return the class that the first predictor scores highest, out of fold."""
        return self.predictions.scores[0].argmax(axis=0)

    def with_answers(self, answers: NDArray, order: NDArray) -> Findings:
        """Return the findings with what these reviews teach, in place of any others."""
        posterior, evidence = self.unreviewed, (self.predictions, self.labels)
        if (answers >= 0).any():
            with borrowed_cores():
                posterior = reviewed_posterior(
                    posterior, *evidence, answers, order, self.sample
                )
        known = np.where(answers >= 0, answers, self.labels.known)
        _put_known(known, posterior)
        return self._replace(posterior=posterior, known=known)


def infer(predictions: Predictions, labels: AuditLabels, reviews: Reviews) -> Findings:
    """Fit the noise model, calibrate it, and learn from the reviews."""
    predictions, labels = undo_swapped_classes(predictions, labels)
    with borrowed_cores():
        posterior, for_rates = unreviewed_posteriors(predictions, labels)
    _put_known(labels.known, posterior, for_rates)
    known, sample = labels.known, np.empty(0, np.intp)
    found = Findings(
        posterior, posterior, for_rates, known, sample, predictions, labels
    )
    if reviews.order is not None and (reviews.answers >= 0).any():
        check_plausible(reviews, posterior, labels.given)
        is_known = (reviews.answers >= 0) | (known >= 0)
        sample = random_sample(is_known, labels.weight > 0, reviews.order)
        found = found._replace(sample=sample).with_answers(
            reviews.answers, reviews.order
        )
    # A random sample shows all the noise, and not just that which the features reveal.
    if len(sample):
        return found._replace(for_rates=found.posterior)
    # The rates must count every flag, every answer, and whatever the answers imply.
    quality = found.at_vote(found.posterior)
    is_left_out = (quality < 0.5) & (found.at_vote(for_rates) >= 0.5)
    is_left_out |= (found.known >= 0) | (quality < found.at_vote(posterior))
    np.copyto(for_rates, found.posterior, where=is_left_out)
    return found


def _put_known(known: NDArray, *tables: NDArray) -> None:
    rows = np.flatnonzero(known >= 0)
    for table in tables:
        table[:, rows] = one_hot(known[rows], len(table))
