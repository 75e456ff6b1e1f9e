"""Fit the noise model: to one label a row, or to several answers."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from .._labels import AuditLabels
from .._logits import pin
from .dependence import annotator_exponents
from .model import NoiseModel
from .objective import SHARED_SCALE, NoiseObjective

_MOST_ITERATIONS = 100
ROUGH_ITERATIONS = 20  # for a fit of which only the consensus is used
# Predictors that were trained on a consensus are about calibrated already. Under a
# wider prior, weak ones get large weights, and the answers pass for noise.
_CONSENSUS_PRIOR_WIDTH = 0.1
_NO_NOISE = 25.0  # the `ability` at which under 1e-12 of the labels are wrong


def fit_single_labels(
    scores: NDArray, labels: AuditLabels, prior_width: float
) -> tuple[NoiseModel, float]:
    """Return the noise model, and the probability that there is any noise.

    Overlap of the classes often explains the labels as well as noise does. So the model
    is compared with the same one without noise, by Schwarz's criterion.
    """
    exponents = np.ones(labels.annotations.n_annotators)
    objective = NoiseObjective(scores, labels, exponents, prior_width)
    start = objective.start()
    variables, cost = _minimise(objective, start, labels, _MOST_ITERATIONS)

    clean = np.zeros(len(start))
    objective.split(clean).ability[...] = _NO_NOISE
    n_free = len(scores) + labels.n_classes  # the ensemble's weights and biases
    clean, clean_cost = _minimise(objective, clean, labels, _MOST_ITERATIONS, n_free)
    clean_cost -= (_NO_NOISE / SHARED_SCALE) ** 2 / 2  # that model has no prior on it
    penalty = np.log(labels.weight.sum()) / 2
    if clean_cost + penalty < cost:  # then the first fit stopped in a local minimum
        objective.split(clean).ability[...] = SHARED_SCALE
        other = _minimise(objective, clean, labels, _MOST_ITERATIONS)
        variables, cost = min((variables, cost), other, key=lambda fit: fit[1])
    return objective.model(variables), float(expit(clean_cost - cost - penalty))


def fit_annotators(scores: NDArray, labels: AuditLabels) -> NoiseModel:
    """Fit roughly, to measure who copies whom against its classes, and then in full.

    The last of the `scores` are those of the assignment, and may be the only ones.
    """
    annotations, vote, has_X = labels.annotations, labels.vote, len(scores) > 1
    if not has_X and annotations.are_mostly_rules(labels.weight):
        return fit_answers(scores, labels, np.ones(annotations.n_annotators), vote, 0)
    guess = scores[:-1].sum(axis=0).argmax(axis=0) if has_X else vote
    exponents = annotator_exponents(labels, guess, guess)
    rough = fit_answers(scores, labels, exponents, vote, ROUGH_ITERATIONS)
    # Against the predictors' classes, good annotators would look like copies too.
    logits = pin(rough.log_likelihood(annotations, scores.dtype), labels.known)
    by_answers = logits.argmax(axis=0)
    logits += rough.prior_logits(scores)
    exponents = annotator_exponents(labels, by_answers, logits.argmax(axis=0))
    del rough, logits
    return fit_answers(scores, labels, exponents, vote, _MOST_ITERATIONS)


def fit_answers(
    scores: NDArray,
    labels: AuditLabels,
    exponents: NDArray,
    guess: NDArray,
    max_iter: int,
) -> NoiseModel:
    """Fit several answers a row, starting from a `guess` of the classes."""
    objective = NoiseObjective(scores, labels, exponents, _CONSENSUS_PRIOR_WIDTH)
    variables = objective.start(guess)
    if max_iter:
        variables = _minimise(objective, variables, labels, max_iter)[0]
    return objective.model(variables)


def _minimise(
    objective: NoiseObjective,
    start: NDArray,
    labels: AuditLabels,
    max_iter: int,
    n_free: int | None = None,
) -> tuple[NDArray, float]:
    """Move the first `n_free` variables, or all, each scaled by its curvature."""
    total, variables = labels.weight.sum(), start.copy()
    scales = np.sqrt(total / objective.curvature(start))[:n_free]

    def scaled(steps: NDArray) -> tuple[float, NDArray]:
        variables[:n_free] = start[:n_free] + scales * steps
        cost, gradient = objective(variables)
        return cost / total, gradient[:n_free] * scales / total

    options = {"gtol": 1e-4, "ftol": 1e-6, "maxiter": max_iter, "maxcor": 6}
    found = minimize(scaled, 0 * scales, jac=True, method="L-BFGS-B", options=options)
    variables[:n_free] = start[:n_free] + scales * found.x
    return variables, found.fun * total
