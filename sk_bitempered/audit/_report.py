"""Put an audit's findings into the user's own classes."""

import numpy as np
from numpy.typing import NDArray

from .._rows import row_blocks
from ._annotators import summarise_annotators
from ._findings import Findings
from ._labels import AuditedRows, sum_by
from ._review import Reviews, drawing_order, estimate_share
from ._weights import label_weights
from .issues import LabelIssues, ReviewState


def report(
    rows: AuditedRows,
    findings: Findings,
    reviews: Reviews,
    accuracies: dict[str, float],
) -> LabelIssues:
    """Gather the result. The rows of a class without weight pass as they are."""
    y, classes, annotations, _, is_vote = rows.labels
    quality, other, other_probability = _given_and_other(findings.posterior, rows)
    is_issue, is_known = quality < 0.5, findings.known >= 0
    if annotations is None:
        suggested = np.where(is_issue, other, y)
    else:  # the consensus
        suggested = np.where(quality >= other_probability, y, other)
    is_known |= (rows.given < 0) & (y >= 0)
    before: tuple[NDArray, ...] = quality, other, other_probability
    if findings.unreviewed is not findings.posterior:
        before = _given_and_other(findings.unreviewed, rows)
    order = reviews.order
    state: ReviewState = {
        "quality": before[0],
        "alternative": before[1].astype(np.min_scalar_type(len(classes))),
        "alternative_probability": before[2],
        "sample_weight": None
        if rows.sample_weight is None
        else rows.sample_weight.copy(),
        "is_unsure": reviews.is_unsure,
        "order": None if order is None else order.astype(np.min_scalar_type(len(y))),
        "goes_by_consensus": is_vote
        and rows.observed.annotations.has_several_answers(),
        "fitted_classes": None,
    }

    weight = (y >= 0) * (1.0 if rows.sample_weight is None else rows.sample_weight)
    counts = _joint_counts(findings.revealed, rows.given, weight)
    rate = (counts.sum() - np.trace(counts)) / weight.sum()
    doubt, first_doubt = (np.nan_to_num(1 - q) for q in (quality, before[0]))
    if order is None:
        order = drawing_order(len(y), rows.lots()) if is_known.any() else np.arange(0)
    _, low, high = estimate_share(doubt, is_known, first_doubt[None], weight, order)
    matrix = np.eye(len(classes))
    counts += 1e-12 * counts.sum() * np.eye(len(counts))
    matrix[np.ix_(rows.active, rows.active)] = counts / counts.sum(
        axis=1, keepdims=True
    )
    training_weight = label_weights(findings, rows.given)
    return LabelIssues(
        label_quality=quality,
        is_issue=is_issue,
        suggested_label=classes.take(suggested),
        suggested_probability=np.where(suggested == y, quality, other_probability),
        class_probabilities=_in_all_classes(findings.posterior, rows),
        given_label=classes.take(y)
        if y.min() >= 0
        else np.append(classes, np.array(None))[y],
        noise_matrix=matrix,
        noise_rate=float(np.clip(rate, low, high)),
        classes=classes,
        alternative_label=classes.take(other),
        alternative_probability=other_probability,
        training_weight=np.where(rows.given < 0, 1, training_weight) * weight,
        noise_rate_interval=(low, high),
        judge_scores=accuracies,
        is_reviewed=is_known,
        _index=rows.levels,
        _review=state,
        _annotators=summarise_annotators(rows, findings),
    )


def _given_and_other(posterior: NDArray, rows: AuditedRows) -> tuple[NDArray, ...]:
    """Return P(given label), the likeliest other class, and its probability."""
    quality, probability = np.empty((2, len(rows.given)))
    other = np.empty(len(quality), np.intp)
    for part in row_blocks(len(quality), len(posterior)):
        block, given = posterior[:, part].astype(float), rows.given[part]
        at_given = given, np.arange(len(given))
        quality[part] = block[at_given]
        block[at_given] -= 2 * (given >= 0)
        other[part], probability[part] = block.argmax(axis=0), block.max(axis=0)
    has_label, is_passed = rows.labels.y >= 0, (rows.given < 0) & (rows.labels.y >= 0)
    quality[~has_label], quality[is_passed], probability[is_passed] = np.nan, 1, 0
    return quality, rows.active.take(other), probability


def _joint_counts(posterior: NDArray, given: NDArray, weight: NDArray) -> NDArray:
    """Return the weight in each cell [true, given]."""
    k = len(posterior)
    counts = np.zeros((k + 1, k))
    for part in row_blocks(len(given), k, shortest=k):
        counts += (sum_by(given[part] + 1, k + 1) * weight[part]) @ posterior[:, part].T
    return counts[1:].T


def _in_all_classes(posterior: NDArray, rows: AuditedRows) -> NDArray:
    """Return the posterior as (rows, classes). A row that passes keeps its label."""
    y, classes = rows.labels[:2]
    if len(posterior) == len(classes):
        return posterior.T
    table = np.zeros((len(y), len(classes)), posterior.dtype)
    table[:, rows.active] = posterior.T
    passed = np.flatnonzero((rows.given < 0) & (y >= 0))
    table[passed] = y[passed, None] == np.arange(len(classes))
    return table
