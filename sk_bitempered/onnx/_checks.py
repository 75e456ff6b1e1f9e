"""Refuse a graph that does not load, or that predicts otherwise than its model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto
from onnx.helper import tensor_dtype_to_np_dtype
from onnxruntime import InferenceSession

# The root of float32's rounding error: half of its digits must survive.
_TOLERANCE = float(np.finfo(np.float32).eps) ** 0.5


def load(graph: ModelProto) -> InferenceSession:
    """Return a session that runs the graph."""
    try:
        return InferenceSession(
            graph.SerializeToString(), providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # onnxruntime's errors share no other base
        raise ValueError(
            f"onnxruntime cannot load the graph of this model: {error}\n"
            "If it lacks an implementation, as for SimpleImputer in float64, "
            "give X as float32."
        ) from error


def check_predictions(
    graph: ModelProto, tensors: dict[str, NDArray], model: Any, X: Any
) -> None:
    """Compare a graph of labels and probabilities with its model, on the rows of X."""
    session = load(graph)
    try:
        labels, *others = session.run(None, _feed(graph, tensors))
    except Exception as error:
        raise ValueError(f"onnxruntime cannot run the graph on X: {error}") from error
    predicted = np.asarray(model.predict(X))
    is_clear = np.ones(len(predicted), bool)
    if hasattr(model, "predict_proba"):
        expected = np.asarray(model.predict_proba(X))
        _check_probabilities(others[0], expected)
        second, first = np.sort(expected, axis=1)[:, -2:].T
        is_clear = first - second > 2 * _TOLERANCE  # rounding may break a tie
    if labels.ravel()[is_clear].tolist() != predicted[is_clear].tolist():
        raise ValueError(
            "The graph's labels differ from the model's on X: skl2onnx converts a "
            "wrapper of this model, or its classes, wrongly."
        )


def _check_probabilities(found: NDArray, expected: NDArray) -> None:
    gap = np.abs(found - expected).max() if found.shape == expected.shape else np.inf
    if not gap <= _TOLERANCE:
        raise ValueError(
            f"The graph's probabilities differ from the model's by {gap:.2g} on X. "
            "Either skl2onnx converts a step or a wrapper of this model wrongly, or "
            "float32 is too coarse for it, and X should be float64."
        )


def _feed(graph: ModelProto, tensors: dict[str, NDArray]) -> dict[str, NDArray]:
    """Match the tensors to the graph's inputs, which may have been renamed."""
    inputs = {i.name: i.type.tensor_type for i in graph.graph.input}
    if not inputs.keys() <= tensors.keys():
        parts = list(tensors.values())
        if len(parts) != len(inputs):  # the user's initial_types group the columns
            ends = np.cumsum([kind.shape.dim[-1].dim_value for kind in inputs.values()])
            parts = np.split(np.hstack(parts), ends[:-1], axis=1)
        tensors = dict(zip(inputs, parts, strict=True))
    return {
        name: tensors[name].astype(tensor_dtype_to_np_dtype(kind.elem_type))
        for name, kind in inputs.items()
    }
