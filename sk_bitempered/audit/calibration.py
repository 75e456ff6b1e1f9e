"""Turn the noise model's posterior into probabilities that hold on real labels.

People and rules err most on the rows that are hard for the predictors too, and no fit
to the labels can tell that from overlap. So a logistic regression, fitted to data whose
true labels are known, gives the probability that a row's leading answer is right.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._rows import map_row_blocks
from .logits import odds_and_rest
from .noise_model import NoiseModel
from .predictors import Predictions
from .rows import Observed


class Terms[Value](NamedTuple):
    """The regression's inputs, for each row's leading answer; or their coefficients.

    A margin is the asinh of the answer's log-odds against its strongest rival. The
    scarcity is 1 / (1 + n lead²), for a class of n rows: near 1, the predictors know
    next to nothing of it.
    """

    constant: Value
    linear_margin: Value  # by the first predictor
    neighbour_margin: Value  # by the last; a user's predictor is both
    log_odds: Value  # under the noise model
    asinh_log_odds: Value
    log_share: Value  # of the class, over an even share
    scarcity: Value  # of evidence: 0 where several answers check each other
    scarce_log_odds: Value  # times the root of that
    scarce_neighbour_margin: Value  # times the root of the predictors' own scarcity
    clear_log_odds: Value  # their asinh, times a measure of how plain the noise is
    clear_log_share: Value  # times the same


# Made by: python examples/benchmarks/calibration.py --data FOLDER
COEFFICIENTS = Terms(
    constant=1.11,
    linear_margin=0.3,
    neighbour_margin=0.68,
    log_odds=0.18,
    asinh_log_odds=0.01,
    log_share=-1.04,
    scarcity=1.17,
    scarce_log_odds=-0.29,
    scarce_neighbour_margin=-1.34,
    clear_log_odds=0.64,
    clear_log_share=1.87,
)
_LARGEST_LOG_ODDS = 12  # no count of rows supports more


class Evidence(NamedTuple):
    """Each row's leading answer, the inputs for it, and the shares of other classes."""

    leading: NDArray
    inputs: Terms[NDArray]
    rest: NDArray  # (classes, rows)

    def doubt(self) -> NDArray:
        """Return the probability that the leading answer is wrong."""
        return expit(-(np.array(COEFFICIENTS) @ np.array(self.inputs)))

    def posterior(self, doubt: NDArray) -> NDArray:
        """Return P(true class) as (classes, rows), with so much doubt of the leader."""
        posterior = self.rest * doubt.astype(self.rest.dtype)
        posterior[self.leading, np.arange(len(doubt))] = 1 - doubt
        return posterior


def gather_evidence(
    predictions: Predictions,
    observed: Observed,
    model: NoiseModel,
    independence: NDArray,
) -> Evidence:
    """Apply the noise model to all rows.

    The leading answer is the one that makes the row's answers likeliest, and so with
    one label a row it is that label. A row without answers has the predictors' class.
    """
    scores, weight, k = predictions.scores, observed.weight, observed.n_classes
    rest = np.empty(scores.shape[1:], scores.dtype)
    leading = np.empty(len(weight), np.intp)
    log_odds, margins = np.empty(len(weight)), np.empty((2, len(weight)))
    log_frequencies = np.log(observed.frequencies)[:, None].astype(scores.dtype)

    def fill(part: slice) -> None:
        annotations = observed.annotations.take(part)
        likelihood = model.log_likelihood(annotations, scores.dtype)
        joint = model.prior_logits(scores[:, :, part]) + likelihood
        backing = np.where(annotations.votes(k, independence) > 0, likelihood, -np.inf)
        leading[part] = np.where(annotations.counts(), backing, joint).argmax(axis=0)
        log_odds[part], rest[:, part] = odds_and_rest(joint, leading[part])
        for margin, i in zip(margins, (0, -1), strict=True):
            logits = scores[i, :, part] / predictions.factors[i] + log_frequencies
            margin[part] = _margin(logits, leading[part])

    map_row_blocks(fill, len(weight), k)
    log_odds = log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
    linear, neighbours, compressed = np.arcsinh([*margins, log_odds])
    # A model that was fitted to other rows knows a class however few of these it has.
    sizes = np.bincount(leading, weight, k).take(leading)
    of_predictors = predictions.are_of_these_rows / (1 + sizes * predictions.lead**2)
    scarcity = of_predictors * (observed.annotations.counts() < 2)
    doubt = expit(-log_odds)
    clarity = (weight @ doubt**2 / (weight @ doubt + 1)) ** 4
    log_share = np.log(k * observed.frequencies).take(leading)
    inputs = Terms(
        np.ones(len(weight)),
        linear,
        neighbours,
        log_odds,
        compressed,
        log_share,
        scarcity,
        log_odds * scarcity**0.5,
        neighbours * of_predictors**0.5,
        compressed * clarity,
        log_share * clarity,
    )
    return Evidence(leading, inputs, rest)


def _margin(logits: NDArray, classes: NDArray) -> NDArray:
    at_class = classes, np.arange(len(classes))
    own = logits[at_class]
    logits[at_class] = -np.inf
    return own - logits.max(axis=0)
