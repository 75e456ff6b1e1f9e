"""The consensus of the answers alone, which the predictors are trained on."""

import numpy as np
from numpy.typing import NDArray

from ..._rows import borrowed_cores
from .._labels import AuditLabels
from .._logits import pin
from .._predictors import score_dtype
from .assignment import assignment_scores
from .dependence import annotator_exponents
from .fit import ROUGH_ITERATIONS, fit_answers


def with_first_consensus(labels: AuditLabels) -> AuditLabels:
    """Return the labels with that consensus in place of the majority vote."""
    annotations, vote, weight = labels.annotations, labels.vote, labels.weight
    if not annotations.has_several_answers():
        return labels
    # The fit loses a class that is outvoted at its start. So a row starts in the class
    # that its answers name most, against that class's frequency.
    votes = annotations.votes(labels.n_classes)
    start = (votes / labels.frequencies[:, None]).argmax(axis=0)
    if not annotations.are_mostly_rules(weight):
        with borrowed_cores():
            vote = _consensus(labels.with_vote(start), vote)
    # Bring back any class that is lost, so that the predictors can test it against X.
    is_open = (weight > 0) & (labels.known < 0)
    for lost in np.setdiff1d(start[is_open], vote[weight > 0]):
        vote = np.where(is_open & (start == lost), lost, vote)
    return labels.with_vote(vote)


def _consensus(labels: AuditLabels, majority: NDArray) -> NDArray:
    # Trusted rows tell who is right, which the agreement of the others cannot.
    guess = labels.known if (labels.known >= 0).any() else labels.vote
    scores = assignment_scores(labels, score_dtype(labels))[None]
    exponents = annotator_exponents(labels, majority, majority)
    model = fit_answers(scores, labels, exponents, guess, ROUGH_ITERATIONS)
    logits = model.joint_logits(scores, labels.annotations)
    return pin(logits, labels.known).argmax(axis=0)
