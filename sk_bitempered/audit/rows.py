"""Check what users say of the audited rows, and keep their classes and their index."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import check_container, check_row_count
from ..search import Fold
from .evidence import Labelled, label

# More copies than this, with different labels or making up much of the data, are no
# accident: X has few distinct rows, and each must be seen in training.
_FEW_COPIES, _LARGE_SHARE = 10, 0.05

# The levels of a pandas index, as names with plain arrays.
Levels = tuple[tuple[Any, NDArray], ...]


class AuditedRows(NamedTuple):
    """The labels as given, and as the audit sees them: in the `active` classes."""

    y: NDArray
    classes: NDArray
    active: NDArray
    labelled: Labelled
    index: Any  # a pandas index, or None

    @property
    def levels(self) -> Levels:
        """The index in a form that any version of pandas reads back."""
        if self.index is None:
            return ()
        levels = map(self.index.get_level_values, range(self.index.nlevels))
        return tuple((level.name, level.to_numpy(copy=True)) for level in levels)


def audited_rows(
    y: NDArray, classes: NDArray, weight: NDArray | None, trusted: Any, index: Any
) -> AuditedRows:
    """Leave out the classes whose rows have no weight; those rows pass as they are."""
    if y.ndim == 2:
        raise ValueError(
            "An audit needs one label a row, and y holds probabilities. Pass each "
            "row's likeliest class; probabilities from a model go in as pred_probs."
        )
    mask = check_trusted(trusted, len(y))
    sizes = np.bincount(y, minlength=len(classes))
    is_active = (sizes == 0) | (np.bincount(y, weight, len(classes)) > 0)
    if weight is not None and not weight.any():
        raise ValueError(
            "sample_weight and class_weight give every row a weight of zero."
        )
    if is_active.sum() == 1 < len(classes):
        raise ValueError("sample_weight and class_weight leave only one class of y.")
    inner = np.maximum(np.cumsum(is_active) - 1, 0).take(y)
    labelled = label(inner, weight, mask | ~is_active.take(y), int(is_active.sum()))
    return AuditedRows(y, classes, np.flatnonzero(is_active), labelled, index)


def check_trusted(trusted: Any, n_rows: int) -> NDArray:
    """Return a boolean mask; None trusts no row."""
    if trusted is None:
        return np.zeros(n_rows, bool)
    check_container(trusted, "trusted")
    mask = np.asarray(trusted)
    if mask.dtype != bool:
        raise TypeError(
            "trusted must be a mask of True and False, with no missing values; got "
            f"dtype {mask.dtype}."
        )
    check_row_count(mask.shape, "trusted", n_rows)
    return mask


def shared_index(**arguments: Any) -> Any:
    """Return the first pandas index, and refuse another that is it in another order."""
    for name, value in arguments.items():
        check_container(value, name)
    indexes = {
        n: value.index for n, value in arguments.items() if hasattr(value, "iloc")
    }
    if not indexes:
        return None
    (first_name, first), *others = indexes.items()
    for name, index in others:
        is_alike = len(index) == len(first) and index.nlevels == first.nlevels
        if is_alike and not index.equals(first) and index.isin(first).all():
            raise ValueError(
                f"The index of {name} is that of {first_name} in another order, and "
                f"rows are matched by position. Pass {name}.loc[{first_name}.index], "
                f"or {name}.to_numpy() if its order is right."
            )
    return first


def fold_units(hashes: NDArray, y: NDArray, weight: NDArray | None) -> NDArray:
    """Return a number for each row that its copies share, so as to share its fold."""
    _, first, unit = np.unique(hashes, return_index=True, return_inverse=True)
    counts = np.ones(len(y)) if weight is None else weight > 0
    sizes = np.bincount(unit, counts)
    is_mixed = np.bincount(unit, (y != y[first].take(unit)) * counts) > 0
    is_common = (sizes > _FEW_COPIES) & (
        is_mixed | (sizes > _LARGE_SHARE * sizes.sum())
    )
    is_apart = (
        is_common.take(unit)
        | (counts == 0)
        | (np.count_nonzero(sizes) < 2 * y.max() + 3)
    )
    return np.where(is_apart, len(y) + np.arange(len(y)), unit)


def check_partition(folds: list[Fold], n_rows: int) -> None:
    """Refuse folds that do not give each row one out-of-fold prediction."""
    held_out = np.concatenate([test for _, test in folds])
    if (np.bincount(held_out, minlength=n_rows) != 1).any():
        raise ValueError(
            "To audit labels, cv must hold out each row exactly once, as KFold does. "
            "For later rows in time, pass a fitted judge: "
            "estimator=FrozenEstimator(model)."
        )
