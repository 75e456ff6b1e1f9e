"""Tell the noise in the labels from the overlap of the classes.

The judges rank the classes well, but noise and penalties flatten and bias them. So
their evidence s goes into a model of the given label j:

    P(true = i | row) = softmax(Σ weight · s + bias)_i
    P(given = j | row) = Σ_i P(true = i | row) · T[i, j]

Noise shows as rows that disagree however strong their evidence. Every sum is weighted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from .evidence import Evidence, Labelled

# Normal priors: on each judge's weight, each bias, and log T[i, j] about uniform noise.
_WEIGHT_SPREAD, _BIAS_SPREAD, _CONFUSION_SPREAD = 5.0, 3.0, 2.5
_FEW_ROWS = 100  # below, the first judge's probabilities are taken more at their word
# As if so many labels in all had been found right: once for the true classes, and once
# for the labels, so that a rare one is not put down to a trickle of noise.
_PRIOR_RIGHT = 1.2
# Each class keeps at least this share of its labels. Else a rare class could stand in
# for a region of a common one. A few trusted rows of the class halve the bound.
_LEAST_RIGHT, _FEW_TRUSTED = 0.5, 5
_SHARP = 6.0  # the sum of the first weights
_GRADIENT_TOL, _MAX_ITER = 1e-3, 60


class NoiseModel(NamedTuple):
    """A weight for each judge, a bias for each class, and T[true, given]."""

    weights: NDArray
    biases: NDArray
    matrix: NDArray

    def true_class(self, scores: list[NDArray]) -> NDArray:
        """Return P(true class | row) as (classes, rows), from each judge's scores."""
        logits = self.biases[:, None] + self.weights[0] * scores[0]
        for weight, of_judge in zip(self.weights[1:], scores[1:], strict=True):
            logits += weight * of_judge
        logits -= logits.max(axis=0)
        np.exp(np.maximum(logits, -60, out=logits), out=logits)
        return logits / logits.sum(axis=0)

    def joint(self, true_class: NDArray, labelled: Labelled) -> NDArray:
        """Return P(true class, given label | row). A trusted label is the truth."""
        channels = np.hstack([self.matrix, np.diag(np.diag(self.matrix))])
        return true_class * channels.take(
            labelled.y + labelled.trusted * len(self.matrix), 1
        )

    def posterior(self, scores: list[NDArray], labelled: Labelled) -> NDArray:
        """Return P(true class | row, given label)."""
        joint = self.joint(self.true_class(scores), labelled)
        return joint / joint.sum(axis=0)


class Fitted(NamedTuple):
    """A noise model, with its log-posterior up to a constant."""

    model: NoiseModel
    merit: float


def fit_noise(
    judges: list[Evidence], labelled: Labelled, matrix: NDArray | None = None
) -> Fitted:
    """Find the most probable noise model; with a `matrix`, only the rest of it."""
    cost = NoiseCost(judges, labelled, matrix)
    start, curvatures = cost.start()
    scales = np.sqrt(labelled.weight.sum() / curvatures)

    def scaled(steps: NDArray) -> tuple[float, NDArray]:
        value, gradient = cost(start + scales * steps)
        return value, scales * gradient

    options = {"gtol": _GRADIENT_TOL, "maxiter": _MAX_ITER}
    found = minimize(scaled, 0 * start, jac=True, method="L-BFGS-B", options=options)
    return Fitted(
        cost.model(start + scales * found.x), -found.fun * labelled.weight.sum()
    )


def label_table(labelled: Labelled) -> sparse.csr_array:
    """Return each row's weight in the column of its label."""
    y, weight, _, frequencies = labelled
    return sparse.csr_array(
        (weight, y, np.arange(len(y) + 1)), (len(y), len(frequencies))
    )


class NoiseCost:
    """The negative log-posterior of a noise model, per unit of weight.

    Its variables are the roots of the judges' weights, the k biases and, unless T is
    given, the log-odds that a label at risk stays right and k² confusions: how far each
    log T[i, j] is from uniform noise.
    """

    def __init__(
        self, judges: list[Evidence], labelled: Labelled, matrix: NDArray | None
    ) -> None:
        self._scores = [judge.scores for judge in judges]
        self._labelled, self._matrix = labelled, matrix
        self._table = label_table(labelled).T.tocsr()
        y, weight, trusted, frequencies = labelled
        self._k = k = len(frequencies)
        n_trusted = np.bincount(y, weight * trusted, k)
        self._safe = _LEAST_RIGHT / (1 + (n_trusted / _FEW_TRUSTED) ** 2)
        self._usual = np.zeros(len(judges))
        self._usual[0] = judges[0].spread
        self._precision = (_WEIGHT_SPREAD * min(weight.sum() / _FEW_ROWS, 1)) ** -2

    def start(self) -> tuple[NDArray, NDArray]:
        """Return variables to start from, and the rough curvature along each.

        The start is sharp, and takes all disagreement for noise: from a flat and clean
        one, the noise can go unseen.
        """
        n, k, sizes = len(self._scores), self._k, self._table.sum(axis=1) + 1
        roots = np.full(n, (_SHARP / n) ** 0.5)
        variables = [roots, np.zeros(k)]
        curvatures = [np.full(n, sizes.sum() / 4), sizes / 4]
        if self._matrix is None:
            sharp = NoiseModel(roots**2, np.log(self._labelled.frequencies), np.eye(k))
            counts = (self._table @ sharp.true_class(self._scores).T).T + 0.5
            shares = counts / counts.sum(axis=1, keepdims=True)
            right = np.maximum(np.diag(shares) - self._safe, 0.1)
            logs = np.log(shares * (k - 1) / right[:, None])[~np.eye(k, dtype=bool)]
            confusions = np.zeros((k, k))
            confusions[~np.eye(k, dtype=bool)] = logs - logs.mean()
            wrong = counts * (1 - np.eye(k))
            variables += [np.array([-logs.mean()]), confusions.ravel()]
            curvatures += [
                np.array([wrong.sum()]),
                wrong.ravel() + _CONFUSION_SPREAD**-2,
            ]
        return np.concatenate(variables), np.concatenate(curvatures)

    def model(self, variables: NDArray) -> NoiseModel:
        """Return the model that the variables stand for."""
        roots, biases, rest = self._split(variables)
        matrix = self._matrix
        if matrix is None:
            matrix = np.diag(self._safe) + (1 - self._safe)[:, None] * self._fates(rest)
        return NoiseModel(roots**2, biases + np.log(self._labelled.frequencies), matrix)

    def __call__(self, variables: NDArray) -> tuple[float, NDArray]:
        """Return the cost and its gradient."""
        roots, biases, rest = self._split(variables)
        model, weight = self.model(variables), self._labelled.weight
        true_class = model.true_class(self._scores)
        posterior = model.joint(true_class, self._labelled)
        likelihood = posterior.sum(axis=0) + 1e-300
        posterior /= likelihood
        by_logit = (true_class - posterior) * weight

        excess = model.weights - self._usual
        cost = self._precision * excess @ excess / 2
        cost += biases @ biases / (2 * _BIAS_SPREAD**2)
        cost -= weight @ np.log(likelihood)
        by_weight = np.array([np.einsum("kn,kn", by_logit, s) for s in self._scores])
        gradient = [
            2 * roots * (by_weight + self._precision * excess),
            by_logit.sum(axis=1) + biases / _BIAS_SPREAD**2,
        ]
        if self._matrix is None:
            counts = (self._table @ posterior.T).T
            of_prior, by_rest = self._of_matrix(model.matrix, rest, counts)
            cost += of_prior
            gradient.append(by_rest)
        return cost / weight.sum(), np.concatenate(gradient) / weight.sum()

    def _of_matrix(
        self, matrix: NDArray, rest: NDArray, counts: NDArray
    ) -> tuple[float, NDArray]:
        """Return the cost of T's priors, and the whole gradient of T's variables."""
        k, fates, right = self._k, self._fates(rest), np.diag(matrix)
        flows = self._labelled.frequencies[:, None] * matrix
        sources, pseudo = flows / flows.sum(axis=0), _PRIOR_RIGHT / k
        cost = rest[1:] @ rest[1:] / (2 * _CONFUSION_SPREAD**2)
        cost -= pseudo * np.log(right * np.diag(sources)).sum()
        counts = counts + pseudo * (2 * np.eye(k) - sources)
        # Of the right labels, only those that were at risk say anything of the fates.
        counts[np.diag_indices(k)] *= (1 - self._safe) * np.diag(fates) / right
        by_fate = fates * counts.sum(axis=1, keepdims=True) - counts
        by_confusion = (by_fate * (1 - np.eye(k))).ravel()
        by_confusion += rest[1:] / _CONFUSION_SPREAD**2
        return float(cost), np.append(np.trace(by_fate), by_confusion)

    def _split(self, variables: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        n, k = len(self._scores), self._k
        return variables[:n], variables[n : n + k], variables[n + k :]

    def _fates(self, rest: NDArray) -> NDArray:
        """Return where each class's labels at risk end up."""
        logits = rest[1:].reshape(self._k, self._k) - np.log(self._k - 1)
        np.fill_diagonal(logits, rest[0])
        return softmax(logits, axis=1)
