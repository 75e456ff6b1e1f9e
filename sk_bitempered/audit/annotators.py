"""What an audit says of each annotator. It is kept as plain arrays, to be pickled."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from .annotations import sum_by
from .findings import Findings
from .review import jeffreys_interval
from .rows import AuditedRows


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


def summarise_annotators(rows: AuditedRows, findings: Findings) -> Annotators | None:
    """Count each annotator's answers against the posterior."""
    given, names = rows.labels.annotations, rows.labels.names
    if given is None or names is None:
        return None
    table, annotator, label, n_annotators = rows.observed.annotations
    posterior, weight = findings.counted, findings.weight
    by_outcome = (table.T * weight.astype(posterior.dtype)).tocsr()
    by_annotator = sum_by(annotator, n_annotators)
    counts = by_outcome @ posterior.T
    right = by_annotator @ counts[np.arange(len(label)), label]
    sizes = by_annotator @ (table.T @ weight)
    has_answers, sizes = sizes > 0, np.maximum(sizes, 1e-9)

    # One more answer of average accuracy keeps a single slip from ranking worst of all.
    accuracy = (right + right.sum() / sizes.sum()) / (sizes + 1)
    low, high = jeffreys_interval(np.minimum(right / sizes, 1), sizes)
    # Annotators can share their errors, and then more answers do not make the consensus
    # truer. So the share of it that is expected to be wrong counts as a standard error.
    doubt = by_annotator @ (by_outcome @ (1 - findings.posterior.max(axis=0))) / sizes
    doubt *= 1.96
    low = np.maximum(accuracy - np.hypot(accuracy - low, doubt), 0)
    high = np.minimum(accuracy + np.hypot(high - accuracy, doubt), 1)
    accuracy, low, high = np.where(has_answers, [accuracy, low, high], np.nan)

    of_classes = np.zeros((len(label), len(rows.labels.classes)), counts.dtype)
    of_classes[:, rows.active] = counts
    return {
        "names": names,
        "answers": np.bincount(given.answers()[1], minlength=n_annotators),
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "annotator": annotator,
        "label": rows.active[label],
        "counts": of_classes,
    }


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
    # One answer as all annotators give it stands in for a class that this one never
    # met.
    matrix = pooled / pooled.sum(axis=1, keepdims=True)
    matrix[:, annotators["label"][is_own]] += counts[is_own].T
    return matrix / matrix.sum(axis=1, keepdims=True)
