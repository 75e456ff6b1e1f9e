"""What users' data come in: frames of any library, Dask collections, masked arrays."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np


def is_dask(data: Any) -> bool:
    """Tell a Dask collection, without importing Dask."""
    return type(data).__module__.startswith("dask")


def as_frame(data: Any) -> nw.DataFrame | None:
    """Return a pandas, polars or Arrow table behind one interface, and else None."""
    if isinstance(data, np.ndarray):
        return None
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("A lazy frame was passed; collect() it first.")
    return frame if isinstance(frame, nw.DataFrame) else None


def check_container(data: Any, name: str) -> None:
    """Refuse what would be collected from a cluster, or would lose its mask."""
    if is_dask(data):
        raise TypeError(
            f"{name} is a Dask collection, which only BiTemperedClassifier takes, and "
            f"only with X as one too. If it fits in memory, pass {name}.compute()."
        )
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError(f"{name} has masked, that is missing, entries.")


def check_row_count(shape: tuple[int, ...], name: str, n_rows: int) -> None:
    """Refuse an array that has not one entry for each row of X."""
    if shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} "
            f"has shape {shape}."
        )
