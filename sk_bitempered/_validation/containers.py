"""What users' data come in: frames of any library, Dask collections, masked arrays."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies


def is_dask(data: Any) -> bool:
    """Tell a Dask collection, without importing Dask."""
    return type(data).__module__.startswith("dask")


def as_frame(data: Any) -> nw.DataFrame | None:
    """Return a pandas, polars or Arrow table behind one interface, and else None."""
    if isinstance(data, np.ndarray):
        return None
    arrow = dependencies.get_pyarrow()  # None unless the user has imported it
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch):
        columns = [
            column.cast(column.type.value_type) if _hides_nulls(column) else column
            for column in arrow.table(data).columns
        ]
        data = arrow.table(columns, names=data.column_names)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("A lazy frame was passed; collect() it first.")
    return frame if isinstance(frame, nw.DataFrame) else None


def _hides_nulls(column: Any) -> bool:
    """Tell an Arrow dictionary column, whose nulls NumPy reads as the last category."""
    return (
        dependencies.is_pyarrow_chunked_array(column)
        and dependencies.get_pyarrow().types.is_dictionary(column.type)
        and column.null_count > 0
    )


def check_container(data: Any, name: str) -> None:
    """Refuse what would be collected from a cluster, or lose its missing entries."""
    if is_dask(data):
        raise TypeError(
            f"{name} is a Dask collection, which only BiTemperedClassifier takes, and "
            f"only with X as one too. If it fits in memory, pass {name}.compute()."
        )
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError(f"{name} has masked, that is missing, entries.")
    if _hides_nulls(data):
        raise ValueError(f"{name} has missing entries (null or NaN). Drop those rows.")


def check_mask(values: Any, name: str, n_rows: int) -> np.ndarray:
    """Return an argument that holds True or False for each of so many rows."""
    mask = np.asarray(values)
    if mask.dtype != bool:
        raise TypeError(
            f"{name} must be a mask of True and False, with no missing values; got "
            f"dtype {mask.dtype}."
        )
    check_row_count(mask.shape, name, n_rows)
    return mask


def check_row_count(shape: tuple[int, ...], name: str, n_rows: int) -> None:
    """Refuse an array that has not one entry for each row of X."""
    if shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} "
            f"has shape {shape}."
        )
