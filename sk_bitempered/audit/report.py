"""Put an audit's findings into the user's own classes."""

import numpy as np
from numpy.typing import NDArray

from .._rows import row_blocks
from .annotations import sum_by
from .annotators import summarise_annotators
from .findings import Findings
from .issues import LabelIssues, ReviewState
from .review import Reviews, estimate_share, random_sample
from .rows import AuditedRows


def report(
    rows: AuditedRows,
    findings: Findings,
    reviews: Reviews,
    accuracies: dict[str, float],
) -> LabelIssues:
    """Gather the result. The rows of a class without weight pass as they are."""
    y, classes, annotations, _ = rows.labels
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
    state: ReviewState = {
        "quality": before[0],
        "alternative": before[1].astype(np.min_scalar_type(len(classes))),
        "alternative_probability": before[2],
        "sample_weight": None
        if rows.sample_weight is None
        else rows.sample_weight.copy(),
        "is_unsure": reviews.is_unsure,
    }

    weight = (y >= 0) * (1.0 if rows.sample_weight is None else rows.sample_weight)
    # A random sample shows all the noise, and not just that which the features reveal.
    has_sample = len(random_sample(reviews.answers >= 0, weight > 0)) > 0
    counted = findings.posterior if has_sample else findings.counted
    counts = _joint_counts(counted, rows.given, weight)
    rate = (counts.sum() - np.trace(counts)) / weight.sum()
    doubt, first_doubt = (np.nan_to_num(1 - q) for q in (quality, before[0]))
    _, low, high = estimate_share(doubt, is_known, first_doubt[None], weight)
    matrix = np.eye(len(classes))
    counts += 1e-12 * counts.sum() * np.eye(len(counts))
    matrix[np.ix_(rows.active, rows.active)] = counts / counts.sum(
        axis=1, keepdims=True
    )
    return LabelIssues(
        label_quality=quality,
        is_issue=is_issue,
        suggested_label=classes.take(suggested),
        given_label=classes.take(y)
        if y.min() >= 0
        else np.append(classes, np.array(None))[y],
        noise_matrix=matrix,
        noise_rate=float(np.clip(rate, low, high)),
        classes=classes,
        alternative_label=classes.take(other),
        alternative_probability=other_probability,
        training_weight=_training_weight(findings, rows.given) * weight,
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


def _training_weight(findings: Findings, given: NDArray) -> NDArray:
    """Return the factor on each row's weight, for a model of the labels as given."""
    own = findings.confidence[given, np.arange(len(given))].astype(float)
    is_open = (findings.known < 0) & (given >= 0)
    totals = np.bincount(
        given[is_open], (own * findings.weight)[is_open], len(findings.counted)
    )
    own[is_open] *= findings.class_factors(totals)[given[is_open]]
    return np.where(given < 0, 1, own)
