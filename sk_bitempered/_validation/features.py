"""Check X. Large arrays and frames stay as they are, and are read block by block."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from .._rows import ENTRIES_PER_BLOCK, map_row_blocks
from .containers import as_frame, check_container

_FLOATS = [np.float64, np.float32]
_EXACT_IN_FLOAT32 = {nw.Float32, nw.Boolean, nw.Int8, nw.Int16, nw.UInt8, nw.UInt16}
_WAY_OUT = (
    "Put a step that makes numbers in front, such as TfidfVectorizer, OneHotEncoder or "
    "SimpleImputer in a Pipeline. For find_label_issues, pass that as `estimator`."
)


class FrameReader:
    """A data frame of any library, which gives its rows as an array when asked."""

    def __init__(self, frame: nw.DataFrame, dtype: np.dtype) -> None:
        self._frame, self.shape = frame, frame.shape
        self.size, self.dtype = self.shape[0] * self.shape[1], dtype

    def __getitem__(self, rows: slice | NDArray) -> NDArray:
        """Convert these rows."""
        return _as_numbers(self._frame[rows], self.dtype)


def check_features(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """Return a finite array, sparse matrix or `FrameReader`.

    With `reset` the columns are recorded on the estimator; else they must match.
    """
    check_container(X, "X")
    frame = as_frame(X)
    if frame is not None and 0 in frame.shape:
        raise ValueError(f"X needs rows and columns, but has shape {frame.shape}.")
    # A pandas frame of sparse columns has this attribute, and becomes a sparse matrix.
    if frame is not None and not hasattr(getattr(X, "sparse", None), "to_coo"):
        validate_data(estimator, frame.to_native(), reset=reset, skip_check_array=True)
        return _check_frame(frame)
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        raise TypeError("X holds dates or durations; make numbers of them.")
    if _is_plain(X):  # blocks are converted as they are read
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return _check_finite(np.asarray(X))
    try:
        return validate_data(
            estimator, X, reset=reset, accept_sparse=["csr"], dtype=_FLOATS
        )
    except ValueError as error:
        if "string to float" not in str(error):
            raise
        raise ValueError(f"X holds text. {_WAY_OUT} ({error})") from error


def _is_plain(X: Any) -> bool:
    is_table = type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.size > 0
    return is_table and X.dtype.kind in "biuf" and X.itemsize <= 8


def _check_finite(X: Any) -> Any:
    def check(rows: slice) -> None:
        block = X[rows]
        with np.errstate(over="ignore", invalid="ignore"):
            if block.dtype.kind == "f" and not np.isfinite(np.einsum("ij->", block)):
                assert_all_finite(block, input_name="X")  # or the sum has overflowed

    map_row_blocks(check, X.shape[0], 1, X.shape[1])
    return X


def _check_frame(frame: nw.DataFrame) -> NDArray | FrameReader:
    (n_rows, n_columns), dtype = frame.shape, _float_type(frame)
    try:
        is_small = n_rows * n_columns <= 4 * ENTRIES_PER_BLOCK
        return _check_finite(
            _as_numbers(frame, dtype) if is_small else FrameReader(frame, dtype)
        )
    except (TypeError, ValueError) as error:
        _name_bad_columns(frame, error)
        raise


def _float_type(frame: nw.DataFrame) -> np.dtype:
    """Return the type to read a frame in. Refuse columns that it would distort."""
    schema = frame.schema
    if names := [name for name, dtype in schema.items() if dtype.is_temporal()]:
        # Their unit is arbitrary, and a missing date looks like a number.
        raise TypeError(
            f"Columns {names} of X hold dates or durations; make numbers of them."
        )
    unknown = (frame.get_column(n) for n in schema if schema[n] == nw.Unknown)
    if names := [c.name for c in unknown if np.iscomplexobj(c.to_native())]:
        raise ValueError(f"Complex data not supported: see columns {names} of X.")
    types = set(map(type, schema.values()))
    is_single = nw.Float32 in types and types <= _EXACT_IN_FLOAT32
    return np.dtype(np.float32 if is_single else np.float64)


def _as_numbers(frame: nw.DataFrame, dtype: np.dtype) -> NDArray:
    # Threads call this, so not `check_array`, which swaps the global warning filters.
    if frame.implementation.is_pandas_like():
        # `np.asarray` goes by way of a common type, which may have no room for NaN.
        return frame.to_native().to_numpy(dtype)
    return np.asarray(frame.to_native(), dtype)


def _name_bad_columns(frame: nw.DataFrame, cause: Exception) -> None:
    """Raise an error that names the columns at fault, if there are any."""
    faults: dict[str, list[Any]] = {}
    for column in frame.iter_columns() if len(frame) else ():
        try:
            values = np.asarray(column.drop_nulls().to_numpy(), float)
        except TypeError, ValueError:
            fault = "text or other things that are not numbers"
        else:
            is_missing = len(values) < len(column) or np.isnan(values).any()
            fault = "NaN" if is_missing else "infinity" * bool(np.isinf(values).any())
        if fault:
            faults.setdefault(fault, []).append(column.name)
    if faults:
        found = (f"Columns {names} of X hold {what}." for what, names in faults.items())
        raise ValueError(f"{' '.join(found)} {_WAY_OUT}") from cause
