"""Turn a user's table into the tensors that a graph takes."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from skl2onnx.common import data_types
from sklearn.pipeline import Pipeline

# Enough to show a faulty graph, and few enough to make dense.
_MOST_ROWS, _MOST_ENTRIES = 1000, 10**7
_TENSOR_TYPES = {
    "bool": data_types.BooleanTensorType,
    "float32": data_types.FloatTensorType,
    "float64": data_types.DoubleTensorType,
    "int64": data_types.Int64TensorType,
    "object": data_types.StringTensorType,
}


def first_rows(X: Any) -> Any:
    """Return the rows of X on which a graph is checked."""
    X = X.tocsr() if sparse.issparse(X) else X
    shape: Any = getattr(X, "shape", ())
    width = shape[1] if len(shape) > 1 else 1
    n_rows = int(np.clip(_MOST_ENTRIES // max(width, 1), 1, _MOST_ROWS))
    return X.head(n_rows) if hasattr(X, "head") else X[:n_rows]


def as_tensors(model: Any, X: Any) -> dict[str, NDArray]:
    """Return the graph's inputs by name: one for each column, or else "X"."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return {"X": _as_tensor(X.toarray() if sparse.issparse(X) else np.asarray(X))}
    columns = {str(c.name): c.to_numpy()[:, None] for c in frame.iter_columns()}
    if _reads_by_name(model):
        return {name: _as_tensor(column) for name, column in columns.items()}
    return {"X": _as_tensor(np.hstack(list(columns.values())))}


def initial_types(tensors: dict[str, NDArray]) -> list[tuple[str, Any]]:
    """Describe the inputs to skl2onnx."""
    return [
        (name, _TENSOR_TYPES[tensor.dtype.name]([None, *tensor.shape[1:]]))
        for name, tensor in tensors.items()
    ]


def _reads_by_name(model: Any) -> bool:
    """Tell whether X goes to a ColumnTransformer first."""
    if isinstance(model, Pipeline):
        return _reads_by_name(model[0])
    if hasattr(model, "best_estimator_"):
        return _reads_by_name(model.best_estimator_)
    return hasattr(model, "transformers")


def _as_tensor(array: NDArray) -> NDArray:
    if array.dtype.kind in "OUT" and any(isinstance(x, str) for x in array.flat):
        return array.astype(object)
    is_kept = array.dtype.name in _TENSOR_TYPES and array.dtype != object
    return array if is_kept else array.astype(np.float64)
