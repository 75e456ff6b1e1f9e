"""Turn the noise model's posterior into probabilities that hold on real labels.

People and rules err most on the rows that are hard for the predictors too, and no fit
to the labels can tell that from overlap. So a logistic regression, fitted to data whose
true labels are known, gives the probability that a row's leading class is right.
docs/maths.md defines its inputs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..._rows import map_row_blocks, row_blocks
from .._labels import Observed, sum_by
from .._logits import odds_and_rest
from .._predictors import Predictions
from .model import NoiseModel

_LARGEST_LOG_ODDS = 12  # no count of rows supports more


class Terms(NamedTuple):
    """The regression's inputs, for each row's leading class; or their coefficients."""

    # With one answer a row:
    constant: Any = 0
    linear_margin: Any = 0  # of the label over its rival, by the first predictor
    neighbour_margin: Any = 0  # by the last; a user's predictor is both
    log_odds: Any = 0  # under the noise model
    plain_noise: Any = 0  # those again, as far as the noise is in plain sight
    log_share: Any = 0  # of the label: rules and models overuse a common one
    scarcity: Any = 0  # near 1 if the predictors know next to nothing of the class
    trusted_rival: Any = 0  # the log-odds again, if all the rival's labels are trusted
    # With several. Each has the sign of the log-odds, so the consensus stays the same.
    consensus: Any = 0  # the log-odds under the noise model
    agreement: Any = 0  # of the row's answers
    overall_agreement: Any = 0  # of all the rows' answers


# Made by: python examples/benchmarks/calibration.py --data FOLDER
COEFFICIENTS = Terms(
    constant=1.06,
    linear_margin=0.4,
    neighbour_margin=0.47,
    log_odds=0.2,
    plain_noise=1.3,
    log_share=-0.72,
    scarcity=0.97,
    trusted_rival=0.64,
    consensus=0.04,
    agreement=0.2,
    overall_agreement=0.24,
)


class Evidence(NamedTuple):
    """Each row's leading class, the inputs for it, and the shares of other classes."""

    leading: NDArray
    inputs: Terms
    doubt: NDArray  # of the leading class, by the noise model alone
    rest: NDArray  # (classes, rows)

    def calibrated(self) -> NDArray:
        """Return the calibrated posterior."""
        terms = zip(COEFFICIENTS, self.inputs, strict=True)
        return self._posterior(expit(-sum(c * x for c, x in terms)))

    def revealed(self) -> NDArray:
        """Return the noise model's posterior."""
        return self._posterior(self.doubt)

    def _posterior(self, doubt: NDArray) -> NDArray:
        posterior = self.rest * doubt.astype(self.rest.dtype)
        posterior[self.leading, np.arange(len(doubt))] = 1 - doubt
        return posterior


def evidence_of_answers(
    scores: NDArray, observed: Observed, model: NoiseModel
) -> Evidence:
    """Apply the noise model to several answers a row. Its likeliest class leads."""
    leading, log_odds, rest = _apply(
        scores, observed, model, np.full_like(observed.vote, -1)
    )
    annotations, weight = observed.annotations, observed.weight
    rows, _, labels = annotations.answers()
    n_answers = annotations.counts()
    n_for = np.bincount(rows, labels == leading[rows], len(leading))
    n_against = n_answers - n_for
    # Among a row's answers after its first, the odds of going against its majority.
    n_outvoted = weight @ (n_answers - annotations.votes(len(rest)).max(axis=0)) + 0.5
    n_following = weight @ np.maximum(n_answers - 1, 0) + 1 - n_outvoted
    compressed = np.arcsinh(log_odds)
    inputs = Terms(
        consensus=log_odds,
        agreement=compressed * np.log1p(n_for / (n_against + 1)),
        overall_agreement=compressed * np.log1p(n_following / n_outvoted),
    )
    return Evidence(leading, inputs, expit(-log_odds), rest)


def evidence_of_labels(
    predictions: Predictions,
    observed: Observed,
    model: NoiseModel,
    weight_of_noise: float,
) -> Evidence:
    """Apply the noise model to one answer a row, which leads."""
    weight, k = observed.weight, observed.n_classes
    given = np.where(observed.annotations.counts() > 0, observed.vote, -1)
    leading, log_odds, rest = _apply(predictions.scores, observed, model, given)
    doubt = expit(-log_odds)
    # A model that was fitted to other rows knows a class however few of these it has.
    sizes = np.bincount(leading, weight, k)
    scarcity = predictions.are_of_these_rows / (1 + sizes * predictions.lead**2)
    scarcity = scarcity.take(leading)
    say = 1 - np.sqrt(scarcity)
    plainness = _plainness(leading, doubt, rest, weight)
    plainness *= 1 - predictions.certain_share  # or its own errors would pass for noise
    is_trusted = (sizes > 0) & (
        np.bincount(leading, weight * (observed.known < 0), k) == 0
    )
    inputs = Terms(
        constant=1,
        linear_margin=say * _margin(predictions, 0, observed, leading),
        neighbour_margin=say * _margin(predictions, -1, observed, leading),
        log_odds=say * log_odds,
        plain_noise=say * plainness * np.arcsinh(log_odds),
        log_share=(1 - plainness) * np.log(k * observed.frequencies).take(leading),
        scarcity=scarcity,
        trusted_rival=weight_of_noise * log_odds * rest[is_trusted].sum(axis=0),
    )
    # Where the predictors hardly know a class, their own errors pass for noise.
    doubt *= weight_of_noise * (1 - scarcity) ** 2
    return Evidence(leading, inputs, doubt, rest)


def _apply(
    scores: NDArray, observed: Observed, model: NoiseModel, given: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the `given` or else the likeliest class, its log-odds, and the rest."""
    rest = np.empty(scores.shape[1:], scores.dtype)
    leading, log_odds = given.astype(np.intp), np.empty(len(given))

    def fill(part: slice) -> None:
        joint = model.log_likelihood(observed.annotations.take(part), scores.dtype)
        joint += model.prior_logits(scores[:, :, part])
        leading[part] = np.where(given[part] < 0, joint.argmax(axis=0), given[part])
        log_odds[part], rest[:, part] = odds_and_rest(joint, leading[part])

    map_row_blocks(fill, len(given), len(rest))
    return leading, log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS), rest


def _margin(
    predictions: Predictions, index: int, observed: Observed, classes: NDArray
) -> NDArray:
    """Return the asinh of a predictor's log-odds for a class against its rival."""
    margin, log_frequencies = np.empty(len(classes)), np.log(observed.frequencies)
    for part in row_blocks(len(classes), observed.n_classes):
        logits = predictions.scores[index, :, part] / predictions.factors[index]
        logits += log_frequencies[:, None]
        at_class = classes[part], np.arange(logits.shape[1])
        margin[part], logits[at_class] = logits[at_class], -np.inf
        margin[part] -= logits.max(axis=0)
    return np.arcsinh(margin)


def _plainness(
    leading: NDArray, doubt: NDArray, rest: NDArray, weight: NDArray
) -> float:
    """Tell, from 0 to 1, how surely the noise model has found noise and not overlap.

    That needs doubts that are near 0 or 1, and classes that get their own label most.
    """
    by_label = sum_by(leading, len(rest))
    counts = ((by_label * (weight * doubt)).astype(rest.dtype) @ rest.T).T
    right = by_label @ (weight * (1 - doubt)) + 1
    lead = (right - counts.max(axis=1)) / (right + counts.sum(axis=1))
    sharpness = weight @ doubt**2 / (weight @ doubt + 1)
    return float(sharpness**4 * max(lead.min(), 0) ** 0.25)
