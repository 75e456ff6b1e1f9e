"""Judge each label by the noise model, and weigh the rows for a corrected fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._threads import borrowed_cores
from .issues import LabelIssues
from .noise import MOST_CLASSES, expected_counts, fit_noise, flatness

# Wrong labels near a boundary look like overlap, and the noise model misses them. So
# labels are judged as if at least this share were wrong.
_LEAST_SUSPICION = 0.15
# A class with this much weight has half of its correction applied.
_FEW_ROWS = 10
_MOST_RELAXATION = 100


class Audit(NamedTuple):
    """The verdicts, and the factors on weights and on C that correct a fit."""

    issues: LabelIssues
    corrections: NDArray
    relaxation: float


def check_auditable(n_classes: int) -> None:
    """Refuse labels whose noise matrix would be empty, or too large to estimate."""
    if n_classes < 2:
        raise ValueError("y has only one class; at least 2 classes are needed.")
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"y has {n_classes:,} classes; an audit takes at most {MOST_CLASSES:,}."
        )


def audit_labels(
    probabilities: NDArray,
    y: NDArray,
    classes: NDArray,
    weight: NDArray,
    trusted: NDArray,
) -> Audit:
    """Audit the class indices `y` by their out-of-fold probabilities."""
    # Of a class without weight nothing is known, so its rows pass as they are.
    active = np.flatnonzero(np.bincount(y, weight))
    trusted = trusted | ~np.isin(y, active)
    given = np.minimum(active.searchsorted(y), len(active) - 1)
    own = given, np.arange(len(y))
    probabilities = probabilities[:, active]
    with borrowed_cores():
        model = fit_noise(probabilities, given, weight, trusted)

    posterior = model.posterior(given, trusted)
    counts = expected_counts(posterior, given, weight)
    noise_rate = max(float(1 - np.trace(counts) / counts.sum()), 0.0)
    matrix = np.eye(len(classes))
    padded = counts + 1e-12 * counts.sum() * np.eye(len(active))
    matrix[np.ix_(active, active)] = padded / padded.sum(axis=1, keepdims=True)
    corrections = _corrections(posterior[own], given, counts)

    wary = model.with_more_noise(max(_LEAST_SUSPICION - noise_rate, 0))
    posterior = wary.posterior(given, trusted)
    quality = posterior[own]
    is_issue = quality < 0.5
    posterior[own] = -1
    suggested = np.where(is_issue, active.take(posterior.argmax(axis=0)), y)
    issues = LabelIssues(
        quality, is_issue, classes[suggested], classes[y], matrix, noise_rate, classes
    )
    relaxation = _relaxation(flatness(model, probabilities, weight), noise_rate)
    return Audit(
        issues, corrections, relaxation ** np.average(~trusted, weights=weight)
    )


def _relaxation(flatness: float, noise_rate: float) -> float:
    """Return the factor on C: corrected labels need less penalty than noisy ones.

    Accuracy also ties at penalties that leave the scores so flat that any change in the
    classes' weights would decide every prediction.
    """
    return min(max(1 + 4 * noise_rate, flatness / 2), _MOST_RELAXATION)


def _corrections(is_right: NDArray, y: NDArray, counts: NDArray) -> NDArray:
    """Weigh rows by the chance that their label is right, and classes to their size."""
    labelled, true, right = counts.sum(axis=0), counts.sum(axis=1), np.diag(counts)
    full = is_right * ((true + 1) / (right + 1)).take(y)
    # The folds' models hardly know a small class, and must not write it off.
    doubt = (_FEW_ROWS**2 / (_FEW_ROWS**2 + labelled**2)).take(y)
    return (1 - doubt) * full + doubt
