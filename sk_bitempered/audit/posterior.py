"""The one way from a list of predictors to a belief about each row's true class."""

import warnings

import numpy as np
from numpy.typing import NDArray

from .._rows import row_blocks
from .calibration import Belief, form_belief
from .credence import credence
from .independence import independence
from .logits import one_hot
from .noise_model import PRIOR_ACCURACY, NoiseModel, fit_noise_model
from .predictors import Predictions
from .rows import Observed

_MOST_FITTED_ENTRIES = 2_000_000  # classes × rows; the model's numbers need no more
_ROUGH_FIT = 20  # iterations, for a fit of which only the consensus is used
# The normal quantile of a one-sided test at the level 0.01, and the rows that it needs.
_SIGNIFICANT, _FEWEST_TESTED_ROWS = 2.33, 20


def unreviewed_posteriors(
    predictions: Predictions, observed: Observed
) -> tuple[NDArray, NDArray]:
    """Return P(true class | row, answers), calibrated and by the noise model alone."""
    is_single = not observed.annotations.has_several_answers()
    if is_single and not has_skill(predictions.scores, observed):
        warnings.warn(
            "No judge predicts the labels better than the class frequencies do, so "
            "wrong labels cannot be found. Check that X bears on y, and that their "
            "rows match.",
            stacklevel=2,
        )
        dtype = predictions.scores.dtype
        return _prior(observed, PRIOR_ACCURACY, dtype), _prior(observed, 1, dtype)
    belief = fit_belief(predictions, observed)
    return belief.calibrated(), belief.revealed()


def fit_belief(predictions: Predictions, observed: Observed) -> Belief:
    """Fit the noise model, and apply it to all rows."""
    rows = _fitted_rows(observed)
    scores, fitted = predictions.scores[:, :, rows], observed.take(rows)
    slack = 1 - predictions.certain_share
    factors, trust = np.ones(observed.annotations.n_annotators), 1.0
    if fitted.annotations.has_several_answers():
        # From a start that trusts useless predictors, the annotators would look useless
        # too, and the fit could as well end with their labels reversed.
        trust = predictions.skill
        # Against the predictors' classes, good annotators look like copies too. That
        # errs on the safe side, and gives a consensus to measure against.
        factors = independence(fitted, scores.sum(axis=0).argmax(axis=0))
        first = fit_noise_model(scores, fitted, factors, slack, trust, _ROUGH_FIT)
        factors = independence(fitted, _consensus(first, scores, fitted))
    model = fit_noise_model(scores, fitted, factors, slack, trust)
    belief = form_belief(predictions, observed, model, factors)
    return belief._replace(credence=credence(model, scores, fitted, slack))


def has_skill(scores: NDArray, observed: Observed) -> bool:
    """Test whether any predictor scores the labels above labels that are shuffled."""
    vote, weight, total = observed.vote, observed.weight, observed.weight.sum()
    if total < _FEWEST_TESTED_ROWS:
        return True
    shares = np.bincount(vote, weight, observed.n_classes) / total
    for of_predictor in scores:
        means = (of_predictor @ weight.astype(scores.dtype) / total)[:, None]
        gain = variance = 0.0
        for part in row_blocks(len(vote), len(shares)):
            block = of_predictor[:, part] - means
            block -= shares @ block
            gain += block[vote[part], np.arange(block.shape[1])] @ weight[part]
            variance += shares @ block**2 @ weight[part]
        # Out of fold, two rows vouch for each other, which doubles the variance.
        if gain > _SIGNIFICANT * (2 * variance) ** 0.5 + 1e-6 * total:
            return True
    return False


def _fitted_rows(observed: Observed) -> NDArray | slice:
    """Return the rows with weight; of very many with one annotator, a sample."""
    rows, k = np.flatnonzero(observed.weight), observed.n_classes
    size = max(_MOST_FITTED_ENTRIES // k, 5 * k)
    if len(rows) > size and observed.annotations.n_annotators == 1:
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    return slice(None) if len(rows) == len(observed.weight) else rows


def _consensus(model: NoiseModel, scores: NDArray, observed: Observed) -> NDArray:
    logits = model.prior_logits(scores)
    logits += model.log_likelihood(observed.annotations, logits.dtype)
    return np.where(observed.known < 0, logits.argmax(axis=0), observed.known)


def _prior(observed: Observed, accuracy: float, dtype: np.dtype) -> NDArray:
    """Return the posterior where X says nothing, and so many labels are right."""
    is_vote = one_hot(observed.vote, observed.n_classes)
    is_vote &= observed.annotations.counts() > 0
    others = observed.frequencies[:, None].astype(dtype) * ~is_vote
    others *= (1 - accuracy * is_vote.any(axis=0)) / others.sum(axis=0)
    others[is_vote] = accuracy
    return others
