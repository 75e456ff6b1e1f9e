"""The pandas index of the audited rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._sheet import stable_hashes
from ..._validation import check_container
from .mistakes import ONE_COLUMN_EACH

# The levels of a pandas index, as names with plain arrays.
Levels = tuple[tuple[Any, NDArray], ...]


def index_levels(index: Any) -> Levels:
    """Return an index, or None, in a form that any version of pandas reads back."""
    if index is None:
        return ()
    levels = map(index.get_level_values, range(index.nlevels))
    return tuple((level.name, level.to_numpy(copy=True)) for level in levels)


def index_hashes(levels: Levels) -> NDArray | None:
    """Return a hash of each row's index, unless there is none or it has repeats."""
    if not levels:
        return None
    hashes = stable_hashes(*(values for _, values in levels))
    return hashes if len(np.unique(hashes)) == len(hashes) else None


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
