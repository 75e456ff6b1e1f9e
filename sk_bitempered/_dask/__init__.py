"""The adapter for Dask collections. It is imported only when one arrives."""

from .prediction import accuracy, predict_lazily
from .training_set import DaskSet

__all__ = ["DaskSet", "accuracy", "predict_lazily"]
