"""Turn the noise model's posterior into probabilities that hold on real labels.

People and rules err most on the rows that are hard for the predictors too, and no fit
to the labels can tell that from overlap. So a small logistic model, fitted to data
whose true labels are known, gives the probability that a row's leading answer is right.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._rows import map_row_blocks
from .logits import odds_and_rest
from .noise_model import NoiseModel
from .predictors import Predictions, spread
from .rows import Observed


class Coefficients(NamedTuple):
    """The numbers of `log_odds`."""

    answers: float
    posterior: float
    ensemble: float
    clarity_power: float
    half_size: float


# Made by examples/benchmarks/calibration.py, with the predictors of release 0.3.0.
COEFFICIENTS = Coefficients(
    answers=1.42, posterior=0.12, ensemble=0.6, clarity_power=9.68, half_size=13.53
)
_LARGEST_LOG_ODDS = 12  # no count of rows supports more


class CalibrationInputs(NamedTuple):
    """What the calibration goes by, for each row's leading answer."""

    posterior: NDArray  # its log-odds under the noise model
    ensemble: NDArray  # its log-odds by all predictors alike, and no class frequencies
    answers: NDArray  # how far the answers alone move its log-odds
    clarity: NDArray  # of all rows: the mean doubt about the labels that are doubted
    size: NDArray  # how well its class is known, in rows


def log_odds(inputs: CalibrationInputs, c: Coefficients) -> NDArray:
    """Return the log-odds that the leading answer is right."""
    posterior, ensemble, answers, clarity, size = inputs
    evidence = c.posterior * posterior + c.ensemble * np.arcsinh(ensemble)
    evidence += c.answers * (np.tanh(answers / 2) - 1)
    # Where the noise lies in plain sight, the noise model is taken at its word.
    evidence += clarity**c.clarity_power * (posterior - c.answers - evidence)
    return c.answers + evidence / (1 + c.half_size / size)


def support(n_rows: NDArray | int) -> NDArray:
    """Return the share, from 0 to 1, by which a finding from so many rows counts."""
    return 1 / (1 + np.square(np.divide(COEFFICIENTS.half_size, n_rows)))


class Belief(NamedTuple):
    """Each row's leading answer, the inputs for it, and the shares of other classes."""

    leading: NDArray
    inputs: CalibrationInputs
    rest: NDArray  # (classes, rows)
    credence: float = 1.0  # that there is noise at all

    def _posterior(self, doubt: NDArray) -> NDArray:
        """Return P(true class) as (classes, rows), with so much doubt of the leader."""
        posterior = self.rest * doubt.astype(self.rest.dtype)
        posterior[self.leading, np.arange(len(doubt))] = 1 - doubt
        return posterior

    def calibrated(self) -> NDArray:
        """Return the calibrated posterior."""
        return self._posterior(expit(-log_odds(self.inputs, COEFFICIENTS)))

    def revealed(self) -> NDArray:
        """Return the noise model's posterior, as far as its noise is credible.

        The predictors hardly know a small class, so there their errors pass for noise.
        """
        share = self.credence * support(self.inputs.size)
        return self._posterior(share * expit(-self.inputs.posterior))


def form_belief(
    predictions: Predictions,
    observed: Observed,
    model: NoiseModel,
    independence: NDArray,
) -> Belief:
    """Apply the noise model to all rows.

    The leading answer is the one that makes the row's answers likeliest, and so with
    one label a row it is that label. A row without answers has the predictors' class.
    """
    scores, weight, k = predictions.scores, observed.weight, observed.n_classes
    rest = np.empty(scores.shape[1:], scores.dtype)
    leading = np.empty(len(weight), np.intp)
    of_posterior, of_ensemble, of_prior, n_answers = np.empty((4, len(weight)))
    # The predictors' mean gets the spread that the fitted ensemble has.
    sharpness = spread(model.weighted_sum(scores), weight)
    sharpness /= spread(scores.mean(axis=0, out=rest), weight) + 1e-9

    def fill(part: slice) -> None:
        annotations, ensemble = (
            observed.annotations.take(part),
            sharpness * rest[:, part],
        )
        likelihood = model.log_likelihood(annotations, scores.dtype)
        prior = model.prior_logits(scores[:, :, part])
        joint = prior + likelihood
        votes = annotations.votes(k, independence)
        n_answers[part] = votes.sum(axis=0)
        backing = np.where(votes > 0, likelihood, -np.inf)
        leading[part] = np.where(n_answers[part] > 0, backing, joint).argmax(axis=0)
        of_ensemble[part], by_ensemble = odds_and_rest(ensemble, leading[part])
        of_posterior[part], by_posterior = odds_and_rest(joint, leading[part])
        of_prior[part] = odds_and_rest(prior, leading[part])[0]
        # The posterior is too sure which other class it is, unless further answers say
        # so.
        share = 0.5 / np.maximum(n_answers[part], 1)
        rest[:, part] = by_posterior + share * (by_ensemble - by_posterior)

    map_row_blocks(fill, len(weight), k)
    of_answers = of_posterior - of_prior
    np.clip(of_posterior, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS, out=of_posterior)
    doubt = expit(-of_posterior)
    clarity = np.full(len(doubt), weight @ doubt**2 / (weight @ doubt + 1))
    sizes = np.full(k, np.inf)
    if predictions.are_of_these_rows:
        sizes = _class_sizes(observed, leading, n_answers, of_ensemble)
    inputs = CalibrationInputs(
        of_posterior, of_ensemble, of_answers, clarity, sizes[leading]
    )
    return Belief(leading, inputs, rest)


def _class_sizes(
    observed: Observed, leading: NDArray, n_answers: NDArray, of_ensemble: NDArray
) -> NDArray:
    """Return each class's answers, times the predictors' odds of recognising it."""
    weight, k = observed.weight, observed.n_classes
    hits, misses = (
        np.bincount(leading, weight * expit(sign * of_ensemble), k) for sign in (1, -1)
    )
    sizes = np.bincount(leading, weight * n_answers, k) * hits / (misses + 1)
    if not observed.annotations.has_several_answers():
        # Faint predictors fit the labels about as well if they are taken for sure and
        # the labels for wrong. So they count by their lead over guessing, less three
        # standard errors.
        lead = 1 - misses.sum() / weight.sum() / (1 - 1 / k)
        sizes *= max(lead - 3 / (weight.sum() * (k - 1)) ** 0.5, 0)
    return sizes + 1e-9
