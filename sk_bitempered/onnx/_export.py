"""The way from a fitted model to a graph that has been checked."""

from typing import Any

import skl2onnx
from onnx import ModelProto, TensorProto, helper
from sklearn.calibration import CalibratedClassifierCV
from sklearn.utils.validation import check_is_fitted

from .._validation import last_step
from ._checks import check_predictions, load
from ._inputs import as_tensors, first_rows, initial_types

# The options that change the form of the outputs, as set for labels and probabilities.
_PLAIN_OUTPUTS = {"zipmap": False, "raw_scores": False}


def to_onnx(model: Any, X: Any, **options: Any) -> ModelProto:
    """Convert a fitted estimator of this package, or a model that is built around one.

    The graph is run on the first rows of X, and compared with the model. Importing this
    module also lets :func:`skl2onnx.to_onnx` convert the estimators, unchecked.

    Parameters
    ----------
    model : estimator
        A fitted classifier, pipeline or wrapper, such as `CalibratedClassifierCV`.
    X : array, sparse matrix or DataFrame
        Typical rows, in the type that the graph is to take: float32, float64, int64,
        bool or strings. Other numbers become float64. A frame gives the graph an input
        for each column if the pipeline starts with a `ColumnTransformer`.
    **options
        For :func:`skl2onnx.to_onnx`, such as `target_opset`, from 11 on. With
        ``options={"zipmap": True}`` each row's probabilities are a dict.

    Returns
    -------
    onnx.ModelProto
        A graph with two outputs: the labels, and an array of probabilities.

    Raises
    ------
    ValueError
        If the model cannot be converted, or if onnxruntime cannot run its graph or
        gets other predictions from it.

    Examples
    --------
    >>> from onnxruntime import InferenceSession
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import BiTemperedClassifier
    >>> from sk_bitempered.onnx import to_onnx
    >>> X, y = load_iris(return_X_y=True)
    >>> graph = to_onnx(BiTemperedClassifier().fit(X, y), X)
    >>> labels, probabilities = InferenceSession(graph.SerializeToString()).run(
    ...     None, {"X": X[::50]}
    ... )
    >>> labels.tolist()
    [0, 1, 2]
    """
    last = last_step(model).estimator
    check_is_fitted(last)
    X = first_rows(X)
    tensors = as_tensors(model, X)
    if options.get("initial_types") is None:
        options["initial_types"] = initial_types(tensors)
    by_step = _by_step(options.pop("options", None) or {}, model, last)
    if isinstance(last, CalibratedClassifierCV):
        by_step |= _calibration_options(last)

    # skl2onnx looks a step's options up by its class, and then by its id.
    asked = {"zipmap": False} | by_step.get(type(last), {}) | by_step.get(id(last), {})
    plain = {name: _PLAIN_OUTPUTS.get(name, value) for name, value in asked.items()}
    graph = _convert(model, by_step | {id(last): plain}, options)
    check_predictions(graph, tensors, model, X)
    if asked != plain:
        graph = _convert(model, by_step | {id(last): asked}, options)
        _cast_for_zipmap(graph)
        load(graph)
    return graph


def _calibration_options(model: CalibratedClassifierCV) -> dict:
    """Ask for the log-odds that scikit-learn calibrates; skl2onnx asks for scores."""
    # Its isotonic graph is right on most rows, so a check on a few rows could pass.
    if model.method != "sigmoid":
        raise ValueError(
            f"skl2onnx cannot reproduce calibration with method={model.method!r}. "
            "Use method='sigmoid'."
        )
    steps = [
        last_step(fold.estimator).estimator for fold in model.calibrated_classifiers_
    ]
    return {id(step): {"log_odds": True} for step in steps if hasattr(step, "t2_")}


def _by_step(options: dict, model: Any, last: Any) -> dict:
    """Key skl2onnx's options by a step's class or id, however they name the step."""
    by_step: dict = {}
    for key, value in options.items():
        if isinstance(key, str):
            path, _, name = key.rpartition("__")
            step = model.get_params()[path] if path else last
            key, value = id(step), {name: value}
        key = id(last) if key in (id(model), type(model)) else key
        by_step[key] = by_step.get(key, {}) | value
    return by_step


def _convert(model: Any, by_step: dict, options: dict) -> ModelProto:
    try:
        return skl2onnx.to_onnx(model, options=by_step, **options)
    except Exception as error:  # its converters raise errors of every kind
        raise ValueError(f"This model cannot be converted to ONNX: {error}") from error


def _cast_for_zipmap(model: ModelProto) -> None:
    """Give ZipMap the float32 that it needs, where skl2onnx passes it float64."""
    nodes = model.graph.node
    for position, node in enumerate(nodes):
        if node.op_type == "ZipMap":
            given, node.input[0] = node.input[0], f"{node.input[0]}_as_float32"
            cast = helper.make_node("Cast", [given], node.input, to=TensorProto.FLOAT)
            nodes.insert(position, cast)
            dicts = model.graph.output[1].type.sequence_type.elem_type.map_type
            dicts.value_type.tensor_type.elem_type = TensorProto.FLOAT
            return
