"""Whether the labels show any noise, beyond the overlap of their classes."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from .._labels import Observed
from .._logits import bounded_exp, softmax_and_normalizer
from .model import SHARED_SCALE, NoiseModel, fit_noise_model


def fit_with_and_without_noise(
    scores: NDArray, observed: Observed, slack: float
) -> tuple[NoiseModel, float]:
    """Return the noise model, and its Schwarz weight against the same without noise.

    Overlap of the classes often explains the labels as well as noise does, and then the
    fitted noise is no finding.
    """
    factors = np.ones(observed.annotations.n_annotators)
    model = fit_noise_model(scores, observed, factors, slack)
    variables, cost = _fit_without_noise(model, scores, observed, slack)
    penalty = np.log(observed.weight.sum()) / 2
    if cost + penalty < model.cost:  # then that fit has stopped in a local minimum
        other = fit_noise_model(scores, observed, factors, slack, clean=variables)
        model = min(model, other, key=lambda found: found.cost)
    return model, float(expit(cost - model.cost - penalty))


def _fit_without_noise(
    model: NoiseModel, scores: NDArray, observed: Observed, slack: float
) -> tuple[NDArray, float]:
    """Return the predictors' log-weights followed by the biases, and their cost."""
    scores, weight = np.ascontiguousarray(scores), observed.weight
    n_predictors, at_vote = len(scores), (observed.vote, np.arange(len(weight)))
    scales = SHARED_SCALE * np.repeat(
        [max(slack, 1e-3), 1], [n_predictors, len(model.biases)]
    )
    curvature = (
        weight.sum() / 4 * np.append(np.ones(n_predictors), observed.frequencies)
    )
    units = (curvature + scales**-2) ** -0.5

    def cost(steps: NDArray) -> tuple[float, NDArray]:
        variables = units * steps
        clean = model._replace(
            weights=bounded_exp(variables[:n_predictors]) / n_predictors,
            biases=variables[n_predictors:] + np.log(observed.frequencies),
        )
        logits = clean.prior_logits(scores)
        by_logit, normalizers = softmax_and_normalizer(logits)
        by_logit[at_vote] -= 1
        by_logit *= weight.astype(scores.dtype)
        by_weight = clean.weights * np.tensordot(scores, by_logit, 2)
        gradient = np.append(by_weight, by_logit.sum(axis=1)) + variables / scales**2
        value = (normalizers - logits[at_vote]) @ weight
        return value + np.square(variables / scales).sum() / 2, units * gradient

    options = {"gtol": 0.01, "maxiter": 100}
    found = minimize(cost, 0 * units, jac=True, method="L-BFGS-B", options=options)
    return units * found.x, found.fun
