"""Have Dask read only the columns that are in use, as from Parquet files."""

from itertools import chain
from typing import Any

from dask.delayed import Delayed

from .blocks import is_dask_frame, row_blocks
from .shuffles import pending_shuffles


def pruned_blocks(collections: dict[str, Any]) -> dict[str, list[Delayed]]:
    """Return the `row_blocks` of each collection, without the unused columns.

    Frames are simplified together, so that they still share their reads and shuffles.
    """
    plain = {name: row_blocks(values) for name, values in collections.items()}
    frames = {name: c for name, c in collections.items() if is_dask_frame(c)}
    pruned = dict(plain)
    for count in {frame.npartitions for frame in frames.values()}:
        alike = {name: f for name, f in frames.items() if f.npartitions == count}
        zipped = row_blocks(_zip_partitions(*alike.values()).simplify())
        for position, name in enumerate(alike):
            pruned[name] = [parts[position] for parts in zipped]
    before, after = (pending_shuffles([*chain(*b.values())]) for b in (plain, pruned))
    # Dask does not promise to keep a shuffle shared, and the pairing matters more.
    return pruned if len(after) <= len(before) else plain


def _zip_partitions(*frames: Any) -> Any:
    return frames[0].map_partitions(
        _as_tuple,
        *frames[1:],
        meta=(None, object),
        enforce_metadata=False,
        transform_divisions=False,
        align_dataframes=False,
    )


def _as_tuple(*partitions: Any) -> tuple[Any, ...]:
    return partitions
