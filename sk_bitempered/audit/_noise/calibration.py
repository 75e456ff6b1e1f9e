"""Turn the noise model's posterior into probabilities that hold on real labels.

People and rules err most on the rows that are hard for the predictors too, and no fit
to the labels can tell that from overlap. So a logistic regression, fitted to data whose
true labels are known, gives the probability that a row's candidate class is right.
That is its label, or the likeliest class if it has several answers. docs/maths.md
defines the inputs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..._rows import map_row_blocks, row_blocks
from .._labels import AuditLabels, sum_by
from .._logits import odds_and_rest
from .._predictors import Predictions
from .model import NoiseModel

_LARGEST_LOG_ODDS = 12  # an error rate of 6e-6: no data set could confirm less


class Terms(NamedTuple):
    """The regression's inputs for each row's candidate class, or their coefficients."""

    # With one answer a row:
    constant: Any = 0
    linear_margin: Any = 0  # of the label over its rival, by the first predictor
    neighbour_margin: Any = 0  # by the last; a user's predictor is both
    log_odds: Any = 0  # under the noise model
    identified_log_odds: Any = 0  # those again, as far as the noise is identifiable
    log_share: Any = 0  # of the label: rules and models overuse a common one
    shrinkage: Any = 0  # near 1 if the predictors know next to nothing of the class
    trusted_rival: Any = 0  # the log-odds again, if all the rival's labels are trusted
    # With several. Each has the sign of the log-odds, so the consensus stays the same.
    consensus: Any = 0  # the log-odds under the noise model
    agreement: Any = 0  # of the row's answers
    overall_agreement: Any = 0  # of all the rows' answers


# Made by: python examples/benchmarks/calibration.py --data FOLDER
COEFFICIENTS = Terms(
    constant=1.07,
    linear_margin=0.4,
    neighbour_margin=0.48,
    log_odds=0.2,
    identified_log_odds=1.32,
    log_share=-0.73,
    shrinkage=0.96,
    trusted_rival=0.68,
    consensus=0.04,
    agreement=0.2,
    overall_agreement=0.23,
)


class Uncalibrated(NamedTuple):
    """The noise model's posterior, with the inputs that calibrate it."""

    candidate: NDArray  # a class for each row
    inputs: Terms
    p_wrong: NDArray  # that it is not the true one, by the noise model alone
    others: NDArray  # (classes, rows): how the other classes share that probability

    def calibrated(self) -> NDArray:
        """Return the calibrated posterior."""
        terms = zip(COEFFICIENTS, self.inputs, strict=True)
        return self._posterior(expit(-sum(c * x for c, x in terms)))

    def uncalibrated(self) -> NDArray:
        """Return the noise model's posterior."""
        return self._posterior(self.p_wrong)

    def _posterior(self, p_wrong: NDArray) -> NDArray:
        posterior = self.others * p_wrong.astype(self.others.dtype)
        posterior[self.candidate, np.arange(len(p_wrong))] = 1 - p_wrong
        return posterior


def from_answers(
    scores: NDArray, labels: AuditLabels, model: NoiseModel
) -> Uncalibrated:
    """Apply the noise model to several answers a row."""
    candidate, log_odds, others = _apply(
        scores, labels, model, np.full_like(labels.vote, -1)
    )
    annotations, weight = labels.annotations, labels.weight
    row, _, label = annotations.answers()
    n_answers = annotations.counts()
    n_for = np.bincount(row, label == candidate[row], len(candidate))
    n_against = n_answers - n_for
    # Among a row's answers after its first, the odds of going against its majority.
    n_outvoted = weight @ (n_answers - annotations.votes(len(others)).max(axis=0)) + 0.5
    n_following = weight @ np.maximum(n_answers - 1, 0) + 1 - n_outvoted
    compressed = np.arcsinh(log_odds)
    inputs = Terms(
        consensus=log_odds,
        agreement=compressed * np.log1p(n_for / (n_against + 1)),
        overall_agreement=compressed * np.log1p(n_following / n_outvoted),
    )
    return Uncalibrated(candidate, inputs, expit(-log_odds), others)


def from_labels(
    predictions: Predictions, labels: AuditLabels, model: NoiseModel, p_noise: float
) -> Uncalibrated:
    """Apply the noise model to one label a row."""
    weight, k = labels.weight, labels.n_classes
    given = np.where(labels.annotations.counts() > 0, labels.vote, -1)
    candidate, log_odds, others = _apply(predictions.scores, labels, model, given)
    p_wrong = expit(-log_odds)
    # A model that was fitted to other rows knows a class however few of these it has.
    sizes = np.bincount(candidate, weight, k)
    shrinkage = predictions.are_out_of_fold / (1 + sizes * predictions.informedness**2)
    shrinkage = shrinkage.take(candidate)
    reliability = 1 - np.sqrt(shrinkage)
    # A predictor that is always certain cannot tell its own errors from noise.
    identifiability = _identifiability(candidate, p_wrong, others, weight)
    identifiability *= 1 - predictions.certain_share
    n_untrusted = np.bincount(candidate, weight * (labels.known < 0), k)
    is_trusted = (sizes > 0) & (n_untrusted == 0)
    log_share = np.log(k * labels.frequencies).take(candidate)
    inputs = Terms(
        constant=1,
        linear_margin=reliability * _margin(predictions, 0, labels, candidate),
        neighbour_margin=reliability * _margin(predictions, -1, labels, candidate),
        log_odds=reliability * log_odds,
        identified_log_odds=reliability * identifiability * np.arcsinh(log_odds),
        log_share=(1 - identifiability) * log_share,
        shrinkage=shrinkage,
        trusted_rival=p_noise * log_odds * others[is_trusted].sum(axis=0),
    )
    # Where the predictors hardly know a class, their own errors pass for noise.
    p_wrong *= p_noise * (1 - shrinkage) ** 2
    return Uncalibrated(candidate, inputs, p_wrong, others)


def _apply(
    scores: NDArray, labels: AuditLabels, model: NoiseModel, given: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the `given` or else the likeliest class, its log-odds, and the rest."""
    others = np.empty(scores.shape[1:], scores.dtype)
    candidate, log_odds = given.astype(np.intp), np.empty(len(given))

    def fill(part: slice) -> None:
        joint = model.joint_logits(scores[:, :, part], labels.annotations.take(part))
        candidate[part] = np.where(given[part] < 0, joint.argmax(axis=0), given[part])
        log_odds[part], others[:, part] = odds_and_rest(joint, candidate[part])

    map_row_blocks(fill, len(given), len(others))
    return candidate, log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS), others


def _margin(
    predictions: Predictions, index: int, labels: AuditLabels, classes: NDArray
) -> NDArray:
    """Return the asinh of a predictor's log-odds for a class against its rival."""
    margin, log_frequencies = np.empty(len(classes)), np.log(labels.frequencies)
    for part in row_blocks(len(classes), labels.n_classes):
        logits = predictions.scores[index, :, part] / predictions.factors[index]
        logits += log_frequencies[:, None]
        at_class = classes[part], np.arange(logits.shape[1])
        margin[part], logits[at_class] = logits[at_class], -np.inf
        margin[part] -= logits.max(axis=0)
    return np.arcsinh(margin)


def _identifiability(
    candidate: NDArray, p_wrong: NDArray, others: NDArray, weight: NDArray
) -> float:
    """Tell, from 0 to 1, how well the noise can be told from overlap of the classes.

    That needs posteriors near 0 or 1, and a diagonally dominant transition matrix.
    """
    sum_by_label = sum_by(candidate, len(others))
    counts = ((sum_by_label * (weight * p_wrong)).astype(others.dtype) @ others.T).T
    right = sum_by_label @ (weight * (1 - p_wrong)) + 1
    dominance = (right - counts.max(axis=1)) / (right + counts.sum(axis=1))
    sharpness = weight @ p_wrong**2 / (weight @ p_wrong + 1)
    return float(sharpness**4 * max(dominance.min(), 0) ** 0.25)
