"""The audited rows: checked once, and in the one form that every step works on."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._sheet import lots_of
from ..._validation import (
    LocalSet,
    as_repeats,
    check_classes_in_use,
    check_container,
    check_labels,
    check_mask,
    check_sample_weight,
    read_labels,
    weigh,
)
from .annotations import Annotations
from .mistakes import ONE_COLUMN_EACH
from .table import GivenLabels, check_annotations

MOST_CLASSES = 2_000  # the optimiser keeps some 25 copies of the transition matrix
_ANSWERS_IN_Y = "If y holds the answers of annotators, pass it as annotations= instead."

# The levels of a pandas index, as names with plain arrays.
Levels = tuple[tuple[Any, NDArray], ...]


class Observed(NamedTuple):
    """What the models of an audit see, in the classes that have weight."""

    vote: NDArray  # the label that predictors are trained on
    weight: NDArray  # counted as repeats; zero for a row without an answer
    known: NDArray  # the class of a trusted row, and else -1
    annotations: Annotations
    frequencies: NDArray  # of the votes; none is zero

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.frequencies)

    def with_vote(self, vote: NDArray) -> Observed:
        """Return the rows with other labels for the predictors."""
        totals = np.bincount(vote, self.weight, self.n_classes) + 1
        return self._replace(vote=vote, frequencies=totals / totals.sum())

    def take(self, rows: NDArray | slice) -> Observed:
        """Return some of the rows."""
        of_rows = self.vote[rows], self.weight[rows], self.known[rows]
        return Observed(*of_rows, self.annotations.take(rows), self.frequencies)


class AuditedRows(NamedTuple):
    """The rows as the user gave them, and as they are `observed`."""

    labels: GivenLabels
    sample_weight: NDArray | None  # the user's
    active: NDArray  # the classes that have weight
    given: NDArray  # the label in use among those, and else -1
    observed: Observed
    index: Any  # a pandas index, or None

    @property
    def vote(self) -> NDArray:
        """The labels that predictors are trained on, among all the classes."""
        is_inactive = (self.given < 0) & (self.labels.y >= 0)
        return np.where(is_inactive, self.labels.y, self.active[self.observed.vote])

    @property
    def predictor_weight(self) -> NDArray | None:
        """The user's weights, and zero for a row that nobody answered."""
        annotations, weight = self.labels.annotations, self.sample_weight
        if annotations is None:
            return weight
        is_answered = (annotations.counts() > 0) | (self.observed.known >= 0)
        return is_answered * (1.0 if weight is None else weight)

    @property
    def levels(self) -> Levels:
        """The index in a form that any version of pandas reads back."""
        if self.index is None:
            return ()
        levels = map(self.index.get_level_values, range(self.index.nlevels))
        return tuple((level.name, level.to_numpy(copy=True)) for level in levels)

    def lots(self) -> NDArray | None:
        """Return a hash of each row's index, if that tells the rows apart."""
        return unique_lots(self.levels)


def unique_lots(levels: Levels) -> NDArray | None:
    """Return a hash of each row's index, unless there is none or it has repeats."""
    if not levels:
        return None
    lots = lots_of(*(values for _, values in levels))
    return lots if len(np.unique(lots)) == len(lots) else None


def check_given_labels(y: Any, annotations: Any, n_rows: int | None) -> GivenLabels:
    """Check y and the annotations of so many rows; None takes their own number."""
    is_table = math.prod(getattr(y, "shape", ())[1:]) > 1
    try:
        if annotations is not None and not is_table:
            return check_annotations(annotations, y, n_rows)
        codes, classes = check_labels(y, n_rows or len(read_labels(y)[0]))
    except ValueError as error:
        if not is_table:
            raise
        raise ValueError(f"{error} {_ANSWERS_IN_Y}") from error
    if codes.ndim == 2 or annotations is not None:
        raise ValueError(
            "An audit needs one label a row, and y holds probabilities. Pass each "
            "row's likeliest class; probabilities from a model go in as pred_probs. "
            f"{_ANSWERS_IN_Y}"
        )
    return GivenLabels(codes.astype(np.intp), classes)


def audited_rows(
    labels: GivenLabels,
    sample_weight: Any,
    trusted: Any,
    index: Any,
    class_weight: Any = None,
) -> AuditedRows:
    """Leave out the classes whose rows have no weight; those rows pass as they are.

    Class weights count only where they are zero.
    """
    y, classes, annotations, *_ = labels
    user_weight = check_sample_weight(sample_weight, len(y))
    is_trusted = np.zeros(len(y), bool)
    if trusted is not None:
        is_trusted = check_mask(trusted, "trusted", len(y)) & (y >= 0)
    weight, vote = np.ones(len(y)) if user_weight is None else user_weight, y
    if annotations is not None:
        vote = np.where(is_trusted, y, annotations.majority())
        weight = weight * (vote >= 0)
    sizes = np.bincount(vote + 1, minlength=len(classes) + 1)[1:]
    weighing = weigh(LocalSet(None, np.maximum(vote, 0), weight, classes), class_weight)
    is_active = (sizes == 0) | weighing.has_weight
    _check_classes(classes, is_active, sizes)

    position = np.append(np.where(is_active, np.cumsum(is_active) - 1, -1), -1)
    given, vote = position[y], position[vote]
    weight = as_repeats(weight * (vote >= 0))
    vote = np.maximum(vote, 0)
    if annotations is None:
        annotations = Annotations.from_labels(vote)
    elif not is_active.all():
        rows, annotators, named = annotations.answers()
        kept = is_active[named]
        shape = len(y), annotations.n_annotators
        annotations = Annotations.from_answers(
            rows[kept], annotators[kept], position[named[kept]], shape
        )
    # Each answer has its share of its row, so that a class that is outvoted has a size.
    shares = weight / np.maximum(annotations.counts(), 1)
    totals = np.bincount(
        annotations.label, annotations.table.T @ shares, is_active.sum()
    )
    totals += 1
    known = np.where(is_trusted, given, -1)
    observed = Observed(vote, weight, known, annotations, totals / totals.sum())
    active = np.flatnonzero(is_active)
    return AuditedRows(labels, user_weight, active, given, observed, index)


def _check_classes(classes: NDArray, is_active: NDArray, sizes: NDArray) -> None:
    """Count a class that only a predictor or an annotator names as in use."""
    check_classes_in_use(classes, is_active & sizes[is_active].any())
    if is_active.sum() > MOST_CLASSES:
        raise ValueError(
            f"y has {is_active.sum():,} classes; an audit takes at most "
            f"{MOST_CLASSES:,}."
        )


def shared_index(**arguments: Any) -> Any:
    """Return the first pandas index, and refuse another that contradicts it."""
    for name, value in arguments.items():
        if not (name == "annotations" and isinstance(value, np.ma.MaskedArray)):
            check_container(value, name)
    indexes = {
        n: value.index for n, value in arguments.items() if hasattr(value, "iloc")
    }
    if not indexes:
        return None
    (first_name, first), *others = indexes.items()
    for name, index in others:
        if index.equals(first):
            continue
        is_alike = len(index) == len(first) and index.nlevels == first.nlevels
        if is_alike and index.isin(first).all():
            raise ValueError(
                f"The index of {name} is that of {first_name} in another order, and "
                f"rows are matched by position. Pass {name}.loc[{first_name}.index], "
                f"or {name}.to_numpy() if its order is right."
            )
        if name == "annotations":  # a pivot sorts its rows, and drops those unanswered
            raise ValueError(
                f"The index of annotations, with {len(index):,} rows, is not that of "
                f"{first_name}, with {len(first):,}. Pass "
                f"annotations.reindex({first_name}.index), or "
                f"annotations.set_axis({first_name}.index) if the rows match in order. "
                + ONE_COLUMN_EACH
                * (len(index) > len(first))
            )
    return first
