"""From predictions and reviews to all that an audit finds, in the active classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import borrowed_cores, row_blocks
from .calibration import support
from .logits import one_hot
from .posterior import unreviewed_posteriors
from .predictors import Predictions
from .review import Reviews, check_plausible, reviewed_posterior
from .rows import AuditedRows, Observed

# The power of the posterior in the training weights, for perfect predictors. A higher
# one gains on real noise and loses on clean labels, as docs/maths.md says.
_CAUTION = 4


class Findings(NamedTuple):
    """The tables are (classes, rows)."""

    posterior: NDArray  # calibrated, and with what the reviews teach
    unreviewed: NDArray  # the same before any review
    counted: NDArray  # what rates and sizes are counted from
    confidence: NDArray  # how far to train on each class of each row
    known: NDArray  # the true class of a trusted or reviewed row, and else -1
    weight: NDArray  # as repeats; zero for a row without an answer

    def class_factors(self, totals: NDArray) -> NDArray:
        """Return the factors that bring classes back to their estimated sizes.

        `totals` is the training weight of each class, on the rows that are not known.
        """
        weight = (self.weight * (self.known < 0)).astype(self.counted.dtype)
        return (self.counted @ weight + 1) / (totals + 1)


def find(predictions: Predictions, rows: AuditedRows, reviews: Reviews) -> Findings:
    """Fit the noise model, calibrate it, and learn from the reviews."""
    observed, answers = rows.observed, reviews.answers
    with borrowed_cores():
        unreviewed, counted = unreviewed_posteriors(predictions, observed)
        _put_known(observed.known, unreviewed, counted)
        # A wrong label costs a model more than a right one gains it, so training doubts
        # more than the flags do, as far as the predictors have skill.
        confidence = unreviewed ** (_CAUTION * predictions.skill)
        confidence *= counted
        if (observed.known < 0).all():
            _keep_named_classes(confidence, observed)

        posterior = unreviewed
        if n_reviews := int((answers >= 0).sum()):
            check_plausible(reviews, unreviewed, rows.given)
            posterior = reviewed_posterior(unreviewed, predictions, observed, answers)
            # Like a few rows of a class, a few reviews count for little.
            share = float(support(n_reviews))
            counted += share * (posterior - counted)
            confidence += share * (posterior**2 - confidence)
    known = np.where(answers >= 0, answers, observed.known)
    _put_known(known, posterior, counted, confidence)
    return Findings(posterior, unreviewed, counted, confidence, known, observed.weight)


def _keep_named_classes(confidence: NDArray, observed: Observed) -> None:
    """Drop, in place, the classes that nobody named: they teach only imitation."""
    for part in row_blocks(confidence.shape[1], len(confidence)):
        confidence[:, part] *= (
            observed.annotations.take(part).votes(len(confidence)) > 0
        )


def _put_known(known: NDArray, *tables: NDArray) -> None:
    rows = np.flatnonzero(known >= 0)
    for table in tables:
        table[:, rows] = one_hot(known[rows], len(table))
