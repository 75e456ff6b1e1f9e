"""Teach skl2onnx the three estimators."""

from typing import Any

import numpy as np
import skl2onnx
from numpy.typing import NDArray
from onnx import TensorProto
from skl2onnx.common.data_types import guess_proto_type
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

from ..audit import NoiseCorrectedClassifier
from ..classifier import BiTemperedClassifier
from ..loss._unrolled import UnrolledSoftmax
from ..search import BiTemperedClassifierCV
from ._graph import Graph, Value

# So near to 1, the power loses more to rounding than the plain softmax differs by.
_AS_GOOD_AS_ONE = 1e-8
_OLDEST_OPSET = 11  # the first with GatherElements


def register_converters() -> None:
    """Let skl2onnx convert the estimators, wherever they stand in a model."""
    for estimator in (
        BiTemperedClassifier,
        BiTemperedClassifierCV,
        NoiseCorrectedClassifier,
    ):
        skl2onnx.update_registered_converter(
            estimator,
            estimator.__name__,
            calculate_linear_classifier_output_shapes,
            _convert,
            options={
                "zipmap": [True, False, "columns"],
                "output_class_labels": [False, True],
                "nocl": [False, True],
                # This is how a wrapper, such as a calibrator, asks for the scores.
                "raw_scores": [False, True],
                # Each class's log-odds, which scikit-learn's sigmoids are fitted to.
                "log_odds": [False, True],
            },
        )


def _convert(scope: Any, operator: Any, container: Any) -> None:
    if container.target_opset < _OLDEST_OPSET:
        raise ValueError(
            f"target_opset must be at least {_OLDEST_OPSET}, "
            f"got {container.target_opset}."
        )
    model, graph = operator.raw_operator, Graph(scope, container)
    labels, probabilities = operator.outputs
    coef, intercept = model.coef_.astype(float), model.intercept_.astype(float)
    asked = container.get_options(model, {"raw_scores": False, "log_odds": False})
    wants_scores = asked["raw_scores"] and not asked["log_odds"]
    if len(coef) == 1:
        # A score s stands for the activations (0, s); skl2onnx passes it on as (-s, s).
        signs = np.array([-1 if wants_scores else 0, 1])
        coef, intercept = signs[:, None] * coef, signs * intercept
    X = Value(graph, operator.inputs[0].full_name)
    found = graph.node("Cast", X, to=TensorProto.DOUBLE) @ coef.T + intercept

    best = graph.node("ArgMax", found, axis=1, keepdims=0)
    graph.node("Gather", _classes(graph, model.classes_), best, output=labels.full_name)
    if not wants_scores:
        k, t = len(coef), 1 if model.t2_ - 1 < _AS_GOOD_AS_ONE else model.t2_
        found = UnrolledSoftmax(found, k, t, graph.library(k)).probabilities()
    if asked["log_odds"]:
        eps = float(np.finfo(model.coef_.dtype).eps)
        found = graph.clip(found, eps, 1 - eps)
        found = graph.log(found / (1 + -1 * found))
    kind = guess_proto_type(probabilities.type)
    graph.node("Cast", found, output=probabilities.full_name, to=kind)


def _classes(graph: Graph, classes: NDArray) -> Value:
    labels = classes.tolist()
    if all(isinstance(label, str) for label in labels):
        encoded = np.array([label.encode() for label in labels], object)
        return graph.constant(encoded, TensorProto.STRING)
    if classes.dtype.kind in "biufO" and all(map(_is_int64, labels)):
        return graph.constant(classes.astype(np.int64), TensorProto.INT64)
    raise ValueError(
        "ONNX labels must be strings or signed 64-bit integers, but the classes are "
        f"{classes!r}. Fit on codes or names instead."
    )


def _is_int64(label: Any) -> bool:
    is_number = isinstance(label, int | float | np.number)
    return is_number and -(2**63) <= label < 2**63 and label == int(label)
