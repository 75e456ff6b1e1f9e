"""The one record of an audit's labels, which every step works on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._validation import (
    Labels,
    LocalSet,
    as_repeats,
    check_classes_in_use,
    check_mask,
    check_sample_weight,
    weigh,
)
from .annotations import Annotations

MOST_CLASSES = 2_000  # the optimiser keeps some 25 copies of the transition matrix


class AuditLabels(NamedTuple):
    """All that the user has said about the rows' classes. -1 stands for no class.

    The models leave out the classes that have no weight. So `y` is an index into
    `classes`, while `given`, `vote`, `known` and `annotations` go by `active`.
    """

    classes: NDArray
    active: NDArray  # the indices of the classes that have weight
    y: NDArray  # the label to audit
    given: NDArray  # the same, among the active classes
    vote: NDArray  # the label that predictors are trained on; never -1
    known: NDArray  # the class of a trusted row
    annotations: Annotations  # one label a row counts as a single annotator's answers
    frequencies: NDArray  # of the votes; none is zero
    weight: NDArray  # counted as repeats; zero for a row without an answer
    sample_weight: NDArray | None  # as the user gave it
    answer_counts: NDArray | None  # by annotator; None if the user gave only y
    index: Any  # a pandas index, or None

    @property
    def n_classes(self) -> int:
        """The number of active classes."""
        return len(self.active)

    @property
    def is_inactive(self) -> NDArray:
        """Which rows have a label whose class has no weight. They pass unaudited."""
        return (self.given < 0) & (self.y >= 0)

    @property
    def predictor_labels(self) -> NDArray:
        """The votes, as indices into `classes`."""
        return np.where(self.is_inactive, self.y, self.active[self.vote])

    @property
    def predictor_weight(self) -> NDArray | None:
        """The user's weights, and zero for a row that nobody answered."""
        if self.answer_counts is None:
            return self.sample_weight
        weight = 1.0 if self.sample_weight is None else self.sample_weight
        return (self.weight > 0) * weight

    def with_vote(self, vote: NDArray) -> AuditLabels:
        """Return the record with other labels for the predictors."""
        totals = np.bincount(vote, self.weight, self.n_classes) + 1
        return self._replace(vote=vote, frequencies=totals / totals.sum())

    def take(self, rows: NDArray | slice) -> AuditLabels:
        """Return some of the rows, for a model to be fitted to."""
        names = "y", "given", "vote", "known", "weight"
        return self._replace(
            **{name: getattr(self, name)[rows] for name in names},
            annotations=self.annotations.take(rows),
            sample_weight=None,
            index=None,
        )


def audit_labels(
    labels: Labels,
    annotations: Annotations | None,
    sample_weight: Any = None,
    trusted: Any = None,
    index: Any = None,
    class_weight: Any = None,
) -> AuditLabels:
    """Build the record. Class weights count only where they are zero."""
    y, classes = labels
    sample_weight = check_sample_weight(sample_weight, len(y))
    is_trusted = np.zeros(len(y), bool)
    if trusted is not None:
        is_trusted = check_mask(trusted, "trusted", len(y)) & (y >= 0)
    vote = y if annotations is None else np.where(is_trusted, y, annotations.majority())
    weight = (vote >= 0) * (1.0 if sample_weight is None else sample_weight)
    is_active = _active_classes(vote, weight, classes, class_weight)
    active = np.flatnonzero(is_active)

    # With a last entry of -1, no class stays no class.
    position = np.append(np.where(is_active, np.cumsum(is_active) - 1, -1), -1)
    given, vote = position[y], position[vote]
    weight, vote = as_repeats(weight * (vote >= 0)), np.maximum(vote, 0)
    if annotations is None:
        annotations, answer_counts = Annotations.from_labels(vote), None
    else:
        answer_counts = annotations.by_annotator(np.ones(len(y))).astype(np.int64)
        annotations = annotations.relabelled(position)
    # Each answer has its share of its row, so that a class that is outvoted has a size.
    shares = annotations.table.T @ (weight / np.maximum(annotations.counts(), 1))
    totals = np.bincount(annotations.label, shares, len(active)) + 1
    return AuditLabels(
        classes,
        active,
        y,
        given,
        vote,
        np.where(is_trusted, given, -1),
        annotations,
        totals / totals.sum(),
        weight,
        sample_weight,
        answer_counts,
        index,
    )


def _active_classes(
    vote: NDArray, weight: NDArray, classes: NDArray, class_weight: Any
) -> NDArray:
    """Tell the classes with weight, and those that no row has for its vote."""
    sizes = np.bincount(vote + 1, minlength=len(classes) + 1)[1:]
    data = LocalSet(None, np.maximum(vote, 0), weight, classes)
    is_active = (sizes == 0) | weigh(data, class_weight).has_weight
    check_classes_in_use(classes, is_active & sizes[is_active].any())
    if is_active.sum() > MOST_CLASSES:
        raise ValueError(
            f"y has {is_active.sum():,} classes; an audit takes at most "
            f"{MOST_CLASSES:,}."
        )
    return is_active
