"""The one way from a list of predictors to the posterior of each row's true class."""

import warnings

import numpy as np
from numpy.typing import NDArray

from .._labels import AuditLabels
from .._logits import one_hot
from .._predictors import Predictions, better_order, has_skill, no_predictions
from .assignment import assignment_scores
from .calibration import Uncalibrated, from_answers, from_labels
from .fit import fit_annotators, fit_single_labels
from .objective import PRIOR_ACCURACY

_MOST_FITTED_ENTRIES = 2_000_000  # classes × rows; the model's numbers need no more


def unreviewed_posteriors(
    predictions: Predictions, labels: AuditLabels
) -> tuple[NDArray, NDArray]:
    """Return P(true class | row, answers), calibrated and by the noise model alone."""
    is_single = not labels.annotations.has_several_answers()
    if not has_skill(predictions.scores, labels):
        if is_single or not predictions.is_empty:
            warnings.warn(
                "No judge predicts the labels better than the class frequencies do, so "
                "X cannot show which are wrong. Check that X bears on the labels, and "
                "that their rows match.",
                stacklevel=2,
            )
        if is_single:
            dtype = predictions.scores.dtype
            return _prior(labels, PRIOR_ACCURACY, dtype), _prior(labels, 1, dtype)
        predictions = no_predictions(labels)
    found = fit_uncalibrated(predictions, labels)
    return found.calibrated(), found.uncalibrated()


def fit_uncalibrated(predictions: Predictions, labels: AuditLabels) -> Uncalibrated:
    """Fit the noise model, and apply it to all rows."""
    rows, scores = _fitted_rows(labels), predictions.scores
    fitted = labels.take(rows)
    if labels.annotations.has_several_answers():
        # The model takes the mean of its predictors, and this one is to count in full.
        assignment = assignment_scores(labels, scores.dtype) * (len(scores) + 1)
        scores = np.concatenate([scores, assignment[None]])
        model = fit_annotators(scores[:, :, rows], fitted)
        return from_answers(scores, labels, model)
    prior_width = 1 - predictions.certain_share
    model, p_noise = fit_single_labels(scores[:, :, rows], fitted, prior_width)
    return from_labels(predictions, labels, model, p_noise)


def undo_swapped_classes(
    predictions: Predictions, labels: AuditLabels
) -> tuple[Predictions, AuditLabels]:
    """Rename the other rows' labels, if trusted rows show that classes are swapped.

    Several answers a row need no such step: trusted rows test each annotator.
    """
    rows, k = np.flatnonzero(labels.known >= 0), labels.n_classes
    if not len(rows) or labels.annotations.n_annotators > 1:
        return predictions, labels
    predicted = predictions.scores[:, :, rows].sum(axis=0).argmax(axis=0)
    if (order := better_order(labels.known[rows], predicted, k)) is None:
        return predictions, labels
    vote = np.where(labels.known < 0, order.argsort()[labels.vote], labels.known)
    renamed = labels.with_vote(vote)._replace(
        annotations=labels.annotations.from_labels(vote)
    )
    return predictions._replace(scores=predictions.scores[:, order]), renamed


def _fitted_rows(labels: AuditLabels) -> NDArray | slice:
    """Return the rows with weight; of very many with one annotator, a sample."""
    rows, k = np.flatnonzero(labels.weight), labels.n_classes
    size = max(_MOST_FITTED_ENTRIES // k, 5 * k)
    if len(rows) > size and labels.annotations.n_annotators == 1:
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    return slice(None) if len(rows) == len(labels.weight) else rows


def _prior(labels: AuditLabels, accuracy: float, dtype: np.dtype) -> NDArray:
    """Return the posterior where X says nothing, and so many labels are right."""
    is_vote = one_hot(labels.vote, labels.n_classes)
    is_vote &= labels.annotations.counts() > 0
    others = labels.frequencies[:, None].astype(dtype) * ~is_vote
    others *= (1 - accuracy * is_vote.any(axis=0)) / others.sum(axis=0)
    others[is_vote] = accuracy
    return others
