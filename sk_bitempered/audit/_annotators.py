"""What an audit says of each annotator. It is kept as plain arrays, to be pickled."""

from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._findings import Findings
from ._labels import Annotations, AuditLabels, sum_by
from ._review import jeffreys_interval


class EffectiveTrials(NamedTuple):
    """The most trials that the model's estimate of an annotator's accuracy counts as.

    Errors that annotators share look like the truth, so more answers do not help beyond
    that. An answer is unchecked if it is a rule's, or the only one for its row.
    """

    checked: float
    unchecked: float


# Made by: python examples/benchmarks/consensus.py --data FOLDER
EFFECTIVE_TRIALS = EffectiveTrials(checked=10, unchecked=2)


class Annotators(TypedDict):
    """A summary of each annotator, and the true classes behind each of its labels."""

    names: NDArray
    answers: NDArray
    accuracy: NDArray
    low: NDArray
    high: NDArray
    annotator: NDArray  # of each outcome
    label: NDArray  # of each outcome
    counts: NDArray  # (outcomes, classes)


def summarise_annotators(labels: AuditLabels, findings: Findings) -> Annotators | None:
    """Count each annotator's answers against the posterior and the random reviews."""
    if labels.answer_counts is None:
        return None
    annotations, weight = labels.annotations, labels.weight
    table, annotator, label, names = annotations
    counts = (table.T * weight.astype(findings.for_rates.dtype)) @ findings.for_rates.T
    right = np.bincount(annotator, counts[np.arange(len(label)), label], len(names))
    sizes = annotations.by_annotator(weight)
    has_answers, sizes = sizes > 0, np.maximum(sizes, 1e-9)

    n_model = 1 / (1 / sizes + _variance_of_model(annotations, findings, sizes))
    n_right, n_sampled = _count_sample(annotations, findings, sizes)
    share = np.minimum((n_model * right / sizes + n_right) / (n_model + n_sampled), 1)
    low, high = jeffreys_interval(share, np.minimum(n_model + n_sampled, sizes))
    # One more answer of average accuracy keeps a single slip from ranking worst of all.
    accuracy = (share * sizes + share @ sizes / sizes.sum()) / (sizes + 1)
    low, high = np.minimum(low, accuracy), np.maximum(high, accuracy)
    accuracy, low, high = np.where(has_answers, [accuracy, low, high], np.nan)

    in_all_classes = np.zeros((len(label), len(labels.classes)), counts.dtype)
    in_all_classes[:, labels.active] = counts
    return {
        "names": names,
        "answers": labels.answer_counts,
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "annotator": annotator,
        "label": labels.active[label],
        "counts": in_all_classes,
    }


def _variance_of_model(
    annotations: Annotations, findings: Findings, sizes: NDArray
) -> NDArray:
    """Return the variance that the model's errors add, over that of a single trial."""
    is_open, weight = findings.known < 0, findings.labels.weight
    open_share, alone_share = (
        annotations.by_annotator(weight * mask) / sizes
        for mask in (is_open, is_open & (annotations.counts() == 1))
    )
    unchecked = np.where(annotations.rules(weight), open_share, alone_share)
    checked = open_share - unchecked
    return open_share * (
        checked / EFFECTIVE_TRIALS.checked + unchecked / EFFECTIVE_TRIALS.unchecked
    )


def _count_sample(
    annotations: Annotations, findings: Findings, sizes: NDArray
) -> tuple[NDArray, NDArray]:
    """Return each annotator's right answers in the random reviews, and all of them.

    The reviews correct what was expected before them. Unlike a plain count, that keeps
    the luck of the draw out of the differences between annotators.
    """
    is_known = findings.known >= 0
    sample = findings.sample[is_known[findings.sample]]
    row, annotator, label = annotations.take(sample).answers()
    row, weight = sample[row], findings.labels.weight[sample[row]]
    residuals = (label == findings.known[row]) - findings.unreviewed[label, row]
    residual, total, squares = (
        np.bincount(annotator, terms, annotations.n_annotators) + 1e-100
        for terms in (weight * residuals, weight, weight**2)
    )
    row, annotator, label = annotations.answers()
    expected = findings.labels.weight[row] * findings.unreviewed[label, row]
    expected = np.bincount(annotator, expected, len(sizes)) / sizes
    n_effective = total**2 / squares  # Kish's
    return np.clip(expected + residual / total, 0, 1) * n_effective, n_effective


def confusion_matrix(annotators: Annotators, name: Any) -> NDArray:
    """Return the share of each true class (row) that one annotator gave each label."""
    names = annotators["names"].tolist()
    if name not in names:
        raise ValueError(
            f"There is no annotator {name!r}. They have names such as {names[:5]}."
        )
    counts, is_own = annotators["counts"], annotators["annotator"] == names.index(name)
    k = counts.shape[1]
    pooled = (sum_by(annotators["label"], k) @ counts).T + 1e-12 * np.eye(k)
    # One pooled answer is added, for a class that this annotator never met.
    matrix = pooled / pooled.sum(axis=1, keepdims=True)
    matrix[:, annotators["label"][is_own]] += counts[is_own].T
    return matrix / matrix.sum(axis=1, keepdims=True)
