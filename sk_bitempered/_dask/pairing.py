"""Refuse labels or weights that may not be in the order of the rows of X.

Rows are paired by position, but Dask does not say in which order a shuffle leaves them.
Columns that are persisted or computed apart each get a shuffle of their own.
"""

from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from numpy.typing import NDArray

from .._validation import is_dask
from .blocks import is_dask_frame, row_blocks
from .shuffles import pending_shuffles

# Partitions that number their rows afresh share most of their index, so that a small
# sample of each shows it.
_SAMPLED_ENTRIES = 64


class IndexDigest(NamedTuple):
    """Enough of an index to compare it with another, however the two are cut."""

    length: int
    entries: int  # the sum of the entries' hashes
    order: int  # the sum of each hash times its position
    sample: NDArray  # the lowest hashes of each partition
    repeats: bool


def has_index(values: Any) -> bool:
    """Tell a frame or a series, of Dask or of pandas."""
    is_pandas = is_pandas_dataframe(values) or is_pandas_series(values)
    return is_pandas or is_dask_frame(values)


def digest_index(values: Any, blocks: list[Any] | None) -> Any:
    """Return the `IndexDigest` of a frame; for one with Dask `blocks`, lazily."""
    if blocks is None:
        return _digest(values)
    return delayed(_concatenate)(*map(delayed(_digest), blocks))


def check_pairing(
    X: Any,
    values: Any,
    name: str,
    X_digest: IndexDigest | None,
    digest: IndexDigest | None,
) -> None:
    """Check the order of `values`, by the digests of the indexes if both have one."""
    if X_digest and digest:
        has_same_entries = X_digest.entries == digest.entries
        if has_same_entries and X_digest.order != digest.order:
            raise _error(f"X and {name} have the same index, but in different orders.")
        # Known divisions mean a sorted index: any later pass has this order too.
        if has_same_entries and not X_digest.repeats and _are_sorted(X, values):
            return
        if X_digest.repeats and digest.repeats and _were_computed_apart(X, values):
            raise _error(
                f"X and {name} were persisted or computed apart, and their index "
                "repeats, so it cannot show that their rows are in the same order."
            )
    if _shuffles(X) != _shuffles(values):
        raise _error(
            f"X and {name} do not come out of the same shuffle, so their rows may be "
            "in different orders."
        )


def _error(fault: str) -> ValueError:
    return ValueError(
        f"{fault} Pass columns of one Dask frame as they are. To keep them in memory, "
        "persist() that frame before you select them. After set_index, merge, "
        "sort_values or shuffle, each use of persist(), compute(), .values or "
        "to_dask_array() on a part of the frame can give another order."
    )


def _shuffles(values: Any) -> set:
    return pending_shuffles(row_blocks(values)) if is_dask(values) else set()


def _are_sorted(*frames: Any) -> bool:
    return all(frame.known_divisions for frame in filter(is_dask, frames))


def _were_computed_apart(X: Any, values: Any) -> bool:
    """Tell whether both are in memory, and not as parts of one persisted frame."""
    sources = _persisted_frames(X)
    if is_dask(values):
        others = _persisted_frames(values)
        return bool(sources and others) and sources.keys().isdisjoint(others)
    names = [values.name] if values.ndim == 1 else values.columns
    return bool(sources) and not any(set(names) <= held for held in sources.values())


def _persisted_frames(frame: Any) -> dict[str, set]:
    """Return the columns of each persisted frame that this one is made from."""
    from dask.dataframe.dask_expr.io import FromGraph  # arrays work without pandas

    found = frame.expr.find_operations(FromGraph)
    return {source._name: set(source.columns) for source in found}


def _digest(partition: Any) -> IndexDigest:
    from pandas.util import hash_pandas_object

    index = getattr(partition, "index", partition)  # the labels may be an index
    hashes = hash_pandas_object(index).to_numpy()
    order = hashes @ np.arange(len(hashes), dtype=np.uint64)
    count = min(_SAMPLED_ENTRIES, len(hashes))
    sample = np.partition(hashes, count - 1)[:count].copy() if count else hashes
    return IndexDigest(
        len(hashes), int(hashes.sum()), int(order), sample, not index.is_unique
    )


def _concatenate(*parts: IndexDigest) -> IndexDigest:
    length = entries = order = 0
    for part in parts:
        order += part.order + length * part.entries
        entries += part.entries
        length += part.length
    sample = np.concatenate([part.sample for part in parts])
    repeats = any(p.repeats for p in parts) or len(np.unique(sample)) < len(sample)
    return IndexDigest(length, entries % 2**64, order % 2**64, sample, repeats)
