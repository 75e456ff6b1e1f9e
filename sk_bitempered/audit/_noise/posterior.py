"""The one way from a list of predictors to the posterior of each row's true class."""

import warnings
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._labels import Observed
from .._logits import one_hot, pin
from .._predictors import Predictions, better_order, has_skill, no_predictions
from .calibration import Evidence, evidence_of_answers, evidence_of_labels
from .dealing import dealing_scores
from .independence import independence
from .model import (
    CONSENSUS_SLACK,
    PRIOR_ACCURACY,
    ROUGH_FIT,
    NoiseModel,
    fit_noise_model,
)
from .no_noise import fit_with_and_without_noise

_MOST_FITTED_ENTRIES = 2_000_000  # classes × rows; the model's numbers need no more


def unreviewed_posteriors(
    predictions: Predictions, observed: Observed
) -> tuple[NDArray, NDArray]:
    """Return P(true class | row, answers), calibrated and by the noise model alone."""
    is_single = not observed.annotations.has_several_answers()
    if not has_skill(predictions.scores, observed):
        if is_single or not predictions.is_empty:
            warnings.warn(
                "No judge predicts the labels better than the class frequencies do, so "
                "X cannot show which are wrong. Check that X bears on the labels, and "
                "that their rows match.",
                stacklevel=2,
            )
        if is_single:
            dtype = predictions.scores.dtype
            return _prior(observed, PRIOR_ACCURACY, dtype), _prior(observed, 1, dtype)
        predictions = no_predictions(observed)
    evidence = fit_evidence(predictions, observed)
    return evidence.calibrated(), evidence.revealed()


def fit_evidence(predictions: Predictions, observed: Observed) -> Evidence:
    """Fit the noise model, and apply it to all rows."""
    rows, scores = _fitted_rows(observed), predictions.scores
    fitted = observed.take(rows)
    if observed.annotations.has_several_answers():
        # The model takes the predictors' mean, to which the dealing is to be added.
        dealing = dealing_scores(observed, scores.dtype) * (len(scores) + 1)
        scores = np.concatenate([scores, dealing[None]])
        model = _fit_annotators(scores[:, :, rows], fitted, predictions)
        return evidence_of_answers(scores, observed, model)
    slack = 1 - predictions.certain_share
    model, weight_of_noise = fit_with_and_without_noise(
        scores[:, :, rows], fitted, slack
    )
    return evidence_of_labels(predictions, observed, model, weight_of_noise)


def _fit_annotators(
    scores: NDArray, observed: Observed, predictions: Predictions
) -> NoiseModel:
    """Fit twice: first to find what copies can be told against, and then in full."""
    factors, weight = np.ones(observed.annotations.n_annotators), observed.weight
    fit = partial(
        fit_noise_model, scores, observed, slack=CONSENSUS_SLACK, guess=observed.vote
    )
    if predictions.is_empty and observed.annotations.are_mostly_rules(weight):
        return fit(factors, max_iter=0)
    # Against the predictors' classes, good annotators look like copies too.
    guess = observed.vote if predictions.is_empty else scores[:-1].sum(0).argmax(0)
    factors = independence(observed, guess, guess)
    first = fit(factors, max_iter=ROUGH_FIT)
    likelihood = first.log_likelihood(observed.annotations, scores.dtype)
    pin(likelihood, observed.known)
    joint = likelihood + first.prior_logits(scores)
    return fit(independence(observed, likelihood.argmax(axis=0), joint.argmax(axis=0)))


def as_trusted_rows_show(
    predictions: Predictions, observed: Observed
) -> tuple[Predictions, Observed]:
    """Rename the other rows' labels, if trusted rows show that classes are swapped.

    Several answers a row need no such step: trusted rows test each annotator.
    """
    rows, k = np.flatnonzero(observed.known >= 0), observed.n_classes
    if not len(rows) or observed.annotations.n_annotators > 1:
        return predictions, observed
    predicted = predictions.scores[:, :, rows].sum(axis=0).argmax(axis=0)
    if (order := better_order(observed.known[rows], predicted, k)) is None:
        return predictions, observed
    vote = np.where(observed.known < 0, order.argsort()[observed.vote], observed.known)
    renamed = observed.with_vote(vote)._replace(
        annotations=observed.annotations.from_labels(vote)
    )
    return predictions._replace(scores=predictions.scores[:, order]), renamed


def _fitted_rows(observed: Observed) -> NDArray | slice:
    """Return the rows with weight; of very many with one annotator, a sample."""
    rows, k = np.flatnonzero(observed.weight), observed.n_classes
    size = max(_MOST_FITTED_ENTRIES // k, 5 * k)
    if len(rows) > size and observed.annotations.n_annotators == 1:
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    return slice(None) if len(rows) == len(observed.weight) else rows


def _prior(observed: Observed, accuracy: float, dtype: np.dtype) -> NDArray:
    """Return the posterior where X says nothing, and so many labels are right."""
    is_vote = one_hot(observed.vote, observed.n_classes)
    is_vote &= observed.annotations.counts() > 0
    others = observed.frequencies[:, None].astype(dtype) * ~is_vote
    others *= (1 - accuracy * is_vote.any(axis=0)) / others.sum(axis=0)
    others[is_vote] = accuracy
    return others
