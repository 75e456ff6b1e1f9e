"""The consensus of the answers alone, which the predictors are trained on."""

import numpy as np
from numpy.typing import NDArray

from ..._rows import borrowed_cores
from .._labels import AuditedRows, Observed
from .._logits import pin
from .._predictors import score_dtype
from .dealing import dealing_scores
from .independence import independence
from .model import CONSENSUS_SLACK, ROUGH_FIT, fit_noise_model


def with_first_consensus(rows: AuditedRows) -> AuditedRows:
    """Return the rows with that consensus in place of the majority vote."""
    observed = rows.observed
    annotations, weight = observed.annotations, observed.weight
    if not annotations.has_several_answers():
        return rows
    # The fit loses a class that is outvoted at its start. So a row starts in the class
    # that its answers name most, against that class's frequency.
    votes = annotations.votes(observed.n_classes)
    start = (votes / observed.frequencies[:, None]).argmax(axis=0)
    vote = observed.vote
    if not annotations.are_mostly_rules(weight):
        with borrowed_cores():
            vote = _fit(observed.with_vote(start), vote)
    # The predictors need every class that is named. X will tell if it is real.
    is_open = (weight > 0) & (observed.known < 0)
    for lost in np.setdiff1d(start[is_open], vote[weight > 0]):
        vote = np.where(is_open & (start == lost), lost, vote)
    return rows._replace(observed=observed.with_vote(vote))


def _fit(observed: Observed, majority: NDArray) -> NDArray:
    # Trusted rows tell who is right, which the agreement of the others cannot.
    guess = observed.known if (observed.known >= 0).any() else observed.vote
    scores = dealing_scores(observed, score_dtype(observed))[None]
    factors = independence(observed, majority, majority)
    model = fit_noise_model(
        scores, observed, factors, CONSENSUS_SLACK, guess, max_iter=ROUGH_FIT
    )
    logits = model.prior_logits(scores)
    logits += model.log_likelihood(observed.annotations, logits.dtype)
    return pin(logits, observed.known).argmax(axis=0)
