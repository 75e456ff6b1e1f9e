"""From predictions and reviews to all that an audit finds, in the active classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import borrowed_cores
from ._labels import AuditedRows, Observed
from ._logits import one_hot
from ._noise import as_trusted_rows_show, unreviewed_posteriors
from ._predictors import Predictions
from ._review import Reviews, check_plausible, random_sample, reviewed_posterior


class Findings(NamedTuple):
    """The tables are (classes, rows)."""

    posterior: NDArray  # calibrated, and with what the reviews teach
    unreviewed: NDArray  # the same before any review
    revealed: NDArray  # the noise model's, which rates are counted from
    known: NDArray  # the true class of a trusted or reviewed row, and else -1
    sample: NDArray  # the rows that count as drawn at random for review
    predictions: Predictions
    observed: Observed

    def of_vote(self, table: NDArray) -> NDArray:
        """Return a table's entry for the label that each row's predictors learnt."""
        return table[self.observed.vote, np.arange(table.shape[1])]

    def predicted(self) -> NDArray:
        """Return the class that the first predictor scores highest, out of fold."""
        return self.predictions.scores[0].argmax(axis=0)

    def with_answers(self, answers: NDArray, order: NDArray) -> Findings:
        """Return the findings with what these reviews teach, in place of any others."""
        posterior, evidence = self.unreviewed, (self.predictions, self.observed)
        if (answers >= 0).any():
            with borrowed_cores():
                posterior = reviewed_posterior(
                    posterior, *evidence, answers, order, self.sample
                )
        known = np.where(answers >= 0, answers, self.observed.known)
        _put_known(known, posterior)
        return self._replace(posterior=posterior, known=known)


def find(predictions: Predictions, rows: AuditedRows, reviews: Reviews) -> Findings:
    """Fit the noise model, calibrate it, and learn from the reviews."""
    predictions, observed = as_trusted_rows_show(predictions, rows.observed)
    with borrowed_cores():
        posterior, revealed = unreviewed_posteriors(predictions, observed)
    _put_known(observed.known, posterior, revealed)
    known, sample = observed.known, np.empty(0, np.intp)
    found = Findings(
        posterior, posterior, revealed, known, sample, predictions, observed
    )
    if reviews.order is not None and (reviews.answers >= 0).any():
        check_plausible(reviews, posterior, rows.given)
        is_known = (reviews.answers >= 0) | (known >= 0)
        sample = random_sample(is_known, observed.weight > 0, reviews.order)
        found = found._replace(sample=sample).with_answers(
            reviews.answers, reviews.order
        )
    # A random sample shows all the noise, and not just that which the features reveal.
    if len(sample):
        return found._replace(revealed=found.posterior)
    # No rate may leave out a flag, an answer, or a doubt that the answers have raised.
    quality = found.of_vote(found.posterior)
    is_left_out = (quality < 0.5) & (found.of_vote(revealed) >= 0.5)
    is_left_out |= (found.known >= 0) | (quality < found.of_vote(posterior))
    np.copyto(revealed, found.posterior, where=is_left_out)
    return found


def _put_known(known: NDArray, *tables: NDArray) -> None:
    rows = np.flatnonzero(known >= 0)
    for table in tables:
        table[:, rows] = one_hot(known[rows], len(table))
