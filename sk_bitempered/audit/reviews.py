"""Learn, from the rows that were reviewed, what is wrong with all the others.

    P(true = i | row) = softmax(Σ weight · feature + table[i, given] + bias)_i

The features are the unreviewed belief's logarithm, an indicator of the given label, and
the judges' scores. With no reviews the prior leaves the belief as it is. The likelihood
holds however the rows were picked from X and the given labels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

# Normal priors: on the weights of the belief, the given label and each judge; on each
# bias, and on each entry of the table.
_BELIEF_SPREAD, _LABEL_SPREAD, _JUDGE_SPREAD = 0.3, 1.5, 1.0
_BIAS_SPREAD, _TABLE_SPREAD = 0.7, 1.5
_SMALLEST_BELIEF = 1e-4


class Features(NamedTuple):
    """The unreviewed belief, the labels, and values (features, classes, rows)."""

    belief: NDArray
    given: NDArray
    values: NDArray

    @property
    def is_given(self) -> NDArray:
        """1 at each row's given label, as (classes, rows)."""
        return self.values[1]


def make_features(belief: NDArray, given: NDArray, scores: list[NDArray]) -> Features:
    """Gather the features of some rows."""
    is_given = np.arange(len(belief))[:, None] == given
    values = np.array([np.log(belief + _SMALLEST_BELIEF), is_given, *scores])
    return Features(belief, given, values)


class Lesson:
    """What the reviews have taught. Its variables are in units of their priors."""

    def __init__(self, reviewed: Features, answers: NDArray) -> None:
        n_features, self._k, _ = reviewed.values.shape
        spreads = [
            _BELIEF_SPREAD,
            _LABEL_SPREAD,
            _JUDGE_SPREAD,
            _BIAS_SPREAD,
            _TABLE_SPREAD,
        ]
        self._spreads = np.repeat(spreads, [1, 1, n_features - 2, self._k, self._k**2])
        self._reviewed, self._answers = reviewed, answers
        self.variables = self._fit(np.zeros(len(self._spreads)))

    def posterior(self, rows: Features) -> NDArray:
        """Return P(true class | row, given label), as (classes, rows)."""
        return np.exp(self.log_posterior(rows)) if len(self._answers) else rows.belief

    def log_posterior(
        self, rows: Features, variables: NDArray | None = None
    ) -> NDArray:
        """Return its logarithm, at the fitted variables or at others."""
        values = self._spreads * (self.variables if variables is None else variables)
        weights, biases, table = np.split(
            values, len(rows.values) + np.array([0, self._k])
        )
        logits = (
            np.tensordot(weights, rows.values, 1) + rows.values[0] + biases[:, None]
        )
        return log_softmax(
            logits + table.reshape(self._k, -1).take(rows.given, 1), axis=0
        )

    def gradient(self, rows: Features, by_logit: NDArray) -> NDArray:
        """Turn a gradient by the logits of some rows into one by the variables."""
        cells = (np.arange(self._k)[:, None] * self._k + rows.given).ravel()
        by_table = np.bincount(cells, by_logit.ravel(), self._k**2)
        by_weight = np.tensordot(rows.values, by_logit, 2)
        return self._spreads * np.concatenate(
            [by_weight, by_logit.sum(axis=1), by_table]
        )

    def variance(self, gradient: NDArray) -> float:
        """Return the posterior variance of a quantity with this gradient.

        That is how far the quantity moves when the fit is paid a little for raising it.
        """
        size = np.linalg.norm(gradient) + 1e-300
        return float(size * gradient @ (self._fit(gradient / size) - self.variables))

    def _fit(self, tilt: NDArray) -> NDArray:
        at_answers = self._answers, np.arange(len(self._answers))

        def cost(variables: NDArray) -> tuple[float, NDArray]:
            logs = self.log_posterior(self._reviewed, variables)
            by_logit = np.exp(logs)
            by_logit[at_answers] -= 1
            value = variables @ (variables / 2 - tilt) - logs[at_answers].sum()
            return value, variables - tilt + self.gradient(self._reviewed, by_logit)

        if not len(self._answers):
            return tilt
        options = {"maxiter": 300, "maxcor": 5, "ftol": 1e-10}
        return minimize(cost, 0 * tilt, jac=True, method="L-BFGS-B", options=options).x
