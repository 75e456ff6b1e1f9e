"""An array library whose operations add nodes to an ONNX graph, in float64."""

from functools import partialmethod
from typing import Any

import numpy as np
from onnx import TensorProto

from ..loss._library import Library


class Value:
    """The result of a node. Arithmetic on it adds further nodes."""

    dtype = np.float64

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def _apply(self, kind: str, other: Any) -> Value:
        return self.graph.node(kind, self, other)

    __add__ = __radd__ = partialmethod(_apply, "Add")
    __mul__ = __rmul__ = partialmethod(_apply, "Mul")
    __sub__ = partialmethod(_apply, "Sub")
    __truediv__ = partialmethod(_apply, "Div")
    __pow__ = partialmethod(_apply, "Pow")
    __matmul__ = partialmethod(_apply, "MatMul")


class Graph:
    """A graph that skl2onnx is building, as the namespace that the softmax needs."""

    finfo = np.finfo

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def constant(self, value: Any, kind: int = TensorProto.DOUBLE) -> Value:
        """Add a number or an array."""
        name = self._scope.get_unique_variable_name("constant")
        array = np.asarray(value)
        self._container.add_initializer(name, kind, array.shape, array.ravel().tolist())
        return Value(self, name)

    def node(
        self, kind: str, *inputs: Any, output: str = "", **attributes: Any
    ) -> Value:
        """Add an operator, whose inputs are values or numbers."""
        values = [i if isinstance(i, Value) else self.constant(i) for i in inputs]
        output = output or self._scope.get_unique_variable_name(kind)
        self._container.add_node(
            kind,
            [value.name for value in values],
            output,
            op_version=self._container.target_opset,
            name=self._scope.get_unique_operator_name(kind),
            **attributes,
        )
        return Value(self, output)

    def library(self, n_classes: int) -> Library:
        """Return the operations on values of shape (rows, classes)."""
        # Reductions name their axes differently from one opset to the next.
        node, ones = self.node, self.constant(np.ones((n_classes, 1)))
        return Library(
            self,
            total=lambda x: x @ ones,
            largest=lambda x: node(
                "GatherElements", x, node("ArgMax", x, axis=1), axis=1
            ),
            at_least=lambda x, low: node("Max", x, low),
        )

    def exp(self, x: Value) -> Value:
        """Add the exponential."""
        return self.node("Exp", x)

    def log(self, x: Value) -> Value:
        """Add the logarithm."""
        return self.node("Log", x)

    def log1p(self, x: Value) -> Value:
        """Add log(1 + x). ONNX has no operator that keeps its precision near 0."""
        return self.log(1 + x)

    def clip(self, x: Value, low: float, high: float) -> Value:
        """Add a lower and an upper bound."""
        return self.node("Min", self.node("Max", x, low), high)

    def full_like(self, _: Value, number: float) -> Value:
        """Add a number, which broadcasts as a full array would."""
        return self.constant(number)
