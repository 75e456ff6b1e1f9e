"""Put an audit's findings into the user's own classes."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from .._rows import row_blocks
from ._annotators import summarise_annotators
from ._findings import Findings
from ._labels import AuditLabels, index_hashes, index_levels, sum_by
from ._review import Reviews, drawing_order, estimate_share
from ._weights import label_weights
from .issues import LabelIssues, ReviewState


def report(
    labels: AuditLabels, findings: Findings, reviews: Reviews, has_y: bool
) -> LabelIssues:
    """Gather the result. The rows of a class without weight pass as they are."""
    y, classes, levels = labels.y, labels.classes, index_levels(labels.index)
    quality, other, other_probability = _given_and_other(findings.posterior, labels)
    is_issue, is_known = quality < 0.5, findings.known >= 0
    if labels.answer_counts is None:
        suggested = np.where(is_issue, other, y)
    else:  # the consensus
        suggested = np.where(quality >= other_probability, y, other)
    is_known |= labels.is_inactive
    before: tuple[NDArray, ...] = quality, other, other_probability
    if findings.unreviewed is not findings.posterior:
        before = _given_and_other(findings.unreviewed, labels)
    order = reviews.order
    state: ReviewState = {
        "quality": before[0],
        "alternative": before[1].astype(np.min_scalar_type(len(classes))),
        "alternative_probability": before[2],
        "sample_weight": copy(labels.sample_weight),
        "is_unsure": reviews.is_unsure,
        "order": None if order is None else order.astype(np.min_scalar_type(len(y))),
        "goes_by_consensus": not has_y and labels.annotations.has_several_answers(),
        "fitted_classes": None,
    }

    weight = (y >= 0) * (1.0 if labels.sample_weight is None else labels.sample_weight)
    counts = _joint_counts(findings.for_rates, labels.given, weight)
    rate = (counts.sum() - np.trace(counts)) / weight.sum()
    p_wrong, p_wrong_before = (np.nan_to_num(1 - q) for q in (quality, before[0]))
    if order is None:
        order = (
            drawing_order(len(y), index_hashes(levels))
            if is_known.any()
            else np.arange(0)
        )
    _, low, high = estimate_share(
        p_wrong, is_known, p_wrong_before[None], weight, order
    )
    counts += 1e-12 * counts.sum() * np.eye(len(counts))
    matrix = np.eye(len(classes))
    matrix[np.ix_(labels.active, labels.active)] = counts / counts.sum(axis=1)[:, None]
    with_none = classes if y.min() >= 0 else np.append(classes, np.array(None))
    training_weight = label_weights(findings, labels.given)
    return LabelIssues(
        label_quality=quality,
        is_issue=is_issue,
        suggested_label=classes.take(suggested),
        suggested_probability=np.where(suggested == y, quality, other_probability),
        class_probabilities=_in_all_classes(findings.posterior, labels),
        given_label=with_none[y],
        noise_matrix=matrix,
        noise_rate=float(np.clip(rate, low, high)),
        classes=classes,
        alternative_label=classes.take(other),
        alternative_probability=other_probability,
        training_weight=np.where(labels.given < 0, 1, training_weight) * weight,
        noise_rate_interval=(low, high),
        judge_scores=findings.predictions.accuracies,
        is_reviewed=is_known,
        _index=levels,
        _review=state,
        _annotators=summarise_annotators(labels, findings),
    )


def _given_and_other(posterior: NDArray, labels: AuditLabels) -> tuple[NDArray, ...]:
    """Return P(given label), the likeliest other class, and its probability."""
    quality, probability = np.empty((2, len(labels.given)))
    other = np.empty(len(quality), np.intp)
    for part in row_blocks(len(quality), len(posterior)):
        block, given = posterior[:, part].astype(float), labels.given[part]
        at_given = given, np.arange(len(given))
        quality[part] = block[at_given]
        block[at_given] -= 2 * (given >= 0)
        other[part], probability[part] = block.argmax(axis=0), block.max(axis=0)
    quality[labels.y < 0] = np.nan
    quality[labels.is_inactive], probability[labels.is_inactive] = 1, 0
    return quality, labels.active.take(other), probability


def _joint_counts(posterior: NDArray, given: NDArray, weight: NDArray) -> NDArray:
    """Return the weight in each cell [true, given]."""
    k = len(posterior)
    counts = np.zeros((k + 1, k))
    for part in row_blocks(len(given), k, shortest=k):
        counts += (sum_by(given[part] + 1, k + 1) * weight[part]) @ posterior[:, part].T
    return counts[1:].T


def _in_all_classes(posterior: NDArray, labels: AuditLabels) -> NDArray:
    """Return the posterior as (rows, classes). A row that passes keeps its label."""
    y, classes = labels.y, labels.classes
    if len(posterior) == len(classes):
        return posterior.T
    table = np.zeros((len(y), len(classes)), posterior.dtype)
    table[:, labels.active] = posterior.T
    passed = np.flatnonzero(labels.is_inactive)
    table[passed] = y[passed, None] == np.arange(len(classes))
    return table
