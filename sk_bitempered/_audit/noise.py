"""Tell the noise in the labels from the uncertainty of the model.

Out-of-fold probabilities rank the classes well, but noise and the penalty flatten and
bias them. So they are read as evidence s, in a model of the given label j:

    P(true = i | row) = softmax(sharpness · s + bias)_i
    P(given = j | row) = Σ_i P(true = i | row) · T[i, j]

Wrong labels show as rows that disagree however strong their evidence. Priors hold T
near uniform noise where rows are few. Every sum is weighted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

MOST_CLASSES = 2_000  # the optimiser keeps some 25 copies of T

_SMALLEST_PROBABILITY = 1e-6
# Normal priors: on log(sharpness), each bias, and log T[i, j] about uniform noise.
_LOG_SHARPNESS, _SHARPNESS_SPREAD, _BIAS_SPREAD, _CONFUSION_SPREAD = 1.0, 1.0, 3.0, 1.5
# The prior on the overall rate counts as this many labels at risk, wrong and right.
_PRIOR_WRONG, _PRIOR_RIGHT = 2.0, 2.0
# Each class keeps at least this share of its labels. Else a rare class could stand in
# for a noisy region of a common one, and take over its rows.
_LEAST_RIGHT = 0.5
_AT_RISK = 1 - _LEAST_RIGHT
_GRADIENT_TOL, _MAX_ITER = 1e-5, 200


class NoiseModel(NamedTuple):
    """Each true class's log-probability (classes, rows), and T[true, given]."""

    log_true: NDArray
    matrix: NDArray

    def posterior(self, y: NDArray, trusted: NDArray) -> NDArray:
        """Return P(true class | row, given label), in the shape (classes, rows)."""
        return softmax(self.log_joint(y, trusted), axis=0)

    def log_joint(self, y: NDArray, trusted: NDArray) -> NDArray:
        """Return log P(true class, given label | row). Trusted labels are the truth."""
        with np.errstate(divide="ignore"):
            channels = np.log(np.hstack([self.matrix, np.eye(len(self.matrix))]))
        return self.log_true + channels.take(y + trusted * len(self.matrix), axis=1)

    def with_more_noise(self, share: float) -> "NoiseModel":
        """Send a further share of the labels to other classes at random."""
        others = (1 - np.eye(len(self.matrix))) / (len(self.matrix) - 1)
        return self._replace(matrix=(1 - share) * self.matrix + share * others)


def fit_noise(
    probabilities: NDArray, y: NDArray, weight: NDArray, trusted: NDArray
) -> NoiseModel:
    """Find the most probable noise model, where every class has some weight."""
    cost = NoiseCost(probabilities, y, weight, trusted)
    start = cost.centre.copy()
    start[1] += 0.5  # sharp and noisy: from flat and clean, the noise can go unseen
    options = {"gtol": _GRADIENT_TOL, "maxiter": _MAX_ITER}
    found = minimize(cost, start, jac=True, method="L-BFGS-B", options=options)
    return cost.model(found.x)


class NoiseCost:
    """The negative log-posterior of a noise model, per unit of weight.

    Its variables are the log-odds that a label at risk stays right, log(sharpness), the
    k biases, and k² confusions: how far each log T[i, j] is from uniform noise.
    """

    def __init__(
        self, probabilities: NDArray, y: NDArray, weight: NDArray, trusted: NDArray
    ) -> None:
        self._k = k = probabilities.shape[1]
        self._y, self._weight, self._trusted = y, weight, trusted
        self._evidence, _ = _evidence(probabilities, weight)
        self._doubted = _weighted_labels(y, weight * ~trusted, k)
        biases = np.log(np.bincount(y, weight) / weight.sum())
        self.centre = np.concatenate([[0, _LOG_SHARPNESS], biases, np.zeros(k * k)])
        spreads = [np.inf, _SHARPNESS_SPREAD, _BIAS_SPREAD, _CONFUSION_SPREAD]
        self._precision = np.repeat(spreads, [1, 1, k, k * k]) ** -2.0

    def model(self, variables: NDArray) -> NoiseModel:
        """Return the model that the variables stand for."""
        biases = variables[2 : 2 + self._k, None]
        logits = np.exp(variables[1]) * self._evidence + biases
        matrix = _LEAST_RIGHT * np.eye(self._k) + _AT_RISK * self._fates(variables)
        return NoiseModel(log_softmax(logits, axis=0), matrix)

    def __call__(self, variables: NDArray) -> tuple[float, NDArray]:
        """Return the cost and its gradient."""
        model, fates = self.model(variables), self._fates(variables)
        posterior = model.log_joint(self._y, self._trusted)
        largest = posterior.max(axis=0)
        np.exp(posterior - largest, out=posterior)
        likelihood = posterior.sum(axis=0)
        posterior /= likelihood
        by_logit = (np.exp(model.log_true) - posterior) * self._weight
        # Of the right labels, only those that were at risk say anything of the fates.
        counts = posterior @ self._doubted
        survivors = _AT_RISK * np.diag(fates) / np.diag(model.matrix)
        counts[np.diag_indices(self._k)] *= survivors
        by_fate = fates * counts.sum(axis=1, keepdims=True) - counts

        log_wrong, log_right = log_softmax([0, variables[0]])
        by_odds = _PRIOR_WRONG * np.exp(log_right) - _PRIOR_RIGHT * np.exp(log_wrong)
        pull = self._precision * (variables - self.centre)
        cost = pull @ (variables - self.centre) / 2
        cost -= self._weight @ (np.log(likelihood) + largest)
        cost -= _PRIOR_WRONG * log_wrong + _PRIOR_RIGHT * log_right
        gradient = [
            [np.trace(by_fate) + by_odds],
            [np.exp(variables[1]) * np.vdot(by_logit, self._evidence)],
            by_logit.sum(axis=1),
            (by_fate * (1 - np.eye(self._k))).ravel(),
        ]
        total = self._weight.sum()
        return cost / total, (np.concatenate(gradient) + pull) / total

    def _fates(self, variables: NDArray) -> NDArray:
        """Return where each class's labels at risk end up."""
        k = self._k
        logits = variables[2 + k :].reshape(k, k) - np.log(k - 1)
        np.fill_diagonal(logits, variables[0])
        return softmax(logits, axis=1)


def flatness(model: NoiseModel, probabilities: NDArray, weight: NDArray) -> float:
    """Return how many times flatter the probabilities are than those of the model."""
    return _standardise(model.log_true, weight)[1] / _evidence(probabilities, weight)[1]


def expected_counts(posterior: NDArray, y: NDArray, weight: NDArray) -> NDArray:
    """Return the weight that is expected in each cell [true, given]."""
    return posterior @ _weighted_labels(y, weight, len(posterior))


def _weighted_labels(y: NDArray, weight: NDArray, n_classes: int) -> sparse.csr_array:
    return sparse.csr_array((weight, y, np.arange(len(y) + 1)), (len(y), n_classes))


def _evidence(probabilities: NDArray, weight: NDArray) -> tuple[NDArray, float]:
    floored = np.add(probabilities.T, _SMALLEST_PROBABILITY, dtype=float, order="C")
    return _standardise(np.log(floored), weight)


def _standardise(logs: NDArray, weight: NDArray) -> tuple[NDArray, float]:
    """Centre (classes, rows) both ways; return them scaled, and their spread."""
    logs = logs - logs.mean(axis=0)
    logs -= np.average(logs, axis=1, weights=weight, keepdims=True)
    spread = float(np.average((logs**2).mean(axis=0), weights=weight)) ** 0.5 + 1e-9
    return logs / spread, spread
